"""Which stored games a run reuses, and how it compares an edited bot with its last version."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from busyaces_client.runner.saved_games import SavedGames
from tests.bots.scripts import at_move, shell_bot
from tests.cli.tournament.test_run import RUN, files

# It draws cards until the move `last`. With `chance` it sometimes makes another legal move.
PYTHON_BOT = """import random, sys
{start}
for line in sys.stdin:
    fields = dict(word.split("=") for word in line.split()[1:])
    if fields["status"] == "playing":
        legal = fields["legal"].split(",")
        move = random.choice(legal) if random.random() < {chance} else legal[choice]
        print(move if int(fields["n"]) < 90 else "resign", flush=True)
"""
AT_LAST = 'case $l in *" n=$last "*) echo resign; continue ;; esac'
RESIGN_AT = shell_bot(turn=AT_LAST)


@pytest.fixture
def few_passes(monkeypatch):
    """A bot that differs is started up to 40 times, in case it uses chance. These use none."""
    monkeypatch.setattr("busyaces_client.runner.replaying._MOST_GAMES", 0)


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def run(invoke, command, seeds="1-6", out="out", *more):
    done = invoke(
        *RUN, "--bot", f"mine={command}", "--seeds", seeds, "--out", out, "--jobs", 1, *more
    )
    assert done.returncode == 0, done.stderr
    return done


def moves(folder):
    """The lengths of the games that count."""
    lines = (folder / "results.csv").read_text().splitlines()[1:]
    return {int(line.split(",")[6]) for line in lines if line.startswith("mine,")}


def pairs(folder):
    found = json.loads((folder / "comparisons.json").read_text())
    return [(pair["first"], pair["second"], pair["deals"]) for pair in found]


@pytest.mark.parametrize("helper", ["bot/helper.sh", "bot/weights", "weights", "far/away"])
def test_an_edit_of_what_a_bot_loads_gives_the_new_bots_result(invoke, tmp_path, helper):
    write(tmp_path / "bot/bot.sh", f". ./{helper}\n{RESIGN_AT}")
    write(tmp_path / helper, "last=3")
    run(invoke, "sh bot/bot.sh")
    write(tmp_path / helper, "last=5")
    run(invoke, "sh bot/bot.sh", "1-8")
    assert moves(tmp_path / "out") == {5}
    assert pairs(tmp_path / "out") == [("mine", "mine.1", 6)]


@pytest.mark.parametrize("command", ["sh bot/run", "bot"])
def test_an_edit_nearby_counts_though_no_stored_position_shows_it(invoke, tmp_path, command):
    write(tmp_path / "bot/run", shell_bot())
    write(tmp_path / "bot/weights.json", "[1]")
    run(invoke, command, "1")
    write(tmp_path / "bot/weights.json", "[2]")
    assert "bot/weights.json is different" in run(invoke, command, "1").stderr


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_binary_behind_a_wrapper_is_noticed(invoke, tmp_path):
    write(tmp_path / "bot/bot.sh", f"last=$(far/engine)\n{RESIGN_AT}")
    for last in (3, 5):
        write(tmp_path / "far/a.c", f'#include <stdio.h>\nint main() {{ puts("{last}"); }}')
        subprocess.run(["cc", "a.c", "-o", "engine"], cwd=tmp_path / "far", check=True)
        run(invoke, "sh bot/bot.sh", "1-2")
        assert moves(tmp_path / "out") == {last}


@pytest.mark.parametrize("dice", ["", "random.seed(42)"], ids=["fresh dice", "seeded once"])
def test_a_bot_that_uses_chance_resumes_until_its_package_changes(invoke, tmp_path, dice):
    start = f"sys.path.append('packages')\nfrom strategy import choice\n{dice}"
    write(tmp_path / "bot/bot.py", PYTHON_BOT.format(start=start, chance=0.2))
    write(tmp_path / "packages/strategy.py", "choice = 0")
    command = f"{sys.executable} bot/bot.py"
    run(invoke, command)
    assert "Resuming: 6 of 7" in run(invoke, command, "1-7").stderr
    write(tmp_path / "packages/strategy.py", "choice = -1")
    assert "it answers stored positions differently" in run(invoke, command, "1-7").stderr


@pytest.mark.parametrize("command", ["sh bot.sh", "."])
def test_a_bot_resumes_beside_its_log_its_results_and_its_seeds(invoke, tmp_path, command):
    notes = at_move(0, f"echo $$ >>{tmp_path}/notes.txt")
    write(tmp_path / "bot.sh", shell_bot(turn=notes))
    for deals in (2, 3, 4):
        write(tmp_path / "seeds.txt", f"1-{deals}")
        write(tmp_path / "__pycache__/helper.pyc", str(deals))
        said = run(invoke, command, "@seeds.txt").stderr
        run(invoke, command, "9", f"other{deals}")
    assert "Resuming: 3 of 4" in said
    assert not (tmp_path / "out/earlier").exists()


@pytest.mark.parametrize(("first_line", "is_reused"), [("", True), (". ./other.sh", False)])
def test_a_rivals_edit_counts_only_for_a_bot_that_mentions_it(
    invoke, tmp_path, first_line, is_reused
):
    write(tmp_path / "bot.sh", f"exec 3<&0; {{ :; {first_line}\n}} </dev/null\n{shell_bot()}")
    for edit in "12":
        write(tmp_path / "other.sh", shell_bot(f"# {edit}"))
        said = run(invoke, "sh bot.sh", "1", "out", "--bot", "rival=sh other.sh").stderr
    assert "rival has changed" in said
    assert ("mine has changed" not in said) == is_reused


@pytest.mark.parametrize("rival", ["other", "sh other/run.sh"])
@pytest.mark.parametrize(("helper", "is_reused"), [("", True), (". other/weights", False)])
def test_an_edit_in_a_rivals_folder_counts_only_for_a_bot_that_leads_to_it(
    invoke, tmp_path, rival, helper, is_reused
):
    write(tmp_path / "bot.sh", f". ./helper.sh\n{shell_bot()}")
    write(tmp_path / "helper.sh", helper)
    write(tmp_path / "other/run.sh", shell_bot())
    for edit in "12":
        write(tmp_path / "other/weights", f"w={edit}")
        said = run(invoke, "sh bot.sh", "1", "out", "--bot", f"rival={rival}").stderr
    assert "rival has changed" in said
    assert ("mine has changed" not in said) == is_reused


def test_a_mended_bot_is_compared_with_the_last_version_that_worked(invoke, tmp_path):
    compared = []
    for script in ("exit 1", f"last=3\n{RESIGN_AT}", "exit 2", f"last=5\n{RESIGN_AT}"):
        write(tmp_path / "bot.sh", script)
        run(invoke, "sh bot.sh", "1-2")
        compared += [second for _, second, _ in pairs(tmp_path / "out")]
    assert compared == ["mine.1", "mine.2", "mine.2"]


def test_a_version_that_cannot_start_loses_no_games_of_the_one_before(invoke, tmp_path):
    write(tmp_path / "bot.sh", f"last=3\n{RESIGN_AT}")
    run(invoke, "sh bot.sh", "1-2")
    write(tmp_path / "bot.sh", "no-such-program")
    broken = invoke(*RUN, "--bot", "mine=sh bot.sh", "--seeds", "1-2", "--out", "out", "--jobs", 1)
    assert (broken.returncode, "bot mine does not start" in broken.stderr) == (2, True)
    write(tmp_path / "bot.sh", f"last=5\n{RESIGN_AT}")
    run(invoke, "sh bot.sh", "1-2")
    assert pairs(tmp_path / "out") == [("mine", "mine.1", 2)]


def test_a_run_ends_with_the_bot_that_was_edited_last(invoke, tmp_path):
    write(tmp_path / "bot.sh", RESIGN_AT)
    for mine, rival in [(9, 1), (9, 2), (8, 2)]:
        more = ("--bot", f"rival=last={rival} sh bot.sh")
        done = run(invoke, f"last={mine} sh bot.sh", "1", "out", *more)
    assert done.stdout.splitlines()[-1].startswith("mine against its last version")


def test_each_version_is_compared_with_the_last_and_only_the_latest_is_ranked(invoke, tmp_path):
    write(tmp_path / "bot.sh", RESIGN_AT)
    run(invoke, "last=1 sh bot.sh", "1-6")
    run(invoke, "last=2 sh bot.sh", "3-9")
    assert pairs(tmp_path / "out") == [("mine", "mine.1", 4)]
    done = run(invoke, "greedy", "1-60")
    assert pairs(tmp_path / "out") == [("mine", "mine.2", 7)]
    sentence = "mine against its last version, mine.2: There is no clear difference after 7 deals."
    assert done.stdout.splitlines()[-1] == sentence
    assert run(invoke, "greedy", "1-60").stdout == done.stdout
    assert "mine." not in (tmp_path / "out/standings.csv").read_text()
    with zipfile.ZipFile(tmp_path / "out/earlier/mine.1.zip") as earlier:
        assert len(earlier.namelist()) == 6
    assert "The audit passed: 60 journals" in invoke("tournament", "audit", "out").stdout


@pytest.mark.parametrize("step", ["zipfile.ZipFile.write", "shutil.rmtree"])
def test_a_version_stays_whole_if_moving_it_aside_is_cut_short(invoke, tmp_path, monkeypatch, step):
    def cut_short(first, *more):
        if not more:
            next(first.iterdir()).unlink()
        raise KeyboardInterrupt

    run(invoke, "random", "1-3")
    with monkeypatch.context() as patch:
        patch.setattr(step, cut_short)
        with pytest.raises(KeyboardInterrupt):
            SavedGames(tmp_path / "out").archive("mine", is_mixed=False)
    run(invoke, "greedy", "1-3")
    assert pairs(tmp_path / "out") == [("mine", "mine.1", 3)]
    assert [path.name for path in (tmp_path / "out/earlier").iterdir()] == ["mine.1.zip"]


def test_nothing_of_an_earlier_hand_in_counts(invoke, tmp_path):
    args = (*RUN, "--bots", "in", "--no-sandbox", "--seeds", "1-2", "--out", "out", "--json")
    write(tmp_path / "in/ann.sh", "read -r l; echo first try >&2")
    assert json.loads(invoke(*args).stdout)["played"] == 2
    write(tmp_path / "in/ann.sh", "exit 1")
    assert json.loads(invoke(*args).stdout)["played"] == 0
    assert "first try" not in (tmp_path / "out.private/logs/ann.log").read_text()


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_a_bot_that_builds_itself_never_mixes_two_versions(invoke, tmp_path, is_cleaned):
    command = "cat source | tee bot.sh >&2 && sh bot.sh"
    write(tmp_path / "source", shell_bot())
    write(tmp_path / "bot.sh", "# This is a stale build.")
    assert "changed" not in run(invoke, command, "1-2").stderr
    write(tmp_path / "source", shell_bot(turn="echo resign; continue"))
    if is_cleaned:
        (tmp_path / "bot.sh").unlink()
    assert run(invoke, command, "1-4").stderr.count("has changed") == 1
    run(invoke, command, "1-4", "fresh")
    assert files(tmp_path / "out/journals") == files(tmp_path / "fresh/journals")
    assert "changed" not in run(invoke, command, "1-5").stderr


@pytest.mark.parametrize("helper", ["bot/helper.sh", "far/away"])
@pytest.mark.usefixtures("few_passes")
def test_an_edit_in_mid_run_starts_the_bot_afresh(invoke, tmp_path, helper):
    edit = f"[ $((g += 1)) = 3 ] && echo last=5 >{helper}; . ./{helper}"
    write(tmp_path / "bot/bot.sh", shell_bot(turn=f"{at_move(0, edit)}; {AT_LAST}"))
    write(tmp_path / helper, "last=3")
    assert "mine has changed while it played" in run(invoke, "sh bot/bot.sh").stderr
    assert (moves(tmp_path / "out"), pairs(tmp_path / "out")) == ({5}, [])


@pytest.mark.usefixtures("few_passes")
def test_a_bot_that_keeps_changing_gets_no_result(invoke, tmp_path):
    learning = at_move(0, "echo >>age; last=$(grep -c ^ age)")
    write(tmp_path / "bot.sh", shell_bot(turn=f"{learning}; {AT_LAST}"))
    done = invoke(*RUN, "--bot", "mine=sh bot.sh", "--seeds", "1-2", "--out", "out", "--jobs", 1)
    assert (done.returncode, done.stdout) == (2, "")
    assert "mine has changed again while it played" in done.stderr
