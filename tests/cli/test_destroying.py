"""Which files each command may replace or delete. A new command needs its row here."""

import shlex
import shutil
from typing import NamedTuple

import pytest

from busyaces_client.cli import main
from tests.release import stored
from tests.release.driving import ADMIN, busyaces, serve
from tests.release.surface import flags

SAMPLE = "1.1.0"
THEIRS = b"A week of somebody's work.\n"
# Each run writes these afresh, in a folder that only the commands make.
BOOKKEEPING = ("*.private/*.json", "*.private/rejected.csv")


class Writes(NamedTuple):
    """`line` is run where `mine.aces`, `store.db` and the results `marks` lie."""

    line: str
    may_destroy: tuple[str, ...] = ()  # Patterns for what it wrote itself, when it is run again.
    input: str = ""


WRITERS = {
    "play": Writes("play --plain --seed 1", input="d\nsave out\nsave\n"),
    "solve": Writes("solve 1 --jobs 1 --out out"),  # Only a shorter win: see test_solve.py.
    "bot": Writes("bot greedy --practice --games 1 --out out"),
    "export": Writes("export --store store.db --out out"),  # Only more of the same game.
    "backup": Writes("backup --store store.db out"),
    "restore": Writes("restore store.db --store out", ("out",)),  # It keeps the old store aside.
    "judge": Writes("judge mine.aces --seeds 11 --out out"),
    "grades": Writes("grades marks --jobs 1 --feedback back --out out"),  # See test_grades.py.
    "tournament run": Writes("tournament run --bot greedy --seeds 1 --jobs 1 --out out"),
    "tournament export": Writes("tournament export short-done --out out"),
    "tournament report": Writes("tournament report marks --out out"),
    "tournament invite": Writes("tournament invite timed gus --out out"),
    "tournament reset": Writes("tournament reset cy --out out", ("out",)),  # That player's token.
}
# These open no file of the user's to write. A login goes to state.json, which loses no other.
# What they may destroy on a server is the server's to guard.
READERS = {
    *("replay", "watch", "deal", "seeds", "verify", "debug", "submit", "check", "migrate"),
    *(f"tournament {name}" for name in ("create", "close", "delete", "set", "extend", "retry")),
    *(f"tournament {name}" for name in ("remove", "list", "rulings", "activity", "register")),
    *(f"tournament {name}" for name in ("enter", "show", "standings", "audit")),
    *(f"admin {name}" for name in ("ban", "bans", "unban", "kick", "who", "prune")),
    *("admin game delete", "admin player delete", "analyse"),
}
# It writes only to its store, and refuses a file that is none: see test_serve.py.
SERVERS = {"serve"}


def test_every_command_has_its_row():
    options = {name.removeprefix("busyaces").strip(): w for name, w in flags(main, "busyaces")}
    groups = {name.rpartition(" ")[0] for name in options}
    assert set(options) - groups == {*WRITERS, *READERS, *SERVERS}
    assert [name for name in READERS if "--out" in options[name]] == []


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serve(stored.copy_sqlite(folder / "store.db", SAMPLE), folder) as server:
        yield server


@pytest.fixture
def run(server):
    def run(row, folder):
        env = {"BUSYACES_CONNECT": server.address, "BUSYACES_ADMIN_TOKEN": ADMIN}
        return busyaces(*shlex.split(row.line), status=None, input=row.input, cwd=folder, **env)

    return run


def scene(folder):
    shutil.copytree(stored.SAMPLES / SAMPLE / "marks", folder / "marks")
    stored.copy_sqlite(folder / "store.db", SAMPLE)
    (folder / "mine.aces").write_text("seed: 11\nd d\n")
    return folder


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    found = {path.relative_to(folder): path.read_bytes() for path in paths}
    # SQLite moves a store's pages between its files, even for a reader.
    return {path: data for path, data in found.items() if not path.match("store.db*")}


def destroyed(before, folder):
    """Adding to the end of a file loses nothing, and nor does moving it."""
    after = files_in(folder)
    kept = set(after.values())
    return [
        path
        for path, data in before.items()
        if not after.get(path, b"").startswith(data) and (data == THEIRS or data not in kept)
    ]


def one_of_each_kind(paths):
    return {(path.parent, path.suffix == ".aces" or path.name): path for path in paths}.values()


@pytest.mark.parametrize("command", WRITERS)
def test_a_command_destroys_only_what_its_row_allows(run, tmp_path, command):
    if command == "tournament report":
        pytest.importorskip("matplotlib")
    row, first = WRITERS[command], scene(tmp_path / "first")
    inputs = files_in(first)
    done = run(row, first)
    written = sorted(set(files_in(first)) - set(inputs))
    assert (done.returncode, bool(written), destroyed(inputs, first)) == (0, True, []), done.stderr

    for folder in {path.parent for path in written}:
        (first / folder / "notes.md").write_bytes(THEIRS)
    before = files_in(first)
    run(row, first)
    lost = destroyed(before, first)
    assert [path for path in lost if not any(map(path.match, row.may_destroy))] == []

    names_in_use = (path for path in written if not any(map(path.match, BOOKKEEPING)))
    for number, path in enumerate(one_of_each_kind(names_in_use)):
        folder = scene(tmp_path / str(number))
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(THEIRS)
        run(row, folder)
        assert any(THEIRS.strip() in data for data in files_in(folder).values()), path
