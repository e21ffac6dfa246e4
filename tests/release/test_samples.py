"""What each release stored opens whole, and audits with the hashes that it published."""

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
from tests.release import published, stored
from tests.release.driving import ADMIN, broken, busyaces, play_transcript, serve, text_fields
from tests.release.stored import RELEASES, SAMPLES

every_release = pytest.mark.parametrize("release", RELEASES)
EXPORTS = [(r, name) for r in RELEASES for name in published.TOURNAMENTS[r, "sqlite"]]


@pytest.fixture(params=["sqlite", "postgres"])
def kind(request):
    return request.param


@pytest.fixture
def store(release, kind, request, tmp_path):
    if kind == "sqlite":
        return stored.copy_sqlite(tmp_path / "store.db", release)
    return stored.load_postgres(request.getfixturevalue("postgres_url"), release)


def content(store):
    """The schema, its version and every row."""
    if isinstance(store, str):
        dump = subprocess.check_output([program("pg_dump"), store], text=True)
        return re.sub(r"^\\(un)?restrict .*", "", dump, flags=re.MULTILINE)
    with closing(sqlite3.connect(f"{store.as_uri()}?mode=ro", uri=True)) as db:
        return [*db.execute("PRAGMA user_version"), *db.iterdump()]


def journals(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.aces")}


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def audit(folder, hashes):
    busyaces("tournament", "audit", folder, *(f"--{k}={v}" for k, v in hashes.items()))


def assert_same_results(was, now):
    """A later release may add columns, fields and files, and may write a later format."""
    for table in was.rglob("*.csv"):
        assert not broken(rows(table), rows(now / table.relative_to(was)), table.name)
    for path in was.rglob("manifest.json"):
        old, new = (json.loads(p.read_bytes()) for p in (path, now / path.relative_to(was)))
        del old["format"]
        if old["kind"] == "local":
            # How a run knows a bot again is its own affair.
            old["entrants"] = [{"player": entrant["player"]} for entrant in old["entrants"]]
        assert not broken({name: value for name, value in old.items() if value is not None}, new)


@every_release
def test_a_sqlite_sample_needs_its_wal_and_its_move_log(release, tmp_path):
    whole = stored.copy_sqlite(tmp_path / "whole.db", release)
    bare = shutil.copyfile(whole, tmp_path / "bare.db")
    logged = [sum('INTO "log"' in str(line) for line in content(db)) for db in (bare, whole)]
    assert logged[0] == 0 < logged[1]


@every_release
def test_a_store_is_served_exported_and_played_on(release, kind, store, tmp_path):
    with serve(store, tmp_path) as server:
        server.restart()  # The second start opens whatever the first one migrated it to.
        export = ("tournament", "export", "--connect", server.address)
        for name, hashes in published.TOURNAMENTS[release, kind].items():
            busyaces(*export, name, "--out", tmp_path / name)
            audit(tmp_path / name, hashes)
            if kind == "sqlite":
                sample = SAMPLES / release / "exports" / name
                assert journals(tmp_path / name) == journals(sample)
                assert_same_results(sample, tmp_path / name)
        play_transcript(SAMPLES / release / kind / "transcript.txt", server.address)
        busyaces(*export, "tries", "--out", tmp_path / "tries")
    audit(tmp_path / "tries", {})
    assert "Traceback" not in server.log


@every_release
def test_export_and_backup_read_a_store_and_leave_it_alone(release, kind, store, tmp_path):
    before = content(store)
    exported = busyaces("export", "--store", store).stdout
    assert exported == (SAMPLES / release / kind / "export.aces").read_text()
    busyaces("backup", "--store", store, "--out", tmp_path / "backup.db")
    assert content(store) == before
    with serve(tmp_path / "backup.db", tmp_path) as server:
        play_transcript(SAMPLES / release / kind / "transcript.txt", server.address)


@every_release
def test_migrate_moves_a_store_and_leaves_it_alone(release, postgres_url, tmp_path):
    store = stored.copy_sqlite(tmp_path / "store.db", release)
    before = content(store)
    busyaces("migrate", "--store", store, "--to", postgres_url)
    assert content(store) == before
    with serve(postgres_url, tmp_path) as server:
        play_transcript(SAMPLES / release / "sqlite/transcript.txt", server.address)


@pytest.mark.parametrize(("release", "name"), EXPORTS)
def test_an_export_audits_with_its_published_hashes(release, name, tmp_path):
    folder = stored.copy(f"exports/{name}", tmp_path / name, release)
    audit(folder, published.TOURNAMENTS[release, "sqlite"][name])


def test_an_audit_says_what_it_takes_on_trust_from_an_export_with_no_record(tmp_path):
    folder = stored.copy("exports/tries-done", tmp_path / "export", "1.0.0")
    verdict = json.loads(busyaces("tournament", "audit", folder, "--json").stdout)
    assert (verdict["passed"], verdict["record"]) == (True, None)
    assert any("cy" in line.split() for line in verdict["on_trust"]), verdict


@every_release
@pytest.mark.parametrize("name", stored.CLOSED)
def test_an_export_follows_the_published_formulas(release, name):
    folder = SAMPLES / release / "exports" / name
    hashes = published.TOURNAMENTS[release, "sqlite"][name]
    manifest = json.loads((folder / "manifest.json").read_bytes())
    games = rows(folder / "results.csv")
    texts = [write_journal(*read_journals((folder / row["file"]).read_bytes())) for row in games]
    assert hashlib.sha256("".join(texts).encode()).hexdigest() == hashes["digest"]
    if manifest["kind"] == "blind":
        secret = manifest["secret"].encode()
        assert hashlib.sha256(secret).hexdigest() == hashes["commitment"]
        form = "{deal}" if manifest["dealing"] == "shared" else "{player}:{attempt}:{deal}"
        for row in games:
            mac = hmac.new(secret, form.format(**row).encode(), "sha256")
            assert row["seed"] == "t" + mac.hexdigest()[:32]


@pytest.mark.parametrize(
    ("release", "part"),
    [("1.0.0", "exports/timed-done"), ("1.1.0", "exports/league-done"), *published.FOLDERS],
)
def test_a_folder_of_each_kind_is_audited_and_reported(release, part, tmp_path):
    folder = stored.copy(part, tmp_path / "results", release)
    digest = published.FOLDERS.get((release, part))
    audit(folder, {"digest": digest} if digest else {})
    busyaces("tournament", "report", folder)
    page = (folder / "report.html").read_text("utf-8")
    assert all(f">{row['player']}<" in page for row in rows(folder / "standings.csv"))


@every_release
def test_a_half_finished_run_is_finished(release, tmp_path):
    stored.copy_run(tmp_path, release)
    earlier = journals(tmp_path / "half")
    busyaces(*stored.RUN, cwd=tmp_path)
    assert earlier.items() < journals(tmp_path / "half").items()
    assert_same_results(tmp_path / "finished", tmp_path / "half")
    # The bot hears its two stored games again and then those left, in the lines that it always got.
    was, now = (
        [text_fields(line) for line in (folder / "heard.txt").read_text().splitlines()]
        for folder in (tmp_path / "finished", tmp_path)
    )
    assert not broken(was, now[len(was) : 2 * len(was)])
    audit(tmp_path / "half", {})


@pytest.mark.parametrize("release", RELEASES[1:])
def test_an_inbox_is_judged_again_under_the_names_that_the_judge_gave(release, tmp_path):
    stored.copy("judged", tmp_path, release)
    busyaces(*stored.JUDGE, status=1, cwd=tmp_path)
    audit(tmp_path / "results", {"digest": published.FOLDERS[release, "judged/results"]})
    (entrants,) = tmp_path.glob("results*/entrants.csv")
    names = {(row["player"], row["name"]) for row in rows(entrants)}
    assert names == {("ann-oak", "Ann Oak"), ("wu", "Fay Wu")}
    (rejected,) = tmp_path.glob("results*/rejected.csv")
    assert sorted(row["code"] for row in rows(rejected)) == ["mismatch", "superseded"]


@every_release
def test_a_token_file_takes_a_late_entrant_and_names_a_grade_sheet(release, tmp_path):
    stored.copy("tokens", tmp_path, release)
    earlier = rows(tmp_path / "tokens.csv")
    with serve(stored.copy_sqlite(tmp_path / "store.db", release), tmp_path) as server:
        run = {"cwd": tmp_path, "BUSYACES_CONNECT": server.address, "BUSYACES_ADMIN_TOKEN": ADMIN}
        busyaces("tournament", "invite", "timed", "late", "--out", "tokens.csv", **run)
        sheet = busyaces("tournament", "standings", "timed", "--roster", "tokens.csv", **run).stdout
    *kept, late = rows(tmp_path / "tokens.csv")
    assert not broken(earlier, kept)
    assert late["player"] == "late"
    graded = list(csv.DictReader(sheet.removeprefix("\ufeff").splitlines()))
    people = [{k: v for k, v in row.items() if k not in ("token", "existing")} for row in earlier]
    assert not broken(people, graded[: len(people)])


@every_release
@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep these files elsewhere")
def test_the_terminal_client_takes_up_its_games(release, tmp_path):
    folder = stored.copy_terminal(tmp_path, release)
    (venue,) = json.loads((folder / "state.json").read_text())["venues"].values()
    (aside,) = (game["game"] for game in venue["games"] if game["seed"] == "xmas")
    script = f"stats\nd\nsave current.aces\nresume {aside}\nd\nsave aside.aces\n"
    played = busyaces("play", input=script, cwd=tmp_path, XDG_DATA_HOME=str(tmp_path))
    assert re.search(r"played 2\b.*won 1\b", played.stdout, re.IGNORECASE)
    for name, seed, moves in (("current", "1", "d w-11 d d"), ("aside", "xmas", "d d d")):
        (journal,) = read_journals((tmp_path / f"{name}.aces").read_bytes())
        assert (journal.headers["seed"], journal.moves) == (seed, moves.split())
        assert journal.headers["player"] == "ada"
    assert not list(folder.glob("state.damaged*"))
