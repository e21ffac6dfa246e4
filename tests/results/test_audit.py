import json
import os
import re
import shutil

import pytest

from busyaces import Game, Journal, read_journals, write_journal
from busyaces.tournament.commitments import Digest
from busyaces_client.files.sheets import SAMPLE_BYTES
from busyaces_client.results.audit import MAX_FAULTS_KEPT, Audit
from busyaces_client.results.audit_rulings import record_of
from busyaces_client.results.folder import FolderError, GameResult, load_journal, load_manifest
from busyaces_client.results.rulings_file import load_rulings
from busyaces_client.results.tables import read_csv
from busyaces_client.results.writer import writing
from tests.spawned import memory_cap

ADA, CY = "journals/ada/2.aces", "journals/cy/1.aces"


def audited(folder):
    audit = Audit(folder)
    audit.run()
    return audit


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


def replay_with(path, moves, **changes):
    """Replace a journal by one that is valid in itself."""
    headers = read_journals(path.read_text())[0].headers | changes
    game = Game(headers["seed"], headers["variant"])
    for move in moves:
        game.play(move)
    headers |= {"score": str(game.score), "n": str(game.n)}
    path.write_text(write_journal(Journal(headers, moves)))


def cover_up(folder):
    """As a careful forger would: make the tables and the digest fit the journals."""
    (folder / "standings.csv").unlink()
    with writing(folder, print) as writer:
        manifest, games = writer.earlier, []
        for path in sorted(folder.rglob("*.aces")):
            journal = load_journal(path)
            games.append((journal, GameResult.of(journal, path.relative_to(folder).as_posix())))
        digest = Digest()
        for journal, _ in games:
            digest.add(journal)
        manifest.digest = digest.hex()
        manifest.record = record_of(manifest, load_rulings(folder), [])
        writer.begin(manifest)
        writer.finish((write_journal(journal).encode(), result) for journal, result in games)


def test_an_export_passes_also_after_a_trip_through_windows(cup):
    for path in [*cup.rglob("*.aces"), *cup.glob("*.*")]:
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    (cup / "standings.csv").write_bytes((cup / "standings.csv").read_bytes().replace(b",", b";"))
    head, mark, rest = (cup / ADA).read_bytes().partition(b"status:")
    (cup / ADA).write_bytes(
        head + mark + re.sub(rb"(?m)^(?!reason).*", lambda m: m[0].upper(), rest)
    )
    (cup / "README.txt").write_text("Thanks to all: see you next year")
    audit = audited(cup)
    assert (audit.faults, audit.journal_count, list(audit.unverified_claims())) == ([], 7, [])


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "cause"),
    [
        (ADA, r"score: \d+", "score: 103", "the header says score '103'"),
        (ADA, r"\n\n", "\n\n1-1 ", "move 1: "),
        (ADA, r"finished: 2", "finished: 1", "it disagrees with results.csv: sha256"),
        (ADA, r"player: ada\n", "", "the header player is missing"),
        (ADA, r"(?s)(.*)", r"\1\1", "it holds 2 journals"),
        ("standings.csv", r"idle,0,0", "idle,0,3", "the row of 'idle' is wrong: wins"),
        ("standings.csv", r".*idle.*\n", "", "it has 3 rows, and should have 4"),
        ("results.csv", r"player,", "", "it is not a table"),
        ("manifest.json", r'"secret": "', '"secret": "0', "does not match the commitment"),
        ("manifest.json", r'"digest": "', '"digest": "0', "not that of the journals"),
        ("manifest.json", r'"invite"', '"anyone"', "does not fit its entry"),
    ],
)
def test_a_changed_file_is_the_first_to_be_named(cup, file, pattern, replacement, cause):
    edit(cup / file, pattern, replacement)
    first = audited(cup).faults[0]
    assert first.file == file
    assert cause in first.message


@pytest.mark.parametrize("file", [ADA, "journals/ada/3.aces", CY, "standings.csv"])
def test_a_missing_file_is_named(cup, file):
    (cup / file).unlink()
    assert str(audited(cup).faults[0]).startswith(f"{file}: missing")


@pytest.mark.parametrize("name", ["spare.aces", "spare.ACES", "spare.txt"])
def test_a_doubled_journal_is_named_with_its_twin(cup, name):
    shutil.copy(cup / ADA, cup / name)
    assert list(map(str, audited(cup).faults)) == [
        f"{name}: doubled: {ADA} is the same player's same deal"
    ]


@pytest.mark.parametrize(
    ("moves", "changes", "cause"),
    [
        (["d", "u"], {}, "it has an undo"),
        (["d"], {"seed": "easy"}, "its seed is 'easy'"),
        (["d"], {"variant": "soft"}, "its variant is soft"),
        (["d"], {"tournament": "other"}, "not a game of the tournament"),
        (["d"], {"attempt": "2"}, "it is of attempt 2"),
        (["d"], {"deal": "4"}, "it is deal 4 of 3"),
        (["d"], {"player": "eve"}, "'eve', is not an entrant"),
        (["d"], {"status": "playing"}, "it is unfinished"),
    ],
)
def test_a_forged_game_fails_even_with_tables_and_digest_to_match(cup, moves, changes, cause):
    replay_with(cup / CY, moves, **changes)
    cover_up(cup)
    first = audited(cup).faults[0]
    assert first.file == CY
    assert cause in first.message


def test_journals_may_have_any_names_and_their_rows_any_order(cup):
    (cup / ADA).rename(cup / "journals/zed.aces")
    heading, *rows = (cup / "results.csv").read_text().splitlines(keepends=True)
    rows = "".join(reversed(rows)).replace(ADA, "journals/zed.aces")
    (cup / "results.csv").write_text(heading + rows, "utf-16")
    assert audited(cup).faults == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_journal_may_be_saved_again_in_any_unicode(cup, encoding):
    (cup / ADA).write_text((cup / ADA).read_text(), encoding, newline="\r\n")
    assert audited(cup).faults == []


