"""Restoring a backup, rightly and wrongly, and copying from awkward places."""

import asyncio
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from tests.cli.tournament.test_online import ask
from tests.postgres import program
from tests.spawned import BUSYACES
from tests.store.damage import copy_of, exported, query, run
from tests.wire import until


@pytest.fixture
def crashed(sample, tmp_path):
    return copy_of(sample.store, tmp_path / "crashed", with_wal=True)


@pytest.fixture
def backup(store, sample, tmp_path):
    """It differs from the crashed store in one game."""
    query(store, "UPDATE games SET finished = 1 WHERE id = ?", sample.won[0])
    assert run("backup", "--store", store, "--out", tmp_path / "backup.db").exit_code == 0
    return tmp_path / "backup.db"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name[-4:] != "-shm"}


def test_a_restore_over_a_crashed_store_keeps_it(cli, crashed, backup, whole):
    done = cli("restore", backup, "--store", crashed)
    assert "Restored 16 games" in done.stdout
    kept = done.stdout.rpartition("kept as ")[2].strip()
    assert sorted(files_in(crashed.parent)) == [
        "store.db",
        *(os.path.basename(kept) + end for end in ("", "-wal")),
    ]
    assert exported(crashed)[1] == exported(backup)[1] != whole
    assert exported(kept)[1] == whole


def test_a_restore_says_what_it_would_undo_and_is_refused_first(spawn, invoke):
    node = spawn()
    make_urn = "tournament create urn kind=blind deals=1 rounds=2 every=900"
    ask(node, "tournament create cup kind=blind deals=1", "tournament invite cup ada")
    ask(node, "tournament create vase kind=open seeds=1", make_urn)
    dealt = ask(node, "register eve", "new 2", "resign", "register bob", "new 1")
    resume = f"resume {dealt['game']} key={dealt['key']}"
    ask(node, resume, "d")
    assert invoke("backup", "monday.db", "--store", node.store).returncode == 0
    ask(node, "tournament delete urn", make_urn)
    ask(node, resume, "d", "d", "resign", "register cy", "new 3", "d")
    ask(node, "tournament invite cup dee", "tournament remove cup dee", "ban dee")
    ask(node, "tournament close cup", "player reset ada", "player delete eve")
    ask(node, "tournament delete vase", "tournament create jug kind=open seeds=9")
    node.kill()
    before = invoke("export", "--store", node.store).stdout
    refused = invoke("restore", "monday.db", "--store", node.store)
    assert refused.returncode == 2
    assert refused.stderr.splitlines()[0].split("; ") == [
        "Restoring monday.db would reopen cup, whose games and any secret are public",
        "bring back the replaced token of ada",
        "bring back the erased account of eve",
        "bring back the deleted tournament vase",
        "bring back 1 erased game",
        "lose the tournament jug",
        "change the commitment of urn",
        "lose the account of cy, dee",
        "lose 1 invitation",
        "lose 1 ruling",
        "undo a ban or unban of dee",
        "lose 1 game",
        "lose 3 moves",
        "take back the result of 1 game.",
    ]
    assert invoke("export", "--store", node.store).stdout == before
    assert (
        "Restored 2 games" in invoke("restore", "monday.db", "--store", node.store, "--yes").stdout
    )


@pytest.mark.parametrize(
    ("then", "since", "is_undone"),
    [
        (None, ("eve", 0), False),  # A kick.
        (None, ("", 0), False),  # The row that keeps the numbers when ended bans are forgotten.
        (("eve", 5), None, False),  # It ran out, and was forgotten.
        (("eve", None), ("eve", None), False),
        (("eve", None), None, True),  # It was lifted, and forgotten.
        (("eve", None), ("eve", 0), True),
        (("eve", 2**33), ("eve", None), True),
    ],
)
def test_a_restore_asks_about_the_bans_in_force(store, backup, then, since, is_undone):
    for number, (path, ban) in enumerate([(backup, then), (store, since)], 100):
        if ban:
            query(path, "INSERT INTO bans VALUES (?, ?, ?, NULL, 1)", ban[0], number, ban[1])
    done = run("restore", backup, "--store", store)
    assert (done.exit_code, "ban or unban of eve" in done.stderr) == (2 * is_undone, is_undone)


def test_a_restore_needs_no_old_store(backup, tmp_path):
    assert "kept" not in run("restore", backup, "--store", tmp_path / "new.db").stdout
    assert (tmp_path / "new.db").stat().st_mode & 0o077 == 0


def test_a_restore_refuses_a_store_in_use_and_a_damaged_backup(crashed, backup, spawn):
    server = spawn(store=crashed)
    refused = run("restore", backup, "--store", crashed)
    assert (refused.exit_code, "in use" in refused.stderr) == (2, True)
    server.kill()
    os.unlink(f"{crashed}.lock")
    before = files_in(crashed.parent)
    query(backup, "UPDATE games SET n = 1 WHERE status = 'won'")
    refused = run("restore", backup, "--store", crashed)
    assert (refused.exit_code, "nothing was restored" in refused.stderr) == (1, True)
    assert run("restore", crashed, "--store", crashed).exit_code == 2
    assert files_in(crashed.parent) == before


@pytest.mark.parametrize("command", ["restore", "backup"])
def test_a_full_disk_is_not_blamed_on_the_original(store, backup, command):
    query(backup, "UPDATE games SET key_hash = zeroblob(40000)")
    before = files_in(store.parent)
    file, source = (backup, store) if command == "restore" else (store.with_name("b.db"), backup)
    done = subprocess.run(
        [*BUSYACES, command, file, "--store", source],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, backup.name in done.stderr) == (2, False)
    assert f"cannot write the copy in {store.parent}, so nothing was changed" in done.stderr
    assert files_in(store.parent) == before


