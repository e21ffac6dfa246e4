import csv
import shutil

import pytest

from busyaces import Refusal
from busyaces_client.results.folder import FolderError, load_manifest
from tests.results.ruled import at, cup_on_a_server
from tests.results.test_audit import audited, edit
from tests.results.test_audit_rulings import MANIFEST, RULINGS, faults


@pytest.fixture
async def live():
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=1 rounds=3 every=100", "ada", "bob")
        await cup.play("ada", 1)
        yield cup


def played(folder):
    rows = csv.DictReader((folder / "standings.csv").read_text().splitlines())
    return {row["player"]: int(row["played"]) for row in rows}


def test_the_whole_passes_and_so_does_each_round_alone(rounds):
    audit, manifest = audited(rounds), load_manifest(rounds)
    audit.compare_with_published(manifest.commitment, manifest.digest, manifest.record)
    assert (audit.faults, audit.journal_count, list(audit.unverified_claims())) == ([], 11, [])
    assert [one.manifest.round for one in audit.rounds] == [1, 2, 3]
    assert [faults(one.folder) for one in audit.rounds] == [""] * 3
    assert played(rounds) == {"ada": 4, "bob": 4}
    board = audit.scoreboard
    assert (board.manifest.deals, board.games["ada"].totals.retries) == (6, 1)
    assert [game.deal for game in board.games["bob"]] == [1, 3, 4, 5]
    assert audit.seed_of("bob", 1, 5) in (rounds / "round-3/journals/bob/1.aces").read_text()


def test_a_rounds_digest_is_not_taken_for_the_whole(rounds):
    audit = audited(rounds)
    audit.compare_with_published(None, audit.rounds[1].digest)
    assert f"is for {rounds / 'round-2'}: audit that folder" in audit.faults[0].message


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "cause"),
    [
        (
            "round-2/journals/bob/1.aces",
            r"score: \d+",
            "score: 99",
            "round-2/journals/bob/1.aces: ",
        ),
        ("round-2/journals/bob/1.aces", "round: 2", "round: 1", "not a game of the round"),
        ("standings.csv", "bob,4", "bob,5", "standings.csv: the row of 'bob' is wrong"),
        (MANIFEST, r'(?s)"ended": \[.*?\]', '"ended": [1, 3]', "its digest is not that of the"),
        (MANIFEST, r'(?s)"ended": \[.*?\]', '"ended": [1, 3, 2]', "out of order"),
        (MANIFEST, r'(?s)"ended": \[.*?\]', '"ended": [1, 2]', "its digest is not that of the"),
        (MANIFEST, r'("commitments": \[\s+")', r"\g<1>0", "not that of its rounds' commitments"),
        (MANIFEST, '"count": "all"', '"count": "last"', "round 1 has count=all, unlike"),
        (MANIFEST, '"every": 100', '"every": 101', "its deadline does not follow"),
        (MANIFEST, '"every": 100', '"every": 1e300, "x": 1', "its deadline does not follow"),
        (MANIFEST, '"deals": 6', '"deals": 5', "its number of deals does not follow"),
        (MANIFEST, '"digest": "', '"digest": "0', "its digest is not that of the journals"),
        (MANIFEST, '"removed": true', '"removed": false', "disagree on whether cy is an entrant"),
        (RULINGS, "copied", "cheated", "round-1/rulings.csv: these are not the tournament's"),
        ("round-3/" + MANIFEST, at(220), at(210), "the times of round 3 do not follow"),
        ("round-2/" + MANIFEST, at(220), at(235), "round-2/rulings.csv: its rulings set closes"),
        ("round-1/" + MANIFEST, '"removed": false', '"removed": true', "no ruling removes ada"),
        ("round-1/" + MANIFEST, '"round": 1', '"round": 2', "it is not that of round 1"),
    ],
)
def test_a_forgery_is_named(rounds, file, pattern, replacement, cause):
    edit(rounds / file, pattern, replacement)
    assert cause in faults(rounds)


def test_a_missing_round_and_a_stray_journal_are_named(rounds):
    shutil.move(rounds / "round-3", rounds / "round-4")
    assert "round-3: missing or damaged" in faults(rounds)
    assert "round-4/journals/bob/1.aces: it is in the folder of no round" in faults(rounds)


