"""The command line that runs a program under bubblewrap. memory_watch.py has the other limit."""

import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from busyaces.text import printable
from busyaces_client.bots.process import REPEATABLE
from busyaces_client.bots.sandbox_paths import is_shown, search_paths, shown_mounts
from busyaces_client.sdk.bot_streams import REFEREE_VARIABLE

BOT_FOLDER = "/bot"
MAX_MEMORY = 2**30
MAX_PROCESSES = 256  # Linux counts each thread as one.
MAX_TMP_BYTES = 256 * 2**20
_MAX_SHM_BYTES = 64 * 2**20
_MAX_OPEN_FILES = 1024
_NOBODY = 65534
_CHECK_SECONDS = 60
_PYTHON_BOT = "from busyaces_client import Bot"

# Bubblewrap's own processes keep descriptors 0 to 2 open, which would hide that a bot has closed
# its output. So the output passes them as descriptor 3. If memory runs out, bots are killed first.
_BEFORE = 'cd /; unset OLDPWD; echo 1000 >/proc/self/oom_score_adj; exec "$@" 3>&1 >&2'
# With fixed addresses, where a container allows them, a set of objects has one order at each start.
_AFTER = 'setarch -R true 2>/dev/null && set -- setarch -R "$@"; exec "$@" >&3 3>&-'
_OWN_KEYRING = (sys.executable, "-I", "-S", str(Path(__file__).with_name("own_keyring.py")))

Mount = tuple[str, str]  # A path on this machine, and its place in the sandbox.


class NoSandbox(OSError):
    """The sandbox cannot be had. The message gives the remedy."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"{problem}. Or, if you trust these programs with all your files, give --no-sandbox."
        )


def sandboxed(
    command: Sequence[str],
    own_files: Sequence[Mount] = (),
    *,
    directory: str = BOT_FOLDER,
    writable: bool = False,
) -> tuple[str, ...]:
    """A command that runs `command` in `directory`. It may change `own_files` if `writable`."""
    mounts = [("--ro-bind", *mount) for mount in shown_mounts()]
    mounts += [("--bind" if writable else "--ro-bind", *mount) for mount in own_files]
    bubblewrap = [
        _bubblewrap(),
        *("--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
        *("--size", str(_MAX_SHM_BYTES), "--tmpfs", "/dev/shm"),
        *("--size", str(MAX_TMP_BYTES), "--tmpfs", "/tmp", "--dir", directory),
        *(word for mount in mounts for word in mount),
        # Bubblewrap makes these two in memory, with no limit on their size.
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", directory),
        # Set inside, the limit on processes counts this sandbox's alone.
        *("--", "prlimit", *_limits(), "--", "/bin/sh", "-c", _AFTER, "sh", *command),
    ]
    if os.geteuid() == 0:
        bubblewrap = as_nobody(bubblewrap, [(kind, path, path) for kind, path, _ in mounts])
    # With --clearenv, a bot could still read our environment in bubblewrap's /proc/1/environ.
    variables = [f"{name}={value}" for name, value in _environment().items()]
    # A shell passes on the referee's variable, since its value is new at each start.
    with_only = f'exec env -i "{REFEREE_VARIABLE}=${REFEREE_VARIABLE}" "$@"'
    return (
        "/bin/sh",
        "-c",
        with_only,
        "sh",
        *variables,
        "/bin/sh",
        "-c",
        _BEFORE,
        "sh",
        *_OWN_KEYRING,
        *bubblewrap,
    )


def as_nobody(command: Sequence[str], mounts: Iterable[tuple[str, str, str]]) -> list[str]:
    """Linux lets root exceed the limit on processes, even in a sandbox, so root must step down.

    An outer bubblewrap first brings the mounts within reach, since they may be in root's home.
    """
    outer = [_bubblewrap(), "--die-with-parent", "--bind", "/proc", "/proc", "--dev", "/dev"]
    outer += ["--dir", "/tmp"]
    for kind, source, place in [*mounts, ("--ro-bind", _bubblewrap(), _bubblewrap())]:
        outer += ["--dir", os.path.dirname(place), kind, source, place]
    outer += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"]
    user = [f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--inh-caps=-all"]
    return [*outer, "setpriv", *user, "--", *command]


def hand_over(folder: Path) -> None:
    """Make a copy of a bot's files the property of the user who runs it in the sandbox."""
    if os.geteuid() == 0:
        for path in [folder, *folder.rglob("*")]:
            os.lchown(path, _NOBODY, _NOBODY)


def require_sandbox(private_paths: Iterable[Path]) -> None:
    """Raises `NoSandbox` unless a Python bot can run in one, with no sight of these paths."""
    if sys.platform != "linux":
        raise NoSandbox("the sandbox needs Linux: use a virtual machine")
    for path in private_paths:
        if is_shown(path.resolve()):
            raise NoSandbox(
                f"{path} is among the programs and libraries that sandboxed bots can read: "
                "choose a folder elsewhere"
            )
    if not (python_fault := _why_it_fails([sys.executable, "-c", _PYTHON_BOT])):
        return
    if cause := _why_it_fails(["true"]):
        raise NoSandbox(
            f"the sandbox needs a working bubblewrap, and this one fails: {cause}. "
            "It must be version 0.8 or later, and be allowed to make user namespaces. On Ubuntu, "
            "run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. "
            "In Docker, start the container with --privileged"
        )
    raise NoSandbox(
        f"Python bots cannot run in the sandbox: {python_fault}. "
        "Install busyaces in a virtual environment that every user may read"
    )


def _why_it_fails(command: Sequence[str]) -> str | None:
    try:
        done = subprocess.run(
            sandboxed(command), input=b"", capture_output=True, timeout=_CHECK_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"it did not end within {_CHECK_SECONDS} s"
    last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return printable(last_line) or f"exit status {done.returncode}" if done.returncode else None


def _bubblewrap() -> str:
    if path := shutil.which("bwrap"):
        return os.path.realpath(path)
    raise NoSandbox(
        "the sandbox needs bubblewrap: on Debian or Ubuntu, run: apt install bubblewrap"
    )


def _limits() -> Iterable[str]:
    limits = (
        ("nproc", resource.RLIMIT_NPROC, MAX_PROCESSES),
        # This stops a huge request at once. Unlike a limit on address space, it leaves out what
        # V8 and the JVM only reserve. It counts untouched stacks and heaps, and so is doubled.
        ("data", resource.RLIMIT_DATA, 2 * MAX_MEMORY),
        ("fsize", resource.RLIMIT_FSIZE, MAX_TMP_BYTES),
        ("nofile", resource.RLIMIT_NOFILE, _MAX_OPEN_FILES),
        ("core", resource.RLIMIT_CORE, 0),
    )
    for name, kind, most in limits:
        ours = resource.getrlimit(kind)[1]
        yield f"--{name}={most if ours == resource.RLIM_INFINITY else min(most, ours)}"


def _environment() -> dict[str, str]:
    heap = MAX_MEMORY * 5 // 8 >> 20
    return search_paths() | {
        **REPEATABLE,
        "PERL_HASH_SEED": "0",
        # The sandbox has no /etc/passwd in which to look up a name.
        "USER": "bot",
        "LOGNAME": "bot",
        "HOME": "/tmp",
        "LANG": "C.UTF-8",
        # These runtimes would size themselves by the whole machine, and so pass the limits.
        "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={MAX_MEMORY} -Xmx{heap}m",
        "NODE_OPTIONS": f"--max-old-space-size={heap}",
        "OMP_NUM_THREADS": "1",
    }
