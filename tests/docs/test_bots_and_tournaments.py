"""The commands and programs in the pages on bots and tournaments, run as they are written."""

import re
import shutil
from pathlib import Path

import pytest

import busyaces
import busyaces_client
from tests.bots.scripts import EXAMPLES, shell_bot

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


@pytest.fixture
def shell(shell, quick_node, tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "clients").symlink_to(EXAMPLES.parent)
    return shell


def test_writing_a_bot(shell, tmp_path):
    pytest.importorskip("gymnasium")
    bot, tuning, sdk, gym, policy = blocks("bots.md", "python")
    assert bot == (EXAMPLES / "gatherer.py").read_text()
    sources = {"mine": bot, "tuning": tuning, "sdk": sdk, "agent": gym, "trained": policy}
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    first, again, *rest = blocks("bots.md", "sh")
    said = shell(first.replace("1-50", "1-2"))  # Each loss is analysed, which is slow.
    assert "after 2 deals." in said
    assert re.search(r"loss a game\n +spent a column", said)
    edit = blocks("bots.md", "text")[0]
    (tmp_path / "mine.py").write_text(bot.replace("        return", f"{edit}        return"))
    assert "mine.1" in shell(again.replace("1-50", "1-2"))
    shell(again.splitlines()[0].replace("1-50", "1-10"))
    said += shell("".join(rest))
    assert "Played 2 games" in said
    assert said.count("forfeit") == 1  # That is the heading of a column.
    assert (tmp_path / "first-run/journals/mine/07.aces").exists()
    assert re.match(r"\d+ \['d', ", shell("python3 sdk.py $BUSYACES_CONNECT"))
    assert re.match(r"(won|lost) \d+", shell("python3 agent.py"))
    assert "All is well." in said
    assert "positions without a fault." in said
    assert re.fullmatch(r"0 \d+\n1 \d+\n", shell("python3 tuning.py"))
    trained = shell("busyaces bot trained='python3 trained.py' --practice --games 1 --json")
    assert int(re.search(r'"n": (\d+)', trained)[1]) >= 92


def test_the_sample_line_is_what_a_bot_reads(invoke, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn='echo "$l" >>seen'))
    invoke("tournament", "run", "--bot", "a=sh bot.sh", "--seeds", "1", "--out", "out")
    assert (tmp_path / "seen").read_text().splitlines(True)[1:2] == blocks("bots.md", "text")[1:2]


def test_the_promised_names_are_those_exported():
    promised = (DOCS / "bots.md").read_text().partition("## What is promised")[2]
    for package in (busyaces, busyaces_client):
        row = re.search(rf"^\| `{package.__name__}` \|(.*)", promised, re.M)[1]
        assert set(re.findall(r"`(\w+)`", re.sub(r"\(.*?\)", "", row))) == set(package.__all__)


@pytest.mark.skipif(not all(map(shutil.which, ("node", "sha256sum"))), reason="a tool is missing")
def test_running_a_tournament(shell, tmp_path):
    said = shell("".join(blocks("tournaments.md", "sh")))
    assert said.count("Played 3 games") == 3
    assert "The audit passed: 9 journals replayed." in said
    assert said.count(": kept: ") == 3
    digest = re.search(r"digest: (\w+)", (tmp_path / "closed.txt").read_text())[1]
    assert f"{digest}  -\n" in said
    assert (tmp_path / "cup/report.html").exists()


def test_rounds_and_rulings(shell, tmp_path):
    said = shell("".join(blocks("rounds.md", "sh")))
    assert "The audit passed: 6 journals replayed." in said
    assert "word alone" not in said
    (tmp_path / "record.py").write_text(*blocks("rounds.md", "python"))
    assert f"record: {shell('python3 record.py league')}" in (tmp_path / "latest.txt").read_text()


def test_stopping_a_local_run_early(shell):
    assert "of 5,000 deals, since the answer is clear" in shell(*blocks("local-runs.md", "sh"))