_KILLED_RESTORE = """
import os, sys
from busyaces_client.cli import main
left = int(sys.argv[1])
def count_down(event, args):
    global left
    if event in ("os.link", "os.rename", "os.remove") and "store.db" in str(args):
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(count_down)
main(sys.argv[2:])
"""


def test_a_kill_at_any_step_leaves_the_old_store_or_the_new(sample, backup, whole, tmp_path, spawn):
    new, found = exported(backup)[1], []
    for step in range(20):
        store = copy_of(sample.store, tmp_path / str(step), with_wal=True)
        command = [sys.executable, "-c", _KILLED_RESTORE, str(step), "restore", backup]
        if not subprocess.run([*command, "--store", store], capture_output=True).returncode:
            break
        found.append(exported(store)[1])
        if found[-1] == new and os.path.exists(f"{store}-wal"):
            spawn(store=store).kill()
            assert exported(store)[1] == new
    assert found == [whole] * 4 + [new] * 3


@pytest.mark.parametrize("has_been_served", [False, True])
def test_a_backup_copied_over_a_crashed_store_is_refused(
    crashed, backup, spawn, cli, invoke, has_been_served
):
    if has_been_served:  # Only its uptime then tells that the log is not its own.
        query(backup, "PRAGMA journal_mode = WAL")
        query(crashed, "UPDATE heartbeat SET uptime = 60")
        with spawn(store=crashed):
            asyncio.run(until(lambda: query(crashed, "SELECT 1 FROM heartbeat WHERE uptime > 60")))
    shutil.copy(backup, crashed)
    before = files_in(crashed.parent)
    serve = ("serve", "--port", 0, "--metrics-port", 0)
    for command in (serve, ("export",), ("check",), ("backup", "--out", "x.db")):
        done = (cli if command is serve else invoke)(*command, "--store", crashed)
        (line,) = (done.stdout + done.stderr).splitlines()
        assert (done.returncode > 0, "busyaces restore" in line) == (True, True)
    assert files_in(crashed.parent).items() <= before.items()
    assert run("restore", backup, "--store", crashed).exit_code == 0
    assert exported(crashed)[1] == exported(backup)[1]


@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")])
def test_a_store_in_a_read_only_folder_can_be_read(sample, whole, tmp_path, left):
    store = copy_of(sample.store, tmp_path / "locked", with_wal=bool(left))
    if "-shm" in left:
        shutil.copy(f"{sample.store}-shm", f"{store}-shm")
    for path in (*store.parent.iterdir(), store.parent):
        path.chmod(0o500)
    before = files_in(store.parent)
    # Without its capabilities, root is bound by permissions as anybody is.
    prefix = [] if os.geteuid() else [program("setpriv"), "--bounding-set=-all"]
    assert subprocess.run([*prefix, "touch", store.parent / "x"], capture_output=True).returncode
    for command in (["check"], ["backup", "--out", "copy.db"], ["export", "--out", "games"]):
        subprocess.run([*prefix, *BUSYACES, *command, "--store", store], cwd=tmp_path, check=True)
    assert {path.stem: path.read_text() for path in (tmp_path / "games").iterdir()} == whole
    assert exported(tmp_path / "copy.db")[1] == whole
    assert files_in(store.parent) == before


_LONG_GAMES = """
    WITH RECURSIVE copies (i) AS (SELECT 1 UNION SELECT i + 1 FROM copies WHERE i < 5000)
    INSERT INTO games (id, seed, variant, epoch, n, status, score, touched, moves)
    SELECT id || i, seed, variant, epoch, n, status, score, touched, moves
    FROM games, copies WHERE status = 'won'"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGKILL])
async def test_an_interrupted_backup_leaves_nothing_for_long(store, sample, cli, tmp_path, number):
    query(store, _LONG_GAMES)
    (out := tmp_path / "out").mkdir()
    process = subprocess.Popen(
        [*BUSYACES, "backup", "--store", store, "--out", out / "a.db"],
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGHUP, signal.SIGINT)
        ],
    )
    await until(lambda: list(out.glob(".*/copy")))
    process.send_signal(number)
    if number == signal.SIGKILL:
        process.wait()
        small = copy_of(sample.store, tmp_path / "small")
        assert "Removed" in cli("backup", "--store", small, "--out", out / "b.db").stderr
        assert os.listdir(out) == ["b.db"]
    else:
        assert (process.wait(), os.listdir(out)) == (128 + number, [])


@pytest.mark.parametrize("command", [["check"], ["serve", "--port", "0", "--metrics-port", "0"]])
def test_a_store_that_may_not_be_read_says_so(backup, command):
    os.chmod(backup, 0)
    prefix = [] if os.geteuid() else [program("setpriv"), "--bounding-set=-all"]
    words = [*prefix, *BUSYACES, *command, "--store", backup]
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "Permission denied" in done.stderr


def test_a_restore_asks_before_it_replaces_a_file_that_is_no_store(backup, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Mine.")
    refused = run("restore", backup, "--store", notes)
    assert (refused.exit_code, "is not a store" in refused.stderr) == (2, True)
    assert notes.read_text() == "Mine."
    assert run("restore", backup, "--store", notes, "--yes").exit_code == 0
