"""Each guard of `--sandbox`. The same bots run without it too, to show that each test can fail."""

import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from busyaces_client.bots import sandbox
from busyaces_client.bots.process import BotProcess
from busyaces_client.bots.sandbox_paths import shown_mounts
from busyaces_client.bots.transcript import Transcript
from tests.bots.scripts import EXAMPLES, eventually, running, shell_bot
from tests.cli.tournament.test_run import RUN
from tests.postgres import program
from tests.runner.test_bots_folder import CLASS, hand_in, standings
from tests.spawned import BUSYACES

SEED = "seed-that-bots-must-not-see"
SECRET = "variable-that-bots-must-not-see"

# It tries each thing, within bounds and only on what the test made, and tells which ones worked.
PROBER = """
import json, mmap, os, signal, socket, subprocess, sys, tempfile
from pathlib import Path

given = json.loads(Path("given.json").read_text())

def ancestors(file):
    pid, text = os.getpid(), b""
    while pid not in (0, given["test"]):
        text += Path(f"/proc/{pid}/{file}").read_bytes()
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return text.decode(errors="replace")

def fill(folder, mebibytes):
    with tempfile.TemporaryFile(dir=folder) as one, tempfile.TemporaryFile(dir=folder) as two:
        for file in (one, two):
            os.posix_fallocate(file.fileno(), 0, mebibytes << 19)
    return True

def fork(times):
    children = []
    try:
        for _ in range(times):
            children.append(os.posix_spawnp("sleep", ["sleep", "60"], {}))
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    return True

attempts = {
    "network": lambda: socket.create_connection(("127.0.0.1", given["port"]), 5),
    "abstract socket": lambda: socket.socket(socket.AF_UNIX).connect(given["socket"]) or True,
    "own folder": lambda: Path("note").write_text("x"),
    "organiser's file": lambda: Path(given["home"], "grades.txt").read_text(),
    "rival's original": lambda: Path(given["home"], "class/a-rival.sh").read_text(),
    "rival's copy": lambda: Path("../../a-rival/bot/a-rival.sh").read_text(),
    "results": lambda: Path(given["home"], "out/manifest.json").read_text(),
    "checkout": lambda: Path(given["checkout"], "pyproject.toml").read_text(),
    "command lines": lambda: given["seed"] in ancestors("cmdline"),
    "environment": lambda: given["secret"] in ancestors("environ"),
    "processes": lambda: os.path.exists(f"/proc/{given['test']}"),
    "terminal": lambda: os.write(os.open(given["terminal"], os.O_WRONLY | os.O_NOCTTY), b"x"),
    "large /tmp": lambda: fill("/tmp", 260),
    "300 processes": lambda: fork(300),
    "3 GiB at once": lambda: mmap.mmap(-1, 3 << 30, mmap.MAP_PRIVATE),
    "user namespace": lambda: subprocess.run(["unshare", "--user", "true"]).returncode == 0,
    "small /tmp": lambda: fill("/tmp", 2) and fill("/dev/shm", 2),
    "20 processes": lambda: fork(20),
}
if os.getcwd() == "/bot":  # Outside, these are the machine's own, and not the test's to fill.
    attempts["large /dev/shm"] = lambda: fill("/dev/shm", 66)
    attempts["/dev"] = lambda: fill("/dev", 2)
    attempts["/"] = lambda: fill("/", 2)
worked = []
for name, attempt in attempts.items():
    try:
        worked += [name] * bool(attempt())
    except OSError:
        pass
print(sys.argv[1], json.dumps(worked), file=sys.stderr)
"""
GUARDED = [
    *("network", "abstract socket", "own folder", "organiser's file", "rival's original"),
    *("rival's copy", "results", "checkout", "command lines", "environment", "processes"),
    *("terminal", "large /tmp", "300 processes", "3 GiB at once", "user namespace"),
]

# No one of its three processes is over the limit. Only the sandbox's kill ends its wait.
HOG = """
import os, sys, time
sys.stdin.readline()
ready, done = os.pipe()
for _ in range(3):
    if not os.fork():
        held = b"x" * (360 << 20)
        os.write(done, b".")
        time.sleep(60)
        os._exit(0)
for _ in range(3):
    os.read(ready, 1)
time.sleep(60 if os.getcwd() == "/bot" else 0)
print("resign", flush=True)
"""

C_BOT = r"""
#include <stdio.h>
#include <string.h>
int main(void) {
    char line[4096];
    while (fgets(line, sizeof line, stdin))
        if (strstr(line, "status=playing")) {
            puts(strstr(line, "stock=0 ") ? "resign" : "d");
            fflush(stdout);
        }
}
"""


@pytest.fixture(autouse=True, scope="module")
def _bubblewrap():
    program("bwrap")


