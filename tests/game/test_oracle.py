"""Deals and games recorded from PySolFC, where a copy lies beside the checkout."""

import json
from pathlib import Path

import pytest

from busyaces import Game, Journal, verify_journal
from busyaces.game.cards import NAMES
from busyaces.game.deals import deal

ORACLE = Path(__file__).parents[3] / "shared" / "oracle"
pytestmark = pytest.mark.skipif(not ORACLE.is_dir(), reason="no PySolFC recordings here")


def recorded(name):
    records = [json.loads(line) for line in (ORACLE / name).read_text().splitlines()]
    assert records
    return records


def test_deals():
    for record in recorded("deals.jsonl"):
        assert " ".join(NAMES[card] for card in deal(record["seed"])) == record["cards"]


def test_legal_moves_and_scores():
    for record in recorded("walks.jsonl"):
        game = Game(record["seed"], record["variant"])
        for legal, move, score in record["steps"]:
            assert ",".join(sorted(game.legal())) == legal
            game.play(move)
            assert game.score == score
        assert game.status == record["status"]


def test_games():
    for record in recorded("games.jsonl"):
        headers = {name: str(record[name]) for name in ("seed", "status", "score")}
        assert verify_journal(Journal(headers, record["moves"].split())).error is None
