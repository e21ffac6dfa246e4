"""Windows, simulated by taking away what its Python lacks. Nothing here has run on the real one."""

import pytest

from tests.wire import ADMIN, ROOT

LIKE_WINDOWS = """
import asyncio, multiprocessing.connection, multiprocessing.popen_spawn_posix, os, select, signal
import sys
from multiprocessing import resource_tracker

sys.modules.update(dict.fromkeys("fcntl termios resource pty tty pwd grp uvloop".split()))
for module, names in {
    signal: "SIGHUP SIGKILL SIGPIPE SIGQUIT SIGWINCH SIGTSTP SIGALRM SIGCHLD setitimer alarm",
    os: "fork killpg setsid nice getuid sched_getaffinity O_NONBLOCK O_DIRECTORY O_NOFOLLOW",
    select: "poll",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
del asyncio.SelectorEventLoop.add_signal_handler
"""
WON = ROOT / "examples" / "deal-1.aces"


@pytest.fixture
def windows(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    (folder / "sitecustomize.py").write_text(LIKE_WINDOWS)
    return lambda *args: cli(*args, env={"PYTHONPATH": str(folder)})


@pytest.mark.parametrize(
    "command",
    [
        "play",
        "serve",
        "bot greedy",
        "tournament run --bot greedy --seeds 1 --out results",
        "backup --out copy.db",
        "migrate --to postgresql://127.0.0.1/games",
    ],
)
def test_a_command_that_cannot_work_points_to_wsl(windows, command):
    done = windows(*command.split())
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert "WSL" in line


def test_the_other_commands_work(windows, spawn):
    server = spawn()
    admin = ("--connect", server.address, "--admin-token", ADMIN)
    token = windows("tournament", "register", "ada", *admin[:2]).stdout.split()[-1]
    for args in (
        ["--help"],
        ["tournament", "--help"],
        ["deal", 1],
        ["verify", WON],
        ["replay", WON],
        ["solve", 1],
        ["tournament", "create", "cup", "--kind", "open", "--seeds", 1, *admin],
        ["tournament", "invite", "cup", "ada", "--existing", *admin],
        ["submit", "cup", WON, *admin[:2], "--name", "ada", "--token", token],
        ["tournament", "close", "cup", *admin],
        ["tournament", "export", "cup", "--out", "cup", *admin[:2]],
        ["tournament", "audit", "cup"],
        ["export", "--store", server.store],
        ["check", "--store", server.store],
    ):
        done = windows(*args)
        assert done.returncode == 0, (args, done.stderr)
        assert done.stdout or done.stderr