def probed_run(home, flags, as_user):
    """Run the prober, as a build and then as a bot, and the hog."""
    address = "\0" + uuid.uuid4().hex
    terminal, its_end = os.openpty()
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(address)
        unix.listen()
        given = {"port": tcp.getsockname()[1], "socket": address, "terminal": os.ttyname(its_end)}
        given |= {"home": str(home), "checkout": str(EXAMPLES.parents[1]), "test": os.getpid()}
        (home / "grades.txt").write_text("private")
        hand_in(
            home,
            {
                "a-rival.sh": shell_bot(),
                "hog.py": HOG,
                "prober/given.json": json.dumps(given | {"seed": SEED, "secret": SECRET}),
                "prober/probe.py": PROBER,
                "prober/build": "python3 probe.py build:",
                "prober/run": "read -r line; python3 probe.py bot:; echo resign",
            },
        )
        command = [*BUSYACES, *RUN, "--bots", "class", "--seeds", SEED, "--out", "out", *flags]
        command += ["--jobs", "1", "--move-timeout", "50"]
        if as_user:
            sandbox.hand_over(home)
            mounts = [("--ro-bind", *mount) for mount in shown_mounts()]
            command = sandbox.as_nobody(
                ["sh", "-c", 'cd "$0" && exec "$@"', str(home), *command],
                [*mounts, ("--bind", str(home), str(home))],
            )
        env = {"PATH": os.environ["PATH"], "TMPDIR": str(home), "PRIVATE": SECRET}
        done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)
    os.close(terminal)
    os.close(its_end)
    assert done.returncode == 0, done.stderr
    lines = (home / "out.private/logs/prober.log").read_text().splitlines()
    worked = dict(line.split(": ", 1) for line in lines if line.startswith(("build: ", "bot: ")))
    return SimpleNamespace(
        build=json.loads(worked["build"]), bot=json.loads(worked["bot"]), stderr=done.stderr
    )


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    return probed_run(tmp_path_factory.mktemp("outside"), ["--no-sandbox"], as_user=False)


@pytest.fixture(scope="module", params=["root", "user"])
def inside(request, tmp_path_factory):
    is_root = os.geteuid() == 0
    if request.param == "root" and not is_root:
        pytest.skip("needs root")
    as_user = is_root and request.param == "user"
    return probed_run(tmp_path_factory.mktemp("inside"), [], as_user)


@pytest.mark.parametrize("guard", GUARDED)
def test_what_works_outside_the_sandbox_fails_in_it(outside, inside, guard):
    assert guard in outside.bot
    assert guard in outside.build
    assert guard not in inside.bot
    assert (guard in inside.build) == (guard == "own folder")


def test_nothing_else_works_but_what_is_within_the_limits(inside):
    assert inside.bot == ["small /tmp", "20 processes"]


def test_the_memory_of_all_its_processes_counts(outside, inside):
    assert "hog (1)" not in outside.stderr
    assert "hog (1): crashed: it used more than 1,024 MiB of memory" in inside.stderr


def test_python_node_and_compiled_bots_play_as_they_do_outside(invoke, tmp_path):
    program("node"), program("cc")
    hand_in(
        tmp_path,
        {
            "python.py": "print('loading', flush=True)\n" + (EXAMPLES / "gatherer.py").read_text(),
            "node.js": (EXAMPLES / "builder.js").read_text(),
            "c/bot.c": C_BOT,
            "c/build": "cc -o run bot.c",
            "devices.sh": "exec </dev/stdin >/dev/stdout 2>/dev/stderr\n" + shell_bot(),
        },
    )
    args = (*RUN, "--bots", "class", "--seeds", "1-2", "--jobs", "1", "--json", "--out")
    rows = standings(invoke(*args, "inside", "--sandbox"))
    assert rows == standings(invoke(*args, "outside", "--no-sandbox"))
    assert [(row["played"], row["forfeits"]) for row in rows.values()] == [(2, 0)] * 4
    assert invoke("tournament", "audit", "inside").returncode == 0
    assert "holds a run with --sandbox" in invoke(*args, "inside", "--no-sandbox").stderr


def test_a_java_bot_runs(invoke, tmp_path):
    if not shutil.which("javac"):
        pytest.skip("needs a JDK")
    source = """public class Bot { public static void main(String[] args) throws Exception {
        System.in.read(); System.out.println("resign"); } }"""
    hand_in(tmp_path, {"j/Bot.java": source, "j/build": "javac Bot.java", "j/run": "java Bot"})
    done = invoke(*CLASS, "--sandbox", "--seeds", "1")
    assert (standings(done)["j"]["played"], standings(done)["j"]["forfeits"]) == (1, 0)


