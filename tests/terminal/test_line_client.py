"""`busyaces play` with no terminal."""

import re
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from busyaces_client.cli import main
from tests.conftest import BUSYACES
from tests.net.certificates import make_certificate
from tests.terminal.positions import WIN, winning_moves
from tests.wire import ADMIN


@pytest.fixture
def played(tmp_path, monkeypatch, capsys):
    """What `play` prints for these lines, in this process. It reads them from a real file."""

    def run(lines, *flags):
        (tmp_path / "lines").write_text(lines.replace("|", "\n"))
        with open(tmp_path / "lines") as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            main(["play", *(flags or ("--seed", "1"))], standalone_mode=False)
        return capsys.readouterr().out

    return run


def test_a_piped_game_is_won_saved_and_verified(cli):
    done = cli("play", "--seed", 1, input="\n".join([*winning_moves(), "save my win.aces"]))
    assert (done.returncode, done.stderr) == (0, "")
    assert "You won!" in done.stdout
    assert done.stdout.isascii()
    assert "\x1b" not in done.stdout
    assert cli("verify", "--require-win", "my win.aces").returncode == 0


def test_each_bad_line_gets_one_line_and_the_game_goes_on(cli):
    Path("kept.aces").write_text("mine")
    causes = {
        b"2-3": "5H cannot go on JC",
        b"3-77": "columns are numbered 1 to 12",
        b"hnit": "did you mean hint",
        b"\x1b[2J": "\\x1b[2j",
        b"\xff\xfe": "not UTF-8",
        b"x" * 200_000: "128 KiB at most",
        b"new 0": "0 is not a seed",
        b"d n=5": "next move is number 1",
        b"run d": "run 3-7",
        b"set format=text": "for netcat",
        b"resume nothing": "nothing",
        b"save kept.aces": "exists already",
        b"save no/such/folder.aces": "No such file",
        b"save a\0b": "printable",
    }
    done = cli("play", "--seed", 1, input=b"\r\n".join([*causes, b"d"]), text=False)
    answers = done.stdout.decode().partition("save and quit.\n")[2].splitlines()
    for cause, answer in zip([*causes.values(), "1. d: drew 6C"], answers, strict=False):
        assert cause in answer
    assert (done.returncode, done.stderr) == (0, b"")
    assert Path("kept.aces").read_text() == "mine"


def test_the_wires_commands_and_the_clients_own(played):
    lines = "help|rules|hint|d w 11|d, w-11 d 2-3 d|unseen|auto|journal|games|save|save|again|saved"
    out = played(f"{lines}|stats|quit|d|")
    for expected in (
        *("save [FILE]", "two decks", "Hint         ", "Not yet seen AC AC 2C", "Played: nothing"),
        *("moves=d,w-11,d\n", "count=1", "as deal-1.aces", "as deal-1-2.aces", "is set aside"),
        *("score   1  moves   3", "Played 1, won 0"),
    ):
        assert expected in out
    assert out.endswith("streak 0 (best 0).\nYour game is kept for next time.\n")


def test_it_reads_a_file_and_resumes_unless_a_script_names_the_deal(cli):
    Path("moves").write_text("\ufeffd d  # two draws\n")
    with open("moves") as moves:
        assert "Moves 2" in cli("play", "--seed", 1, input=None, stdin=moves).stdout
    assert "Moves 2" in cli("play").stdout
    assert "Moves 0" in cli("play", "--seed", 1).stdout


def test_it_plays_on_through_a_restart(spawn):
    server = spawn()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*BUSYACES, "play", "--connect", server.address, "--seed", "1"]
    with subprocess.Popen(command, text=True, **pipes) as player:
        print("d", file=player.stdin, flush=True)
        next(line for line in player.stdout if line.startswith("1. d"))
        server.kill()
        print("d\njournal", file=player.stdin, flush=True)
        assert "Trying again" in player.stderr.readline()
        server.start()
        out, err = player.communicate()
    assert "moves=d,d\n" in out
    assert (player.returncode, err) == (0, "Connected again.\n")


