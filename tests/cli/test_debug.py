"""`busyaces debug`, also on a real terminal."""

import os
import pty
import select
import subprocess
import sys

import pytest

from tests.bots.scripts import WRAPPER, at_move, shell_bot
from tests.spawned import BUSYACES

CRASHER = """
from busyaces_client import Bot
print("loading", flush=True)
class Crasher(Bot):
    def choose(self, position):
        turned = position.card
        if position.n == 2:
            {trouble}
        return "d"
Crasher().run()
"""


@pytest.fixture
def journal(tmp_path):
    (tmp_path / "game.aces").write_text("seed: 1\nstatus: resigned\nd d")
    return "game.aces"


def test_a_bot_reads_what_it_read_in_the_run_and_crashes_again(cli, tmp_path):
    crash = at_move(3, "exit 7")
    (tmp_path / "bot.sh").write_text(shell_bot(turn=f'echo "$l" >>seen; {crash}'))
    flags = "--seeds", "5", "--variant", "soft", "--out", "out"
    cli("tournament", "run", "--bot", "a=sh bot.sh", *flags)
    seen = (tmp_path / "seen").read_text()
    done = cli("debug", "a=sh bot.sh", "out/journals/a/1.aces")
    assert (done.returncode, done.stdout) == (1, "move 4: no answer: exit status 7\n")
    assert (tmp_path / "seen").read_text() == seen * 2
    shown = cli("debug", "a=cat $BUSYACES_POSITIONS", "out/journals/a/1.aces", "--move", 3)
    assert shown.stdout.splitlines()[:2] == seen.splitlines()[2:]


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        (shell_bot(), 0, "It answered 3 positions without a fault."),
        (
            shell_bot(turn="echo 1-11; continue"),
            0,
            "move 1: it answers 1-11, but the journal has d",
        ),
        (shell_bot(turn="echo 1-2; continue"), 1, "move 1: illegal move 1-2"),
        (shell_bot(end="exit 3"), 1, "It crashed after its last answer: exit status 3"),
        ("yes d", 1, "It printed more lines than there were positions with status=playing."),
    ],
    ids=lambda value: str(value)[:20],
)
def test_answers_are_compared_with_the_journal(cli, tmp_path, journal, script, status, said):
    (tmp_path / "bot.sh").write_text(script)
    done = cli("debug", "a=sh bot.sh", journal)
    assert (done.returncode, done.stdout.splitlines()[0]) == (status, said)


@pytest.mark.parametrize(
    ("text", "args", "cause"),
    [
        ("tournament: cup\nd", ["a=cat"], "secret until the tournament closes"),
        ("seed: 1\nw-f", ["a=cat"], "move 1: the waste is empty"),
        ("seed: 1\nd", ["a=cat", "--move", 3], "has 1 move, so no move 3"),
        ("seed: 1\nd", ["greedy"], "greedy is built in"),
    ],
)
def test_mistakes(cli, tmp_path, text, args, cause):
    (tmp_path / "game.aces").write_text(text)
    done = cli("debug", *args, "game.aces")
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_bots_child_reads_what_the_bot_gives_it(cli, tmp_path, journal):
    (tmp_path / "bot.py").write_text(WRAPPER)
    done = cli("debug", f"a={sys.executable} bot.py", journal)
    assert done.returncode == 0
    assert done.stdout == "It answered 3 positions without a fault.\n"


def test_with_no_terminal_a_python_bot_only_prints_its_traceback(cli, tmp_path, journal):
    (tmp_path / "bot.py").write_text(CRASHER.format(trouble="1 / 0"))
    done = cli("debug", f"a={sys.executable} bot.py", journal)
    assert (done.returncode, done.stdout) == (1, "move 3: no answer: exit status 1\n")
    assert "ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("flags", "trouble", "typed"),
    [
        ("", "1 / 0", []),
        ("", "breakpoint()", []),
        ("", "while print('stuck') or __import__('time').sleep(600): pass", [("stuck", "\x03")]),
        ("-m pdb", "1 / 0", [("(Pdb) ", "c\n")]),
    ],
    ids=["crash", "breakpoint", "hang", "pdb"],
)
def test_pdb_has_the_terminal(tmp_path, journal, flags, trouble, typed):
    (tmp_path / "bot.py").write_text(CRASHER.format(trouble=trouble))
    ours, theirs = pty.openpty()
    command = [*BUSYACES, "debug", f"a={sys.executable} {flags} bot.py", journal]
    process = subprocess.Popen(command, cwd=tmp_path, preexec_fn=lambda: os.login_tty(theirs))
    try:
        for awaited, keys in [*typed, ("(Pdb) ", "p turned\n"), ("'6H'", "")]:
            shown = b""
            while awaited.encode() not in shown:
                assert select.select([ours], [], [], 60)[0], shown
                shown += os.read(ours, 4096)
            os.write(ours, keys.encode())
    finally:
        process.terminate()
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_a_bot_gets_the_clock_of_its_run(cli, tmp_path):
    turn = f"case $l in *clock_left=*) ;; *) exit 5;; esac; {at_move(3, 'exit 7')}"
    (tmp_path / "bot.sh").write_text(shell_bot(turn=turn))
    cli(
        "tournament",
        "run",
        "--bot",
        "a=sh bot.sh",
        "--seeds",
        1,
        "--game-timeout",
        90,
        "--out",
        "o",
    )
    done = cli("debug", "a=sh bot.sh", "o/journals/a/1.aces")
    assert done.stdout == "move 4: no answer: exit status 7\n"
    assert "clock_left=90" in done.stderr
    (tmp_path / "o/journals/a/1.aces").rename(tmp_path / "moved.aces")
    done = cli("debug", "a=sh bot.sh", "moved.aces")
    assert done.stdout == "move 1: no answer: exit status 5\n"
    assert "It got no clock_left" in done.stderr


def test_the_recorded_reason_is_told_and_may_show_the_clock(cli, tmp_path):
    reason = "used up its 2.5 s for the game"
    (tmp_path / "game.aces").write_text(f"seed: 1\nstatus: timeout\nreason: {reason}\nd d")
    (tmp_path / "bot.sh").write_text(shell_bot(turn='echo "$l" >>seen'))
    done = cli("debug", "a=sh bot.sh", "game.aces")
    assert (done.returncode, done.stdout.endswith(f": {reason}\n")) == (0, True)
    assert (tmp_path / "seen").read_text().count(" clock_left=2.5") == 3
