import sys

import pytest

from busyaces_client.bots import protocol_check
from tests.bots.scripts import EXAMPLES, shell_bot
from tests.postgres import program

UNFLUSHED = f"{sys.executable} -I -S -c 'import sys\nfor line in sys.stdin: print(\"d\")'"


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.setattr(protocol_check, "_SILENCE_SECONDS", 0.05)
    monkeypatch.setattr(protocol_check, "_EXIT_SECONDS", 1)

    def check(script):
        findings = protocol_check.check_manners("a", ["sh", "-c", script], 0.5, len)
        return {finding.check: finding.advice for finding in findings if not finding.passed}

    return check


@pytest.mark.parametrize(
    ("script", "check", "advice"),
    [
        (UNFLUSHED, "first answer", "flush stdout after each move"),
        ("read l; printf d; read l", "first answer", "print a newline"),
        ("cat >/dev/null", "first answer", "print the move on stdout"),
        (shell_bot("echo hello"), "first answer", "illegal answer 'hello'"),
        ("true", "first answer", "YourBot().run()"),
        (shell_bot("echo None"), "first answer", "does choose return its move?"),
        (shell_bot(end="echo resign"), "last line", "answer only when status=playing"),
        (shell_bot(end="exit"), "last line", "the next game follows"),
        (shell_bot(turn="case $l in *attempt=*) exit 1;; esac"), "other fields", "by name"),
        (shell_bot(turn="case $l in *=soft*) exit 1;; esac"), "soft", "at move 1 of deal 1, cra"),
        (shell_bot(end="case $l in *=won*) exit;; esac"), "last line", "status=won"),
        (shell_bot() + "sleep 600", "end of input", "still running"),
        (shell_bot() + "exit 3", "end of input", "exit status 3"),
    ],
    ids=lambda value: value[-24:],
)
def test_each_fault_gets_its_own_advice(faults, script, check, advice):
    found = faults(script)
    assert list(found) == [check]
    assert advice in found[check]


def test_a_bot_that_goes_in_circles_is_told_so(faults):
    turn = 'case $l in *" n="*[02468]" status"*) echo 1-11;; *) echo 11-1;; esac; continue'
    assert "go in circles" in faults(shell_bot(turn=turn))["classic"]


def test_the_command(cli):
    good = cli("bot", f"a=sh {EXAMPLES / 'first.sh'}", "--check")
    assert (good.returncode, good.stdout.count(": ok\n")) == (0, 6)
    bad = cli("bot", "a=yes 0-11", "--check")
    assert bad.returncode == 1
    assert (
        bad.stdout
        == "first answer: illegal answer: '0-11' is not a move: columns are numbered 1 to 12\n"
    )
    assert "  < 0-11\n" in bad.stderr
    assert "leave out --practice" in cli("bot", "greedy", "--check", "--practice").stderr


def test_a_folder_is_checked_as_it_will_be_marked(cli, tmp_path):
    program("bwrap")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/bot.sh").write_text("echo x >notes || exit 3\n" + shell_bot())
    assert cli("bot", "a=mine", "--check").returncode == 0
    confined = cli("bot", "a=mine", "--check", "--sandbox")
    assert confined.returncode == 1
    assert "Read-only file system" in confined.stdout
    (tmp_path / "mine/bot.sh").write_text(shell_bot())
    assert "All is well." in cli("bot", "a=mine", "--check", "--sandbox").stderr