@pytest.mark.parametrize("command", ["play", "watch"])
@pytest.mark.parametrize(
    ("greeting", "cause"), [(None, "Connection refused"), (b"SSH-2.0\x1b[2J\n", "does not speak")]
)
def test_a_server_that_is_down_or_foreign_gets_one_line(invoke, command, greeting, cause):
    def greet():
        with listener.accept()[0] as caller:
            caller.sendall(greeting)

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        if greeting:
            listener.listen()
            threading.Thread(target=greet, daemon=True).start()
        failed = invoke(command, "--connect", f"127.0.0.1:{listener.getsockname()[1]}")
    [line] = failed.stderr.splitlines()
    assert (failed.returncode, failed.stdout) == (2, "")
    assert cause in line
    assert line.isprintable()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--seed 1 --daily", "choose one"),
        ("--tournament cup", "add --connect"),
        ("--tournament cup --daily", "chooses the deal"),
    ],
)
def test_flags_that_contradict(invoke, flags, cause):
    failed = invoke("play", *flags.split())
    assert failed.returncode == 2
    assert cause in failed.stderr


def test_it_reads_moves_as_the_wire_does(played):
    lines = "d, 6c|undo 2|3d|111|a|resign|finished|replay|daily|best|exit|d"
    out = played(lines)
    for expected in (
        *(
            "2. w-11: 6C from the waste",
            "4. u: took back",
            "5. 1-11: 3D",
            "could mean 1-11 or 11-1",
        ),
        *(
            "Played: nothing",
            "resigned   1/104",
            "Resigned. Score 1/104 after 5 moves",
            "Nobody has a result on daily-",
        ),
    ):
        assert expected in out
    assert out.endswith("Your game is kept for next time.\n")


def test_guards_hold_and_a_game_that_the_server_deals_is_recorded(played):
    lines = "d n=1|d game=other|d w 2-3 n=2 # two|d|new 2 soft|again|d|saved|stats"
    out = played(lines)
    for expected in ("number 2 of game g", "3. w-11: 6H", "4. d: drew", "deal 2, soft"):
        assert expected in out
    assert "score   1  moves   4" in out
    assert "In soft:\nPlayed 1" in out


def test_a_relayed_request_finds_its_game_after_a_restart(spawn):
    server = spawn()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*BUSYACES, "play", "--connect", server.address, "--seed", "1"]
    with subprocess.Popen(command, text=True, **pipes) as player:
        print("d", file=player.stdin, flush=True)
        next(line for line in player.stdout if line.startswith("1. d"))
        server.kill()
        server.start()
        out, _ = player.communicate("resign\n")
    assert "Resigned. Score 1/104 after 1 move." in out


def test_the_end_of_a_round_says_how_to_go_on(invoke, played, quick_node):
    settings = ("deals=1", "rounds=2", "every=9999", "entry=anyone")
    assert invoke("tournament", "create", "cup", *settings).returncode == 0
    lines = f"admin {ADMIN}|tournament close cup round=1|d|next cup|resign|next cup"
    out = played(lines, "--tournament", "cup", "--name", "ada")
    assert "Your score stands. For the next round, type next cup\nGame g" in out
    assert "You have played every deal of cup" in out


def test_submit_uses_the_login_that_play_remembers(invoke, played, quick_node):
    create = ("tournament", "create", "cup", "--kind", "open", "--seeds", 1, "--entry", "anyone")
    assert invoke(*create).returncode == 0
    assert "no login is remembered" in invoke("submit", "cup", WIN).stderr
    played("", "--name", "ada")
    assert "kept: seed 1, won" in invoke("submit", "cup", WIN).stdout


def test_a_tls_port_is_told_from_a_dead_one(invoke, spawn, tmp_path):
    cert, key = make_certificate(tmp_path, "server")
    address = spawn("--tls-cert", cert, "--tls-key", key).address
    assert f"connect to tls://{address}" in invoke("play", "--connect", address).stderr


def test_new_game_and_best_mean_what_they_do_to_a_person_on_netcat(played):
    lines = "register ada\nnew 7 soft\nd\nresign\nbest\nnew game\nnew game 8\n"
    out = played(lines)
    assert re.search(r"^ *1\b.* ada ", out, re.MULTILINE), out
    titles = re.findall(r"^Game \w+: (.*)", out, re.MULTILINE)
    assert ("random deal" in titles[-2].lower(), "deal 8" in titles[-1].lower()) == (True, True)


def test_help_lists_no_command_that_is_refused(played):
    words = set(re.findall(r"\w+", played("help|")))
    assert words & {"start", "set", "watch", "unwatch", "best", "saved"} == {"best", "saved"}
