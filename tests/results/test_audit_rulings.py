import csv
import json

import pytest

from busyaces_client.results.audit import NO_RECORD
from busyaces_client.results.folder import load_manifest
from busyaces_client.results.report import page
from tests.results.ruled import REASON, at, cup_on_a_server
from tests.results.test_audit import audited, cover_up, edit

RULINGS, MANIFEST = "rulings.csv", "manifest.json"


def faults(folder):
    return "\n".join(map(str, audited(folder).faults))


def test_an_export_with_every_kind_of_ruling_passes(ruled):
    audit = audited(ruled)
    assert (audit.faults, audit.record) == ([], load_manifest(ruled).record)
    assert [r.reason for r in audit.rulings if r.reason] == ["a typo", "-", "=ill", REASON]
    assert {s.player: s.retries or 0 for s in audit.scoreboard.standings} == {
        "ada": 1,
        "bob": 0,
        "dee": 0,
    }
    ada = ruled / "journals/ada"
    assert sorted(str(path.relative_to(ada)) for path in ada.rglob("*.aces")) == [
        "1.aces",
        "attempt-2/1.aces",
        "attempt-2/2.aces",
    ]
    assert (ruled / "standings.csv").read_text().startswith("rank,player,played,wins,score,moves\n")


def test_no_cell_of_the_rulings_is_a_formula(ruled):
    rows = list(csv.reader((ruled / RULINGS).read_text("utf-8-sig").splitlines()))
    assert rows[0] == ["number", "time", "action", "player", "round", "change", "reason"]
    assert [row[-1] for row in rows[1:] if row[-1]] == ["a typo", "'-", "'=ill", f"'{REASON}"]


def test_the_published_record_leaves_nothing_on_trust(ruled, invoke):
    manifest = load_manifest(ruled)
    said = invoke("tournament", "audit", ruled).stdout
    assert "On the manifest's word alone: cy was removed" in said
    assert f"cy was removed from the standings. Reason: {REASON}" in said
    assert NO_RECORD not in said
    assert "give what the organiser published: --commitment, --record." in said
    flags = ("--commitment", manifest.commitment, "--record", manifest.record)
    done = invoke("tournament", "audit", ruled, *flags, "--json")
    found = json.loads(done.stdout)
    assert (found["passed"], found["on_trust"], found["record"]) == (True, [], manifest.record)
    assert "not verified" not in done.stderr


@pytest.mark.parametrize(
    ("file", "pattern", "replacement"),
    [
        (RULINGS, "a typo", "a typo!"),
        (RULINGS, "''=copied", "'=copied"),
        (MANIFEST, '"entrants": \\[', '\\g<0>{"player": "eve", "attempt": 1, "removed": true},'),
        (MANIFEST, '"closed": "2030', '"closed": "2031'),
    ],
)
def test_the_record_shows_what_nothing_else_does(ruled, file, pattern, replacement):
    published = load_manifest(ruled).record
    edit(ruled / file, pattern, replacement)
    assert "manifest.json: its record is not that of" in faults(ruled)
    cover_up(ruled)
    audit = audited(ruled)
    assert audit.faults == []
    audit.compare_with_published(None, None, published)
    assert "the record is not the published" in audit.faults[0].message


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "cause"),
    [
        (RULINGS, ".*retry.*\n", "", "it gives ada 0 retries, and the manifest 1"),
        (RULINGS, ".*remove,dee.*\n", "", "ruling 3 stands where ruling 2 should"),
        (RULINGS, "attempt=2", "attempt=3", "ruling 3 does not fit the attempts of ada"),
        (RULINGS, f"{at(30)},retry", f"{at(80)},retry", "in attempt 2, but ruling 3 began"),
        (RULINGS, f"{at(30)},retry", f"{at(0)},retry", "in attempt 1, but ruling 3 began"),
        (RULINGS, f"{at(30)},retry", f"{at(900)},retry", "ruling 3 was made after the close"),
        (RULINGS, "extend,bob", "extend,ada", "no ruling gives bob longer than"),
        (RULINGS, f"closes={at(200)}", f"closes={at(120)}", f"bob longer than {at(120)}"),
        (RULINGS, "remove,dee", "remove,eve", "is about 'eve', who is not an entrant"),
        (RULINGS, "remove,dee", "remove,ada", "after ruling 2 had removed ada"),
        (
            RULINGS,
            "clock=900",
            "deals=2",
            "ruling 4 cannot have been made: play has started, so deals=",
        ),
        (RULINGS, "deals=2 ", "deals=2 clock=999 ", "so the clock can only grow"),
        (
            MANIFEST,
            '"clock": 900',
            '"clock": 600',
            "its rulings set clock to '900', but it is '600'",
        ),
        (MANIFEST, '"removed": true', '"removed": false', "does not follow ruling 7, about cy"),
        (MANIFEST, r',\s+"retries": 1', "", "ada is on attempt 2, and 1 is the most"),
        (MANIFEST, r'(false,\s+"closes": )"2030', r'\1"2031', "and the manifest has 2031"),
        ("journals/ada/attempt-2/2.aces", at(50), at(101), "no ruling gives ada longer than"),
        ("journals/ada/1.aces", at(10), at(9), "before the opening"),
        ("journals/ada/1.aces", "finished: .*\n", "", "does not say when it finished"),
    ],
)
def test_a_forgery_fails_even_with_a_record_to_match(ruled, file, pattern, replacement, cause):
    edit(ruled / file, pattern, replacement)
    cover_up(ruled)
    assert cause in faults(ruled)


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "cause"),
    [
        (RULINGS, "(?s).*", "", "rulings.csv: it is not a table"),
        (RULINGS, "retry", "pardon", "rulings.csv: row 3 is not a ruling"),
        (RULINGS, "clock=900", "__class__=1", "it changes '__class__', which is no setting"),
        (RULINGS, "clock=900", "clock=soon", "row 4 is not a ruling: 'soon' is not a number"),
        (RULINGS, "retry,ada", "retry,", "do not fit the action retry"),
        (RULINGS, "Z,", ",", "its time has no zone"),
        (MANIFEST, '"record": "\\w+"', '"record": null', "it has rounds or rulings, but no record"),
    ],
)
def test_rulings_that_cannot_be_used_are_a_fault(ruled, file, pattern, replacement, cause):
    edit(ruled / file, pattern, replacement)
    assert cause in faults(ruled)


async def test_settings_that_were_changed_back_and_forth_pass(tmp_path):
    async with cup_on_a_server() as cup:
        await cup.create("kind=open seeds=1", "ada")
        for change in ("deals=4 clock=0.5 rounds=2 every=50", "kind=open seeds=1"):
            await cup.ruled_by_an_earlier_release(change)
        await cup.rule("set", closes=at(70))
        await cup.rule("set", seeds=",".join(map(str, range(1, 400, 2))))
        await cup.rule("set", closes=at(500))
        await cup.rule("set", closes="-")
        await cup.client.login("ada", cup.tokens["ada"])
        await cup.client.submit("cup", "3", ["d"])
        await cup.rule("close")
        await cup.export(tmp_path)
    assert faults(tmp_path) == ""


def test_an_export_with_no_record_says_so(cup, invoke):
    edit(cup / "manifest.json", r'"record": "\w+"', '"record": null')
    (cup / RULINGS).unlink(missing_ok=True)
    done = invoke("tournament", "audit", cup)
    assert (done.returncode, NO_RECORD in done.stdout) == (0, True)
    assert NO_RECORD in page(audited(cup))
