"""Small bots for tests, and a way to see that their processes are gone."""

import subprocess
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "clients" / "examples"


# It asks a Python bot, which is its child, and takes the very next line for the answer.
WRAPPER = """
import subprocess, sys
source = '''
from busyaces_client import Bot
class Inner(Bot):
    def choose(self, position):
        return "resign" if position.n else "d"
Inner().run()
'''
child = subprocess.Popen([sys.executable, "-c", source], stdin=-1, stdout=-1, text=True)
for line in sys.stdin:
    if "status=playing" in line:
        print(line.replace(" n=1 ", " n=0 "), end="", file=child.stdin, flush=True)
        print(child.stdout.readline().strip() or "nothing", flush=True)
"""


def shell_bot(start="", turn="", end=":"):
    """Draws every card and resigns, with more code for its start, each turn and each end."""
    return f"""{start}
while read -r l; do
    case $l in *status=playing*) ;; *) {end}; continue ;; esac
    {turn}
    case $l in *"stock=0 "*) echo resign ;; *) echo d ;; esac
done
"""


def at_move(n, code):
    return f'case $l in *" n={n} "*) {code} ;; esac'


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def pids_in(path):
    return path.read_text().split() if path.exists() else []


def running(pids):
    """Those that are neither gone nor waiting to be reaped."""
    ps = ["ps", "-o", "stat=,pid=", "-p", ",".join(pids)]
    lines = subprocess.run(ps, capture_output=True, text=True).stdout.splitlines()
    return [line for line in lines if not line.strip().startswith("Z")]
