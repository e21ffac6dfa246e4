"""Copies of what release 1.0.0 wrote. Never open a sample in place.

Both stores hold the players ada, bob, cy and dee, casual games, and these tournaments:

| running | closed      | kind                                                         |
| timed   | timed-done  | blind, shared dealing, a clock                               |
| tries   | tries-done  | blind, private dealing, three attempts, and cy was removed   |
| open    | open-done   | open                                                         |

Serve them with `KEEP_GAMES`, or their unfinished casual games will one day count as abandoned.
"""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from tests.postgres import program
from tests.release.driving import KEEP_GAMES  # noqa: F401

SAMPLES = Path(__file__).parent / "samples"
SURFACE = Path(__file__).parent / "surface"
RUNNING = ("timed", "tries", "open")
CLOSED = tuple(f"{name}-done" for name in RUNNING)
# The command of the half-finished run, to be given in the folder that `copy_run` fills.
RUN = (
    *("tournament", "run", "--bot", "greedy", "--bot", "drawer=sh drawer.sh"),
    *("--seeds", "1-3,xmas", "--out", "half", "--jobs", "1"),
)


def copy_sqlite(path):
    for suffix in ("", "-wal"):
        shutil.copyfile(SAMPLES / "sqlite" / f"store.sqlite{suffix}", f"{path}{suffix}")
    return path


def load_postgres(url):
    """Fill an empty database."""
    dump = SAMPLES / "postgres" / "store.sql"
    flags = ("--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1")
    subprocess.run([program("psql"), *flags, "-f", dump, url], check=True, stdout=subprocess.PIPE)
    return url


def facts(kind):
    """The `tokens` by player and the casual `games` with their keys, of `sqlite` or `postgres`."""
    return json.loads((SAMPLES / kind / "facts.json").read_text())


def copy_export(name, folder):
    return shutil.copytree(SAMPLES / "exports" / name, folder)


def copy_run(folder):
    return shutil.copytree(SAMPLES / "run", folder, dirs_exist_ok=True)


def copy_terminal(data_home, idle_days=0):
    """Fill a folder that is then given as XDG_DATA_HOME."""
    folder = data_home / "busyaces"
    folder.mkdir(parents=True)
    shutil.copyfile(SAMPLES / "terminal" / "state.json", folder / "state.json")
    shutil.copyfile(SAMPLES / "terminal" / "games.sqlite", folder / "games.db")
    # The client's own server takes no flags, so the games are given their age here.
    with closing(sqlite3.connect(folder / "games.db")) as store, store:
        store.execute("UPDATE games SET touched = ?", [int(time.time() - idle_days * 86400)])
    return folder
