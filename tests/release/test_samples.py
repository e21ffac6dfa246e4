"""What the release wrote still opens, whole."""

import csv
import hashlib
import hmac
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from busyaces import read_journals, write_journal
from tests.postgres import program
from tests.release import stored
from tests.release.driving import broken, busyaces, play_transcript, serve, text_fields
from tests.release.stored import CLOSED, SAMPLES

TABLES = ("standings.csv", "results.csv")


@pytest.fixture(params=["sqlite", "postgres"])
def kind(request):
    return request.param


@pytest.fixture
def store(kind, request, tmp_path):
    if kind == "sqlite":
        return stored.copy_sqlite(tmp_path / "store.db")
    return stored.load_postgres(request.getfixturevalue("postgres_url"))


def content(store):
    """The schema, its version and every row."""
    if isinstance(store, str):
        dump = subprocess.check_output([program("pg_dump"), store], text=True)
        return re.sub(r"^\\(un)?restrict .*", "", dump, flags=re.MULTILINE)
    with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


def journals(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.glob("journals/**/*.aces")}


def assert_same_results(was, now):
    for name in TABLES:
        assert (now / name).read_bytes() == (was / name).read_bytes()
    manifests = (json.loads((folder / "manifest.json").read_text()) for folder in (was, now))
    old, new = manifests
    del old["format"]  # A later release may write a later format.
    assert not broken(old, new)


def test_the_sqlite_sample_needs_its_wal_and_its_move_log(tmp_path):
    whole = stored.copy_sqlite(tmp_path / "whole.db")
    bare = shutil.copyfile(whole, tmp_path / "bare.db")
    logged = [sum('INTO "log"' in str(line) for line in content(db)) for db in (bare, whole)]
    assert logged[0] == 0 < logged[1]


def test_a_store_is_served_and_played_on(kind, store, tmp_path):
    with serve(store, tmp_path) as server:
        server.restart()  # The second start opens whatever the first one migrated it to.
        play_transcript(SAMPLES / kind / "transcript.txt", server.address)
        link = ("--connect", server.address)
        busyaces("tournament", "export", "tries", "--out", tmp_path / "tries", *link)
    busyaces("tournament", "audit", tmp_path / "tries")
    assert "Traceback" not in server.log


def test_export_and_backup_read_a_store_and_leave_it_alone(kind, store, tmp_path):
    before = content(store)
    exported = busyaces("export", "--store", store).stdout
    assert exported == (SAMPLES / kind / "export.aces").read_text()
    busyaces("backup", "--store", store, "--out", tmp_path / "backup.db")
    assert content(store) == before
    with serve(tmp_path / "backup.db", tmp_path) as server:
        play_transcript(SAMPLES / kind / "transcript.txt", server.address)


def test_migrate_moves_a_store_and_leaves_it_alone(postgres_url, tmp_path):
    store = stored.copy_sqlite(tmp_path / "store.db")
    before = content(store)
    busyaces("migrate", "--store", store, "--to", postgres_url)
    assert content(store) == before
    with serve(postgres_url, tmp_path) as server:
        play_transcript(SAMPLES / "sqlite" / "transcript.txt", server.address)


def test_closed_tournaments_export_as_they_did(tmp_path):
    with serve(stored.copy_sqlite(tmp_path / "store.db"), tmp_path) as server:
        for name in CLOSED:
            out = tmp_path / name
            busyaces("tournament", "export", name, "--out", out, "--connect", server.address)
            assert journals(out) == journals(SAMPLES / "exports" / name)
            assert_same_results(SAMPLES / "exports" / name, out)


@pytest.mark.parametrize("name", CLOSED)
def test_an_export_audits_clean_and_follows_the_published_formulas(name, tmp_path):
    folder = stored.copy_export(name, tmp_path / name)
    manifest = json.loads((folder / "manifest.json").read_text())
    published = [f"--{key}={manifest[key]}" for key in ("commitment", "digest") if manifest[key]]
    busyaces("tournament", "audit", folder, *published)
    rows = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
    texts = [write_journal(*read_journals((folder / row["file"]).read_bytes())) for row in rows]
    assert hashlib.sha256("".join(texts).encode()).hexdigest() == manifest["digest"]
    if manifest["kind"] == "blind":
        secret = manifest["secret"].encode()
        assert hashlib.sha256(secret).hexdigest() == manifest["commitment"]
        form = "{deal}" if manifest["dealing"] == "shared" else "{player}:{attempt}:{deal}"
        for row in rows:
            mac = hmac.new(secret, form.format(**row).encode(), "sha256")
            assert row["seed"] == "t" + mac.hexdigest()[:32]


def test_an_export_is_reported(tmp_path):
    folder = stored.copy_export("timed-done", tmp_path / "export")
    busyaces("tournament", "report", folder)
    page = (folder / "report.html").read_text()
    assert json.loads((folder / "manifest.json").read_text())["digest"] in page


def test_a_half_finished_run_is_finished(tmp_path):
    stored.copy_run(tmp_path)
    earlier = journals(tmp_path / "half")
    busyaces(*stored.RUN, cwd=tmp_path)
    assert earlier.items() < journals(tmp_path / "half").items()
    assert_same_results(tmp_path / "finished", tmp_path / "half")
    # The bot hears only the games that were left, in the lines that it always got.
    was, now = (
        [text_fields(line) for line in (folder / "heard.txt").read_text().splitlines()]
        for folder in (tmp_path / "finished", tmp_path)
    )
    assert not broken(was, now)
    busyaces("tournament", "audit", tmp_path / "half")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep these files elsewhere")
def test_the_terminal_client_takes_up_its_games(tmp_path):
    folder = stored.copy_terminal(tmp_path)
    (venue,) = json.loads((folder / "state.json").read_text())["venues"].values()
    aside = venue["games"][0]["game"]
    script = f"stats\nd\nsave current.aces\nresume {aside}\nd\nsave aside.aces\n"
    played = busyaces("play", input=script, cwd=tmp_path, XDG_DATA_HOME=str(tmp_path))
    assert re.search(r"played 2\b.*won 1\b", played.stdout, re.IGNORECASE)
    for name, seed, moves in (("current", "1", "d w-11 d d"), ("aside", "xmas", "d d d")):
        (journal,) = read_journals((tmp_path / f"{name}.aces").read_bytes())
        assert (journal.headers["seed"], journal.moves) == (seed, moves.split())
        assert journal.headers["player"] == "ada"
    assert not list(folder.glob("state.damaged*"))
