"""Copies of what each release wrote. Never open a sample in place.

Each store holds the players ada, bob, cy and dee, casual games, and these tournaments:

| running | closed      | since | kind                                                       |
| timed   | timed-done  | 1.0.0 | blind, shared dealing, a clock                             |
| tries   | tries-done  | 1.0.0 | blind, private dealing, three attempts, and cy was removed |
| open    | open-done   | 1.0.0 | open                                                       |
| league  | league-done | 1.1.0 | blind, two rounds, and every kind of ruling                |
|         | short-done  | 1.1.0 | blind, a tight deal, ranked by moves                       |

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
RELEASES = sorted(folder.name for folder in SAMPLES.iterdir())
FIRST = "1.0.0"
HASHES = ("commitment", "digest", "record")
CLOSED = ("timed-done", "tries-done", "open-done")
# The command of the half-finished run, to be given in the folder that `copy_run` fills.
RUN = (
    *("tournament", "run", "--bot", "greedy", "--bot", "drawer=sh drawer.sh"),
    *("--seeds", "1-3,xmas", "--out", "half", "--jobs", "1"),
)
# The command that made the judged folder, to be given in a copy of `judged`.
JUDGE = ("judge", "inbox", "--seeds", "1,xmas", "--out", "results")


def copy(part, folder, release=FIRST):
    return shutil.copytree(SAMPLES / release / part, folder, dirs_exist_ok=True)


def copy_run(folder, release=FIRST):
    return copy("run", folder, release)


def copy_sqlite(path, release=FIRST):
    for suffix in ("", "-wal"):
        shutil.copyfile(SAMPLES / release / "sqlite" / f"store.sqlite{suffix}", f"{path}{suffix}")
    return path


def load_postgres(url, release=FIRST):
    """Fill an empty database."""
    dump = SAMPLES / release / "postgres" / "store.sql"
    flags = ("--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1")
    subprocess.run([program("psql"), *flags, "-f", dump, url], check=True, stdout=subprocess.PIPE)
    return url


def facts(kind, release=FIRST):
    """The `tokens` by player and the casual `games` with their keys, of `sqlite` or `postgres`."""
    return json.loads((SAMPLES / release / kind / "facts.json").read_text())


def copy_terminal(data_home, release=FIRST):
    """Fill a folder that is then given as XDG_DATA_HOME."""
    folder = copy("terminal", data_home / "busyaces", release)
    (folder / "games.sqlite").rename(folder / "games.db")
    # The client's own server takes no flags, so the games are made young here.
    with closing(sqlite3.connect(folder / "games.db")) as store, store:
        store.execute("UPDATE games SET touched = ?", [int(time.time())])
    return folder