async def test_one_folder_follows_the_tournament(live, tmp_path):
    with pytest.raises(Refusal, match="once a round has ended"):
        await live.export(tmp_path)
    live.seconds = 100
    await live.play("ada", 1)
    assert (await live.export(tmp_path), faults(tmp_path)) == (1, "")
    assert [path.name for path in tmp_path.glob("round-*")] == ["round-1"]
    assert load_manifest(tmp_path).digest is None
    live.seconds = 200
    await live.rule("remove", "bob")
    assert (await live.export(tmp_path), faults(tmp_path)) == (2, "")
    assert (played(tmp_path), played(tmp_path / "round-1")) == ({"ada": 2}, {"ada": 1})
    with pytest.raises(FolderError, match="leave out --round"):
        await live.export(tmp_path, round=1)
    await live.rule("delete")
    await live.create("kind=blind deals=1 rounds=3 every=100")
    await live.rule("close", force="yes")
    with pytest.raises(FolderError, match="holds another tournament"):
        await live.export(tmp_path)


async def test_a_later_round_is_exported_during_an_extension_of_an_earlier_one(live, tmp_path):
    await live.rule("extend", "bob", closes=at(250))
    live.seconds = 100
    await live.play("ada", 1)
    live.seconds = 200
    assert (await live.export(tmp_path), faults(tmp_path)) == (1, "")
    assert [path.name for path in tmp_path.glob("round-*")] == ["round-2"]
    with pytest.raises(Refusal, match="round 1 of cup is still running"):
        await live.export(tmp_path / "first", round=1)


@pytest.mark.parametrize("request_number", range(4))
async def test_what_happens_during_an_export_is_all_in_it_or_not_at_all(
    live, tmp_path, monkeypatch, request_number
):
    live.seconds = 100
    await live.play("ada", 1)
    read, requests = live.client._read, []

    async def interrupted(*arguments, **fields):
        if len(requests) == (1, 2, 4, 8)[request_number]:
            live.seconds = 200
            await live.rule("remove", "bob")
        requests.append(arguments)
        return await read(*arguments, **fields)

    monkeypatch.setattr(live.client, "_read", interrupted)
    await live.export(tmp_path)
    assert (live.seconds, faults(tmp_path)) == (200, "")
    assert played(tmp_path) == ({"ada": 2} if request_number < 3 else {"ada": 1, "bob": 0})


@pytest.mark.parametrize(("opens", "expected"), [(0, {"ada": 1}), (500, {})])
async def test_only_the_last_round_counts_or_none_was_held(tmp_path, opens, expected):
    async with cup_on_a_server() as cup:
        await cup.create(
            f"kind=blind deals=1 rounds=3 every=50 count=last opens={at(opens)}", "ada"
        )
        await cup.play("ada", int(not opens))
        cup.seconds = 60
        await cup.rule("close", force="yes")
        await cup.export(tmp_path)
    assert (faults(tmp_path), played(tmp_path)) == ("", expected)


async def test_an_entrant_removed_by_the_first_release_needs_no_ruling_in_later_rounds(tmp_path):
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=1 rounds=2 every=100", "ada", "cy")
        unruled_removal = "UPDATE entrants SET removed = 1 WHERE player = 'cy'"
        await cup.database.write(lambda tx: tx.rows(unruled_removal))
        await cup.ruled_by_an_earlier_release("rounds=2 every=100")
        await cup.play("ada", 1)
        cup.seconds = 200
        await cup.export(tmp_path)
    assert (faults(tmp_path), played(tmp_path)) == ("", {"ada": 1})


async def test_rounds_that_were_not_held_leave_gaps_that_only_the_record_vouches_for(tmp_path):
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=1 rounds=3 every=100", "ada")
        cup.seconds = 50
        await cup.rule("close", round=1)
        await cup.play("ada", 1)
        cup.seconds = 200
        await cup.export(tmp_path)
        assert list(audited(tmp_path).unverified_claims()) == ["there are no results in round 1"]
        cup.seconds = 300
        await cup.export(tmp_path)
        with pytest.raises(Refusal, match="round 3 of cup was not held"):
            await cup.export(tmp_path / "third", round=3)
    assert (faults(tmp_path), played(tmp_path)) == ("", {"ada": 1})
    assert list(audited(tmp_path).unverified_claims()) == ["no game was dealt in round 1, 3"]


async def test_a_round_that_got_more_time_after_the_next_had_opened_passes(live, tmp_path):
    await live.rule("extend", "bob", closes=at(130))
    live.seconds = 110
    await live.play("ada", 1)
    await live.rule("set", closes=at(150), round=1)
    live.seconds = 140
    await live.play("bob", 1)
    live.seconds = 300
    await live.export(tmp_path)
    assert (faults(tmp_path), played(tmp_path)) == ("", {"ada": 2, "bob": 1})


async def test_a_removal_that_ends_the_last_extension_leaves_an_export_that_passes(live, tmp_path):
    await live.rule("extend", "bob", closes=at(900))
    live.seconds = 400
    await live.play("bob", 1)
    await live.rule("retry", "bob")
    live.seconds = 500
    await live.rule("remove", "bob")
    await live.export(tmp_path)
    assert (faults(tmp_path), played(tmp_path)) == ("", {"ada": 1})