def test_a_gap_is_named_even_with_tables_and_digest_to_match(cup):
    (cup / ADA).unlink()
    cover_up(cup)
    audit = audited(cup)
    assert (audit.faults, list(audit.unverified_claims())) == ([], [])
    assert list(audit.notes_on_skipped_deals()) == [
        "ada has no game on deal 2, but played a later one. "
        "Entrants may skip deals, so this is no fault."
    ]


def test_every_deal_that_was_skipped_is_named(cup):
    (cup / ADA).unlink()
    (cup / "journals/ada/1.aces").unlink()
    cover_up(cup)
    (note,) = audited(cup).notes_on_skipped_deals()
    assert note.startswith("ada has no game on deals 1 to 2, but")


@pytest.mark.parametrize(
    "mark", [('"format": 3', '"format": 2'), (r'"record": "\w+"', '"record": null')]
)
def test_a_gap_is_a_fault_in_a_folder_from_a_release_that_dealt_in_order(cup, mark):
    (cup / ADA).unlink()
    cover_up(cup)
    edit(cup / "manifest.json", *mark)
    assert list(map(str, audited(cup).faults)) == [f"{ADA}: missing: ada's deal 2 has no journal"]


def test_a_pipe_in_the_folder_is_a_fault_and_not_a_hang(cup):
    (cup / "results.csv").unlink()
    for name in ("a.aces", "notes.txt", "results.csv"):
        os.mkfifo(cup / name)
    (cup / "loop").symlink_to(".")
    assert list(map(str, audited(cup).faults)) == [
        "a.aces: it is not a file of 1 MiB or less",
        "results.csv: missing, or not a file",
    ]


def test_a_number_of_twenty_digits_is_only_a_fault(cup):
    edit(cup / ADA, "deal: 2", "deal: " + "9" * 20)
    assert audited(cup).faults[0] == (ADA, f"it is deal {'9' * 20} of 3")


def test_a_small_manifest_that_claims_twenty_million_games(tmp_path, cli):
    entrants = [{"player": f"p{i}", "attempt": 1, "removed": False} for i in range(20)]
    manifest = {"kind": "local", "variant": "classic", "deals": 10**6, "seeds": "1-1000000"}
    manifest |= {"digest": "0", "entrants": entrants}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    done = cli("tournament", "audit", ".", preexec_fn=memory_cap(300))
    assert done.returncode == 1
    assert "missing: p19's deals 1 to 1000000 have no journal" in done.stdout


def test_every_fault_is_counted_and_the_first_are_listed(cup, invoke):
    for number in range(MAX_FAULTS_KEPT + 5):
        (cup / f"{number}.aces").touch()
    done = invoke("tournament", "audit", cup, "--json")
    found = json.loads(done.stdout)
    assert (len(found["faults"]), found["fault_count"]) == (1000, 1005)
    assert "and 955 more" in done.stderr
    assert "FAILED, with 1,005 faults" in done.stderr


def test_only_the_published_digest_shows_a_perfect_forgery(cup, invoke):
    published = load_manifest(cup)
    flags = ("--commitment", published.commitment.upper(), "--digest", published.digest)
    honest = invoke("tournament", "audit", cup, *flags)
    assert honest.returncode == 0
    assert f"commitment: {published.commitment}\ndigest: {published.digest}\n" in honest.stdout
    replay_with(cup / CY, ["d", "d"])
    cover_up(cup)
    assert audited(cup).faults == []
    forged = invoke("tournament", "audit", cup, *flags, "--json")
    assert forged.returncode == 1
    assert "digest is not the published" in json.loads(forged.stdout)["faults"][0]["message"]


def test_what_rests_on_the_manifest_alone_is_said(cup, invoke):
    edit(cup / "manifest.json", '"removed": false', '"removed": true')
    edit(cup / "manifest.json", r'("bob",\s+"attempt": )1', r"\g<1>2")
    cover_up(cup)
    said = invoke("tournament", "audit", cup).stdout
    assert "On the manifest's word alone: ada was removed" in said
    assert "On the manifest's word alone: bob's attempt 2 counts, and it has no journals" in said


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r"(?s).*", "[1", "is not a results folder's manifest"),
        (r'"ada"', '"../ada"', "is not a results folder's manifest"),
        (r'"format": 3', '"format": 4', "newer format"),
        (r'"source": "hosted",', "", "missing required field `source`"),
        (r'"hosted"', '"judged"', "a judged inbox is open, is called judged"),
        (r'"hosted"', '"local"', "a local run is of the kind local"),
    ],
)
def test_an_unreadable_manifest_is_bad_input(cup, pattern, replacement, cause):
    edit(cup / "manifest.json", pattern, replacement)
    with pytest.raises(FolderError, match=cause):
        Audit(cup)


def test_a_folder_that_is_no_results_folder_exits_2(invoke):
    done = invoke("tournament", "audit", ".")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "has no manifest.json" in done.stderr


@pytest.mark.parametrize("bytes_inside", [1, 2])
def test_a_character_at_the_edge_of_the_sample_is_read_whole(tmp_path, bytes_inside):
    heading = "player,reason\n"
    rows = [["ann", "late"]] * 7000
    start = heading + "ann,late\n" * len(rows) + "bob,"
    reason = "x" * (SAMPLE_BYTES - len(start) - bytes_inside) + "日本"
    (tmp_path / "results.csv").write_bytes(f"{start}{reason}\n".encode())
    found = read_csv(tmp_path / "results.csv", ["player", "reason"])
    assert list(found) == [*rows, ["bob", reason]]
