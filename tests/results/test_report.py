import asyncio
import csv
import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest

from busyaces.game.journal import Journal, read_journals
from busyaces.game.status import Status
from busyaces_client.results.audit import Audit
from busyaces_client.results.best_games import BestGame
from busyaces_client.results.entrant_games import CountedGame
from busyaces_client.results.tables import save_csv
from tests.results.inboxes import judged, played
from tests.results.ruled import REASON, cup_on_a_server
from tests.results.test_audit import edit

pytest.importorskip("matplotlib")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync"""
ATTACK = "<script>alert(1)</script><img src=x>"

# The page forbids scripts, so another page frames it and looks inside.
INSPECTOR = """<iframe src="out/report.html" width=900 onload="
    const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
    document.title = [
        all('img').filter((image) => image.naturalWidth > 500).length, all('img').length,
        all('script').length, page.documentElement.scrollWidth <= 900,
        page.body.innerText.includes('alert(1)'),
        (this.width = 360, this.offsetWidth, page.documentElement.scrollWidth <= 360),
    ].join(' ')"></iframe>"""


def text_of(folder):
    from busyaces_client.results.report import page

    audit = Audit(folder)
    audit.run()
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page(audit))).split())


def test_a_browser_draws_the_plots_and_shows_a_bots_words_as_text(cli, invoke, tmp_path):
    (tmp_path / "bot.sh").write_text(f"read -r l; echo '{ATTACK}'; read -r l")
    bots = ("--bot", "greedy", "--bot", "rude=sh bot.sh")
    assert cli("tournament", "run", *bots, "--seeds", "1-3", "--out", "out").returncode == 0
    assert invoke("tournament", "report", "out").stdout == "out/report.html\n"
    page = (tmp_path / "out/report.html").read_text()
    assert re.search(r'>rude</td><td class="number">3</td><td class="number">[\d.]+ m?s<', page)
    assert "&lt;script&gt;alert(1)" in page
    assert set(re.findall(r'(?:src|srcset|href)="(#|\w*)', page)) == {"data", "#"}
    with open(tmp_path / "out/results.csv") as table:
        assert ATTACK in list(csv.DictReader(table))[-1]["reason"]
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    flags = [*QUIET.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    flags += ["--allow-file-access-from-files", "--dump-dom"]
    dom = subprocess.run(
        [CHROMIUM, *flags, (tmp_path / "inspector.html").as_uri()], capture_output=True, text=True
    )
    assert "<title>3 3 0 true true true</title>" in dom.stdout, dom.stderr


def test_the_report_gives_the_verdict_the_pairs_and_the_deals_that_differ(cup):
    text = text_of(cup)
    assert "This folder is consistent, but not verified , with 7 journals replayed" in text
    assert "Deals that only one of them won: 0 to 0" in text
    assert "The leaders, ada and bob, are not told apart. Try more deals." in text
    assert "The p-values are corrected for 6 pairs" in text
    assert "There is no clear difference after 3 deals" in text
    assert "The scores differ on 1 deal." in text
    assert "idle 0 0 0 0 0.0% (0.0% to 56.1%)" in text


def test_the_report_of_a_tampered_folder_says_so(cup):
    (cup / "journals/bob/1.aces").rename(cup / "<b>.aces")
    text = text_of(cup)
    assert "This folder fails its audit" in text
    assert "<b>.aces: results.csv has no row for it" in text


def test_the_report_is_not_written_through_a_link_in_the_folder(cup, invoke, tmp_path):
    (tmp_path / "mine").write_text("mine")
    for name in ("report.html", "report.html.part"):
        (cup / name).symlink_to(tmp_path / "mine")
    assert invoke("tournament", "report", cup).returncode == 0
    assert (tmp_path / "mine").read_text() == "mine"
    assert '<th class="number">Played</th>' in (cup / "report.html").read_text()


def test_rulings_are_listed_with_their_reasons_and_a_retry_is_marked(ruled):
    text = text_of(ruled)
    assert f"cy was removed from the standings. Reason: {REASON}" in text
    assert "At 2030-03-17 17:47:30 UTC, dee was let back in. No reason was given." in text
    assert "ada (retry)" in text
    assert "bob (retry)" not in text
    # A retry has other deals, so it cannot be compared deal by deal.
    assert re.findall(r"(\w+) against (\w+)", text) == [("bob", "dee")]


def test_each_round_has_its_standings_and_hashes(rounds):
    audit = Audit(rounds)
    audit.run()
    first, second, _ = ({s.player: s for s in one.scoreboard.standings} for one in audit.rounds)
    text = text_of(rounds)
    assert "3 of 4 rounds held. The standings add up all that have ended." in text
    assert "Player Round 1 Round 2 Round 3" in text
    places = [f"{s['ada'].rank} (cost {s['ada'].cost:,}" for s in (first, second)]
    assert f"ada {places[0]}) {places[1]}, retry) \N{EN DASH}" in text
    assert all(one.record in text for one in (audit, *audit.rounds))
    assert "Busy Aces: cup, round 2" in text_of(rounds / "round-2")


def test_a_report_can_be_made_while_the_rounds_run(tmp_path):
    async def hold():
        async with cup_on_a_server() as cup:
            await cup.create("kind=blind deals=1 rounds=3 every=100", "ada", "bob")
            await cup.play("ada", 1)
            await cup.rule("close", round=1)
            await cup.play("bob", 1)
            await cup.export(tmp_path / "cup")

    asyncio.run(hold())
    text = text_of(tmp_path / "cup")
    assert "This folder is consistent" in text
    assert "1 of 3 rounds ended so far" in text
    assert "Player Round 1 ada 1 (0 wins) bob \N{EN DASH}" in text


def test_a_judged_report_has_the_seeds_but_no_real_names(invoke, tmp_path):
    won = read_journals((Path(__file__).parents[2] / "examples/deal-1.aces").read_bytes())[0]
    greedy = [played(seed, "greedy") for seed in "234"]
    start = Journal({"seed": "1"}, [])
    folder = judged(invoke, tmp_path, {"Ann Oak": [won, *greedy], "Bo Wu": [start, *greedy]}, "1-5")
    text = text_of(folder)
    assert "Seed Wins Best Made by 1 1 326 moves ann-oak 2" in text
    assert "Seed 4 Seed 5 ann-oak 326" in text
    assert "bo-wu score 1 score 12 score 17 score 18 \N{EN DASH}" in text
    assert not re.search("Ann Oak|Bo Wu|inbox|Head to head", text)


def test_only_the_organiser_hears_who_made_the_same_moves(invoke, tmp_path):
    greedy = [played(seed, "greedy") for seed in "234"]
    own = [played(seed, "greedy", opening="ddddd") for seed in "234"]
    folder = judged(invoke, tmp_path, {"ann": own, "bo": own, "cy": greedy, "di": greedy}, "2-4")
    assert invoke("tournament", "report", folder).stderr.splitlines()[1:] == [
        "  cy, di made the same moves as the built-in bot greedy on 3 of 3 sampled deals.",
        "  bo made the same moves as ann on 3 of 3 deals played.",
    ]
    assert not [path for path in folder.rglob("*.*") if b"same moves" in path.read_bytes()]


def test_an_export_is_verified_only_by_the_published_hashes(ruled, invoke):
    def verdicts(*flags):
        done = invoke("tournament", "audit", ruled, "--json", *flags)
        found = json.loads(done.stdout)
        invoke("tournament", "report", ruled, *flags)
        said = {
            "audit passed" in text for text in (done.stderr, (ruled / "report.html").read_text())
        }
        return found["verdict"], found["verified"], said

    manifest = json.loads((ruled / "manifest.json").read_text())
    commitment, record = (f"--{name}={manifest[name]}" for name in ("commitment", "record"))
    assert verdicts() == ("consistent", False, {False})
    assert verdicts(commitment, record) == ("passed", True, {True})


def test_a_winner_struck_out_of_an_export_without_its_record_is_not_verified(cup, invoke):
    manifest = json.loads((cup / "manifest.json").read_text())
    manifest["record"], manifest["entrants"][0]["removed"] = None, True
    (cup / "manifest.json").write_text(json.dumps(manifest))
    forged = Audit(cup)
    forged.run()
    save_csv(cup / "standings.csv", forged.manifest.standings_columns, forged.scoreboard.standings)
    for flags in ([], [f"--{name}={manifest[name]}" for name in ("commitment", "digest")]):
        done = invoke("tournament", "audit", cup, *flags)
        assert (done.returncode, "passed" in done.stdout) == (0, False)
        assert "The folder is consistent, but not verified" in done.stdout


def test_the_advice_for_a_missing_extra_needs_no_checkout(invoke, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = invoke("tournament", "report", tmp_path)
    assert done.returncode == 2
    assert done.stderr.endswith(f'run {sys.executable} -m pip install "busyaces[report]"\n')


def test_a_longer_win_shows_how_much_longer():
    best = CountedGame(1, Status.WON, 104, 300)
    assert BestGame(1, "1", best, ["ada"], 2).compared(best._replace(moves=326)) == "326 (+26)"


def test_a_template_shows_markup_and_control_characters_as_text(ruled):
    edit(ruled / "manifest.json", '"name": "cup"', r'"name": "<i>\\u202e{{ 1 + 1 }}"')
    assert "Busy Aces: <i>\\u202e{{ 1 + 1 }}" in text_of(ruled)


def test_no_path_or_command_is_published(cli, tmp_path):
    (tmp_path / "bot.sh").write_text('read -r l; echo "sh bot.sh: /home/me/x"; read -r l')
    cli("tournament", "run", "--bot", "leaky=sh bot.sh", "--seeds", "1", "--out", "out")
    assert "(its command): (a path)" in text_of(tmp_path / "out")
    cause = '"cannot_start": "Ann Oak.rar is an archive", "command":'
    edit(tmp_path / "out/manifest.json", '"command":', cause)
    text = text_of(tmp_path / "out")
    assert "leaky could not start." in text
    assert "Ann Oak" not in text


def test_a_fault_does_not_say_where_the_folder_is(rounds):
    (rounds / "round-1/manifest.json").unlink()
    text = text_of(rounds)
    assert "round-1: missing or damaged: round-1 has no manifest.json" in text
    assert str(rounds.parent) not in text


def test_the_report_of_a_stopped_run_compares_twins_on_what_both_played(cli, invoke, tmp_path):
    twins = ("--bot", "a=greedy", "--bot", "b=greedy")
    cli("tournament", "run", *twins, "--seeds", "1-40", "--out", "out", "--jobs", "1")
    for deal in range(11, 41):
        (tmp_path / f"out/journals/b/{deal}.aces").unlink()
    assert invoke("tournament", "report", "out").returncode == 0
    page = " ".join((tmp_path / "out/report.html").read_text().split())
    assert "There is no clear difference after 10 deals." in page
    assert "The scores differ on 0 deals." in page
