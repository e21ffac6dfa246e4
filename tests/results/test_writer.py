"""What holds for every command that writes a results folder."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from busyaces.store.sqlite.file import open_to_write
from busyaces_client.results.export import export, fetch_results
from busyaces_client.results.folder import FolderError, load_manifest, private_folder
from busyaces_client.results.manifest import HostedManifest, JudgedManifest, LocalManifest
from busyaces_client.results.writer import locked, writing
from tests.release.stored import SAMPLES
from tests.results.ruled import cup_on_a_server
from tests.results.test_audit import audited, edit

RUN = ("tournament", "run", "--bot", "greedy", "--jobs", "1", "--out", "out", "--seeds")
JUDGE = ("judge", "inbox", "--out", "out", "--seeds")
HEAD = '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Busy Aces: '


@pytest.fixture(autouse=True)
def _inbox(tmp_path):
    (tmp_path / "inbox/ann").mkdir(parents=True)
    (tmp_path / "inbox/ann/1.aces").write_text("seed: 1\nd\n")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kept_on_replacing(folder):
    """The copies of standings that there are once new results have begun."""
    with writing(folder, print) as writer:
        writer.begin(writer.earlier)
    return [path.read_bytes() for path in sorted(private_folder(folder).glob("standings-*.csv"))]


@pytest.mark.parametrize(("command", "source"), [(RUN, "local"), (JUDGE, "judged")])
def test_new_results_remove_the_report_and_a_locked_folder_is_left_alone(
    cli, tmp_path, command, source
):
    out = tmp_path / "out"
    assert "report" not in cli(*command, "1").stderr
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["format"], manifest["source"], manifest["record"]) == (3, source, None)
    (out / "report.html").write_text(f"{HEAD}Fay came first.")
    before = contents(out)
    with locked(out):
        refused = cli(*command, "1-2")
    assert (refused.returncode, refused.stderr) == (2, "Error: another run is using out\n")
    assert contents(out) == before
    assert "Removing the old out/report.html" in cli(*command, "1-2").stderr
    assert not (out / "report.html").exists()
    assert (audited(out).faults, load_manifest(out).deals) == ([], 2)


async def test_an_export_respects_each_lock_and_removes_the_reports_of_all_rounds(tmp_path):
    out = tmp_path / "out"
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=1 rounds=2 every=100", "ada", "bob")
        await cup.play("ada", 1)
        await cup.rule("close", round=1)
        await cup.export(out)
        for folder in (out, out / "round-1"):
            (folder / "report.html").write_text(f"{HEAD}Ada came first.")
        await cup.rule("remove", "ada")
        before = contents(out)
        for folder in (out, out / "round-1"):
            with locked(folder), pytest.raises(FolderError, match="another run is using"):
                await cup.export(out)
            assert contents(out) == before
        await cup.export(out)
    assert not list(out.rglob("report.html"))
    assert (audited(out).faults, audited(out).scoreboard.players) == ([], ["bob"])


def test_no_report_is_put_beside_results_that_are_changing(invoke, cup):
    pytest.importorskip("matplotlib")
    with locked(cup):
        assert "another run is using" in invoke("tournament", "report", cup).stderr
    assert not (cup / "report.html").exists()


def test_a_run_that_is_cut_short_leaves_no_table_of_the_earlier_results(cli, tmp_path):
    cli(*RUN, "1")
    assert cli(*RUN, "1-2", "--bot", "oops=cd . && no-such-program").returncode == 2
    assert {path.name for path in (tmp_path / "out").glob("*.*")} == {"manifest.json"}


def test_a_repeated_export_that_is_cut_short_keeps_the_list_of_its_journals(cup):
    listed = (cup / "results.csv").read_bytes()
    with writing(cup, print) as writer:
        writer.begin(writer.earlier)
    assert (cup / "results.csv").read_bytes() == listed


@pytest.mark.parametrize("name", ["report.html", "standings.csv", "rulings.csv"])
def test_somebody_elses_file_is_not_taken_for_an_outdated_one(invoke, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"has {name} in it, but no manifest.json" in invoke(*JUDGE, "1").stderr
    assert contents(tmp_path / "out") == {tmp_path / "out" / name: b"mine"}


def test_a_refused_command_leaves_no_folder_behind(invoke, tmp_path):
    assert invoke("judge", "inbxo", "--seeds", "1", "--out", "out").returncode == 2
    assert not (tmp_path / "out").exists()


def test_the_cost_is_the_last_column_when_it_ranks_and_is_audited(rounds):
    path = rounds / "standings.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert list(rows[0]) == ["rank", "player", "played", "wins", "score", "moves", "cost"]
    assert [int(row["cost"]) for row in rows] == [6 * 604 - int(row["score"]) for row in rows]
    path.write_text(path.read_text().replace(f",{rows[0]['cost']}\n", ",1\n"))
    assert "cost is listed as '1'" in audited(rounds).faults[0].message


def test_a_folder_of_format_2_that_ranks_by_moves_needs_no_cost(rounds):
    for folder in (rounds, *rounds.glob("round-*")):
        manifest = json.loads((folder / "manifest.json").read_text()) | {"format": 2}
        del manifest["source"]
        (folder / "manifest.json").write_text(json.dumps(manifest))
        lines = (folder / "standings.csv").read_text().splitlines()
        (folder / "standings.csv").write_text("".join(f"{s.rpartition(',')[0]}\n" for s in lines))
    assert audited(rounds).faults == []


@pytest.mark.parametrize(
    ("sample", "source"),
    [
        ("1.0.0/exports/open-done", HostedManifest),
        ("1.0.0/run/half", LocalManifest),
        ("1.1.0/exports/league-done", HostedManifest),
        ("1.1.0/judged/results", JudgedManifest),
    ],
)
def test_the_source_of_an_older_folder_is_recognised(sample, source):
    assert type(load_manifest(SAMPLES / sample)) is source


async def test_a_hosted_tournament_may_be_called_judged(tmp_path):
    async with cup_on_a_server() as cup:
        await cup.client.request("tournament create judged kind=open seeds=1")
        await cup.client.request("tournament close judged")
        await export(cup.client, await fetch_results(cup.client, "judged"), tmp_path / "out", int)
    assert type(load_manifest(tmp_path / "out")) is HostedManifest


@pytest.mark.parametrize("kind", ["a store or a backup", "a file of tokens"])
def test_results_are_not_written_beside_secrets(invoke, tmp_path, kind):
    out = tmp_path / "out"
    out.mkdir()
    if "store" in kind:
        open_to_write(str(out / "mine")).close()
    else:
        (out / "mine").write_text("player,token,existing\nada,k1,no\n", "utf-8-sig")
    before = contents(out)
    refused = invoke(*JUDGE, "1")
    assert (refused.returncode, f"out/mine is {kind}" in refused.stderr) == (2, True)
    assert contents(out) == before


async def test_an_export_keeps_a_column_of_marks_and_mends_a_damaged_table(tmp_path):
    standings = tmp_path / "out/standings.csv"
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=1", "ada")
        await cup.rule("close")
        await cup.export(standings.parent)
        written = standings.read_text()
        marked = written.replace(",", ";").replace("\n", ";Mark\n")
        standings.write_text(marked)
        with pytest.raises(FolderError, match="your own column 'Mark'"):
            await cup.export(standings.parent)
        assert standings.read_text() == marked
        standings.write_text("ran")
        await cup.export(standings.parent)
        assert standings.read_text() == written


@pytest.mark.parametrize("source", ["cup", "ruled", "rounds"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_resaved_standings_are_kept_only_if_a_cell_was_edited(request, source, is_edited):
    folder = request.getfixturevalue(source)
    standings = folder / "standings.csv"
    if is_edited:
        edit(standings, r"(ada,\d+,)\d+", r"\g<1>77")
    standings.write_text(standings.read_text().replace(",", ";"), "utf-8-sig", newline="\r\n")
    saved = standings.read_bytes()
    assert kept_on_replacing(folder) == ([saved] if is_edited else [])


def test_each_edit_of_the_standings_is_kept_once_and_told_of(invoke, tmp_path):
    (tmp_path / "inbox/ann").rename(tmp_path / "inbox/1001")
    invoke(*JUDGE, "1")
    standings = tmp_path / "out/standings.csv"
    written = standings.read_text()
    edits = [
        written.replace(",1001,1,", ",1001,2,"),
        written + "Bo was ill.\n",
        written.replace("wins,score", "score,wins"),
        written.replace("1001", "1002"),
    ]
    for text in (*edits, edits[0]):
        standings.write_text(text)
        copy = f"out.private/standings-{edits.index(text) + 1}.csv"
        assert f"may have been edited, so it is kept as {copy}" in invoke(*JUDGE, "1").stderr
        assert standings.read_text() == written
    assert [copy.read_text() for copy in sorted(tmp_path.glob("out.private/standings*"))] == edits


@pytest.mark.parametrize("path", [".", "../round-1"])
def test_the_standings_of_a_round_are_kept_outside_what_is_published(rounds, monkeypatch, path):
    (rounds / "round-1/standings.csv").write_text("mine")
    monkeypatch.chdir(rounds / "round-1")
    assert kept_on_replacing(Path(path)) == []
    assert (private_folder(rounds) / "standings-1.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "cause"), [("results.csv", "has your own column 'note'"), ("report.html", "is not a")]
)
def test_a_column_of_notes_or_a_page_of_ones_own_is_not_overwritten(cup, name, cause):
    (cup / name).write_text(f"note,{(cup / 'results.csv').read_text()}")
    with pytest.raises(FolderError, match=f"{name} {cause}"), writing(cup, print):
        pass


def test_no_folder_of_a_release_is_taken_for_edited(tmp_path):
    manifests = list(shutil.copytree(SAMPLES, tmp_path / "copy").rglob("manifest.json"))
    assert len(manifests) > 10
    for manifest in sorted(manifests, key=lambda path: len(path.parts)):
        kept_on_replacing(manifest.parent)
    assert not list(tmp_path.rglob("standings-*.csv"))


def test_the_old_tables_of_a_run_that_was_cut_short_are_kept_and_it_resumes(invoke, tmp_path):
    invoke(*RUN, "1")
    file = tmp_path / "out/manifest.json"
    manifest = json.loads(file.read_text())
    manifest["entrants"].append(manifest["entrants"][0] | {"player": "random", "command": "random"})
    file.write_text(json.dumps(manifest | {"digest": None}))
    old = (tmp_path / "out/standings.csv").read_text()
    assert "Resuming: 1 of 2 games" in invoke(*RUN, "1", "--bot", "random").stderr
    assert (tmp_path / "out.private/standings-1.csv").read_text() == old


@pytest.mark.parametrize("source", ["cup", "rounds"])
def test_standings_that_count_a_game_which_results_csv_lacks_are_kept(request, source):
    folder = request.getfixturevalue(source)
    edit(min(folder.rglob("results.csv")), r"\nada,.*", "")
    saved = (folder / "standings.csv").read_bytes()
    assert kept_on_replacing(folder) == [saved]


def test_a_name_that_a_spreadsheet_took_for_a_value_stops_nothing(invoke, tmp_path):
    (tmp_path / "inbox/ann").rename(tmp_path / "inbox/007")
    invoke(*JUDGE, "1")
    edit(tmp_path / "out/standings.csv", ",007,", ",7,")
    assert invoke(*JUDGE, "1").returncode == 0
    assert ",007," in (tmp_path / "out/standings.csv").read_text()
