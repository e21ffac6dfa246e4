import csv
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from busyaces_client.results.audit import Audit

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
    ].join(' ')"></iframe>"""


def text_of(folder):
    from busyaces_client.results.report import page

    audit = Audit(folder)
    audit.run()
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page(audit))).split())


def test_a_browser_draws_the_plots_and_shows_a_bots_words_as_text(cli, tmp_path):
    (tmp_path / "bot.sh").write_text(f"read -r l; echo '{ATTACK}'; read -r l")
    bots = ("--bot", "greedy", "--bot", "rude=sh bot.sh")
    assert cli("tournament", "run", *bots, "--seeds", "1-3", "--out", "out").returncode == 0
    assert cli("tournament", "report", "out").stdout == "out/report.html\n"
    page = (tmp_path / "out/report.html").read_text()
    assert re.search(r'<td>rude</td><td class="number">3</td><td class="number">[\d.]+ m?s<', page)
    assert "&lt;script&gt;alert(1)" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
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
    assert "<title>3 3 0 true true</title>" in dom.stdout, dom.stderr


def test_the_report_gives_the_verdict_the_pairs_and_the_deals_that_differ(cup):
    text = text_of(cup)
    assert "The audit passed , with 7 journals replayed" in text
    assert "Deals that only one of them won: 0 to 0" in text
    assert "The leaders, ada and bob, are not told apart. Try tight deals (--tight)" in text
    assert "The p-values are corrected for 6 pairs" in text
    assert "There is no clear difference after 3 deals" in text
    assert "The scores differ on 3 deals" in text
    assert "idle 0 0 0.0% (0.0% to 56.1%)" in text


def test_the_report_of_a_tampered_folder_says_so(cup):
    (cup / "journals/bob/1.aces").rename(cup / "<b>.aces")
    text = text_of(cup)
    assert "This folder fails its audit" in text
    assert "<b>.aces: results.csv has no row for it" in text


def test_the_report_is_not_written_through_a_link_in_the_folder(cup, cli, tmp_path):
    (tmp_path / "mine").write_text("mine")
    for name in ("report.html", "report.html.part"):
        (cup / name).symlink_to(tmp_path / "mine")
    assert cli("tournament", "report", cup).returncode == 0
    assert (tmp_path / "mine").read_text() == "mine"
    assert '<th class="number">Played</th>' in (cup / "report.html").read_text()
