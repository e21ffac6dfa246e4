"""The real command on a real pseudo-terminal, its imports and its shell completion."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import pytest

from tests.conftest import BUSYACES
from tests.terminal.positions import EXAMPLES
from tests.wire import PATIENCE

COLOUR = re.compile(r"\x1b\[(?:[0-9]+;)*(?:[34][0-8]|9[0-7]|10[0-7])[;m]")
LEAVES_THE_SCREEN = "\x1b[?1049l"


class Terminal:
    def __init__(self, ours, process):
        self.fd, self.process, self._data = ours, process, b""

    @property
    def output(self):
        return self._data.decode(errors="replace")

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def sees(self, text):
        while text not in self.output:
            assert self._read(), f"{text!r} never came: {self.output[-2000:]!r}"

    def exit_status(self):
        while self._read():
            pass
        return self.process.wait(PATIENCE)

    def _read(self):
        with suppress(OSError):
            if select.select([self.fd], [], [], PATIENCE)[0]:
                data = os.read(self.fd, 1 << 16)
                self._data += data
                return data
        return b""


@contextmanager
def terminal(*args, **env):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    process = subprocess.Popen(
        [*BUSYACES, *map(str, args)],
        env=os.environ | {"TERM": "xterm-256color"} | env,
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.close(theirs)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_keys_clicks_and_a_resize_reach_the_game_and_a_kill_loses_nothing(cli):
    with terminal("play", "--seed", 1) as screen:
        screen.sees("stock")
        screen.type("d")
        screen.sees("Drew 6♣")
        screen.type("\x1b[<0;4;4M\x1b[<0;4;4m")
        screen.sees("Drew 6♥")
        termios.tcsetwinsize(screen.fd, (10, 70))
        screen.process.send_signal(signal.SIGWINCH)
        screen.sees("Too small: 70x10")
        assert COLOUR.search(screen.output)
    assert "Moves 2" in cli("play").stdout


def test_it_ends_when_its_terminal_has_gone_without_a_hangup_signal():
    with terminal("play", "--seed", 1) as screen, open(os.devnull) as nothing:
        screen.sees("stock")
        os.dup2(nothing.fileno(), screen.fd)  # This closes our end.
        assert screen.process.wait(PATIENCE) == 0


def test_a_modifier_alone_does_nothing_under_kittys_key_protocol(cli):
    shift, caps_lock, capital_d = "\x1b[57441;2u", "\x1b[57358;2u", "\x1b[100;2;68u"
    with terminal("play", "--seed", 1) as screen:
        screen.sees("stock")
        screen.type(f"3{shift}{caps_lock}{capital_d}\r")
        screen.sees("to column 11")
        screen.type("q")
        assert screen.exit_status() == 0
    assert "moves=1-11\n" in cli("play", input="journal").stdout


def test_no_color_sends_none():
    with terminal("play", "--seed", 1, NO_COLOR="1") as screen:
        screen.type("n")
        screen.sees("A random deal")
        screen.type("qq")
        assert screen.exit_status() == 0
    assert not COLOUR.search(screen.output)
    assert LEAVES_THE_SCREEN in screen.output


def test_sigterm_gives_the_terminal_back():
    with terminal("replay", EXAMPLES / "deal-1.aces") as screen:
        screen.sees("The deal.")
        screen.process.terminate()
        screen.exit_status()
    assert LEAVES_THE_SCREEN in screen.output


def test_watching_an_unknown_game_gives_the_terminal_back_and_one_line(spawn):
    with terminal("watch", "nothing", "--connect", spawn().address) as screen:
        assert screen.exit_status() == 2
    assert re.search(
        r"Error: [^\n]*nothing[^\n]*\n$", screen.output.partition(LEAVES_THE_SCREEN)[2]
    )


@pytest.mark.parametrize(("no_color", "key", "status"), [("", "\x04", 0), ("1", None, 130)])
def test_plain_has_colour_and_ends_with_ctrl_d_or_ctrl_c(no_color, key, status):
    with terminal("play", "--plain", "--seed", 1, NO_COLOR=no_color) as screen:
        screen.sees("> ")
        screen.type(key) if key else screen.process.send_signal(signal.SIGINT)
        assert screen.exit_status() == status
    assert bool(COLOUR.search(screen.output)) == (not no_color)
    assert "Traceback" not in screen.output
    assert LEAVES_THE_SCREEN not in screen.output


@pytest.mark.parametrize(
    ("args", "absent"),
    [
        (["--help"], {"textual", "rich", "asyncio", "msgspec"}),
        (["verify", EXAMPLES / "deal-1.aces"], {"textual", "rich", "asyncio", "msgspec"}),
        (["play"], {"textual"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(cli, args, absent):
    ran = cli(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0
    assert "click" in imported
    assert not imported & absent


@pytest.mark.parametrize(
    ("words", "offered"),
    [("pl", "play"), ("play --pl", "--plain"), ("play --variant s", "soft")],
)
def test_bash_completes(words, offered):
    script = f"""eval "$(_BUSYACES_COMPLETE=bash_source busyaces)"
        COMP_WORDS=(busyaces {words}); COMP_CWORD={len(words.split())}
        _busyaces_completion busyaces; echo "${{COMPREPLY[@]}}" """
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    completed = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert completed.decode().split() == [offered]
