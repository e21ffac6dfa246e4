import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from busyaces import Game, read_journals, verify_journal
from tests.spawned import BUSYACES

DEAL_1 = Path(__file__).parents[2] / "examples" / "deal-1.aces"


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def is_win(path):
    return verify_journal(read_journals(path.read_bytes())[0], require_win=True).valid


def test_verdicts_come_in_order_with_their_journals(cli, tmp_path):
    done = cli("solve", "4,107,xmas", "--json", "--jobs", 2, "--seconds", 90, "--out", "a/b")
    found = objects(done)
    assert [(o["seed"], o["verdict"], bool(o["moves"])) for o in found] == [
        ("4", "winnable", True),
        ("107", "unwinnable", False),
        ("xmas", "winnable", True),
    ]
    assert done.returncode == 1
    assert done.stderr.startswith("3 seeds: 2 winnable")
    paths = sorted((tmp_path / "a/b").iterdir())
    assert [path.name for path in paths] == ["4.classic.aces", "xmas.classic.aces"]
    assert all(map(is_win, paths))
    assert read_journals(paths[0].read_bytes())[0].moves == found[0]["moves"]


def test_one_seed_prints_its_moves(cli):
    done = cli("solve", 1, "--variant", "soft")
    heading, moves = done.stdout.splitlines()
    game = Game(1, "soft")
    for move in moves.split():
        game.play(move)
    assert (done.returncode, game.status) == (0, "won")
    assert heading == f"seed 1: winnable in {game.n} moves"


def test_shortest_from_the_middle_of_a_journal(cli, tmp_path):
    flags = "--move", 250, "--shortest", "--seconds", 3, "--json", "--out", "."
    (found,) = objects(cli("solve", "--journal", DEAL_1, *flags))
    assert found["n"] == 250
    assert 0 < found["lower_bound"] <= len(found["moves"])
    assert is_win(tmp_path / "1.classic.aces")


def test_a_lost_journal_says_where(cli):
    done = cli("solve", "--journal", "-", "--seconds", 90, input="seed: 107\n\nd d d")
    assert done.stdout == "seed 107 after move 3: unwinnable\nNobody could have won this deal.\n"
    assert done.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "text", "said"),
    [
        ([], "", "either SEEDS"),
        (["1", "--move", 3], "", "go with --journal"),
        (["1", "--seconds", "nan"], "", "not a time"),
        (["--journal", "-", "--move", 2], "seed: 1\n\nd", "has only 1 move"),
        (["--journal", "-"], "seed: 1\n\nd 1-1", "move 2"),
        (["--journal", "-"], "busyaces: 1\nseed: 1\n" * 2, "choose one with --index"),
        (["--journal", "missing.aces"], "", "cannot be read"),
    ],
)
def test_bad_usage(cli, invoke, arguments, text, said):
    done = (cli if text else invoke)("solve", *arguments, input=text)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_stopping_it_keeps_what_is_done_and_leaves_no_worker(ctrl_c, tmp_path):
    command = [*BUSYACES, "solve", "1-100000", "--jobs", "2", "--out", str(tmp_path)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert process.stdout.readline().startswith("seed 1: winnable")
        if ctrl_c:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        # The workers hold the pipes too, so these end only when every one of them has.
        _, complaints = process.communicate(timeout=60)
    assert is_win(tmp_path / "1.classic.aces")
    assert all(map(is_win, tmp_path.glob("*.aces")))
    assert not ctrl_c or (process.returncode, complaints) == (130, "")