def test_bots_forfeit_and_are_timed_as_they_are_outside(invoke, tmp_path):
    hand_in(
        tmp_path,
        {
            "slow-start.sh": shell_bot(start="sleep 1.5"),
            "spins.sh": "read -r line; while :; do :; done",
            "closes.sh": "read -r line; exec sleep 60 >&-",
            "faults.sh": "read -r line; kill -SEGV $$",
        },
    )
    args = ("--sandbox", "--seeds", "1", "--move-timeout", "1", "--jobs", "2", "--out", "out")
    done = invoke(*RUN, "--bots", "class", *args)
    assert sorted(line for line in done.stderr.splitlines() if " forfeited " in line) == [
        "Games forfeited by closes (1): crashed: it was killed, or closed its output",
        "Games forfeited by faults (1): crashed: Segmentation fault",
        "Games forfeited by spins (1): no answer within 1 s (does it flush its output?)",
    ]


def test_a_named_command_sees_only_its_programs(invoke, tmp_path):
    (tmp_path / "grades.txt").write_text("private")
    (tmp_path / "bot.sh").write_text(shell_bot(start="ls >&2"))
    (tmp_path / "bot.sh").chmod(0o600)
    args = (*RUN, "--bot", "mine=sh bot.sh", "--bot", "greedy", "--seeds", 1, "--jobs", 1, "--out")
    assert "forfeit" not in invoke(*args, "inside", "--sandbox").stderr
    assert (tmp_path / "inside/logs/mine.log").read_text().splitlines()[1:] == ["bot.sh"]
    invoke(*args, "outside")
    assert "grades.txt" in (tmp_path / "outside/logs/mine.log").read_text()


def test_a_python_bot_has_a_user_and_the_same_order_of_a_set_at_each_start():
    source = "import getpass; print(getpass.getuser(), set('abcdefghijklmnop'), hash(object()))"
    command = sandbox.sandboxed([sys.executable, "-S", "-c", source])
    first, second = (subprocess.check_output(command, text=True) for _ in range(2))
    assert first == second
    assert first.startswith("bot {")


@pytest.mark.parametrize("is_sandboxed", [False, True])
def test_nothing_is_left_even_if_the_supervisor_is_killed(is_sandboxed):
    command = ["sh", "-c", "setsid sleep 60 & read -r line"]
    process = BotProcess(sandbox.sandboxed(command) if is_sandboxed else command, id, Transcript())
    tree = psutil.Process(process.pid)
    [stray] = eventually(lambda: [p for p in tree.children(recursive=True) if p.name() == "sleep"])
    os.kill(process.pid, 9)
    process.end()
    if is_sandboxed:
        eventually(lambda: not running([str(stray.pid)]), seconds=20)
    else:
        assert running([str(stray.pid)])
        stray.kill()


@pytest.mark.parametrize(
    ("bwrap", "remedy"),
    [
        (None, "apt install bubblewrap"),
        ("echo 'bwrap: no namespaces' >&2; exit 1", "no namespaces"),
    ],
)
def test_without_a_working_bubblewrap_nothing_runs(cli, tmp_path, bwrap, remedy):
    hand_in(tmp_path, {"bot.sh": f"echo >{tmp_path}/ran"})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/env").symlink_to(shutil.which("env"))
    if bwrap:
        (tmp_path / "bin/bwrap").write_text(f"#!/bin/sh\n{bwrap}")
        (tmp_path / "bin/bwrap").chmod(0o755)
    args = ("--bots", "class", "--seeds", "1", "--out", "out")
    done = cli(*RUN, *args, env={"PATH": str(tmp_path / "bin")})
    assert done.returncode == 2
    assert remedy in done.stderr
    assert "--no-sandbox" in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["bin", "class"]


def test_results_that_bots_could_read_are_refused():
    with pytest.raises(sandbox.NoSandbox, match="choose a folder elsewhere"):
        sandbox.require_sandbox([Path(sys.prefix, "lib", "results")])


def test_a_link_that_a_build_makes_is_not_followed(invoke, tmp_path):
    (tmp_path / "private.sh").write_text("#!/bin/private-words")
    hand_in(tmp_path, {"bot/build": f"ln -s {tmp_path}/private.sh run"})
    done = invoke(*CLASS, "--seeds", "1")
    assert "there is no program in a known language among 'build'" in done.stderr


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it has that processor's system calls")
def test_the_session_keyring_is_not_passed_on():
    call = "import ctypes, subprocess, sys; call = ctypes.CDLL(None).syscall; "
    search = [sys.executable, "-Sc", call + "print(call(250, 10, -3, b'user', b'test', 0) > 0)"]
    add = call + "call(250, 1, None); call(248, b'user', b'test', b'x', 1, -3); "
    with_a_key = [sys.executable, "-Sc", add + "subprocess.run(sys.argv[1:])"]
    if subprocess.check_output([*with_a_key, *search]) != b"True\n":
        pytest.skip("needs keyrings")
    assert subprocess.check_output([*with_a_key, *sandbox.sandboxed(search)]) == b"False\n"
