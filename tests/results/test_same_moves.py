from collections import Counter

import pytest

from busyaces import Game
from busyaces.game.journal import Journal
from busyaces_client.bots.local import built_in_bots
from busyaces_client.results import same_moves
from busyaces_client.results.audit import Audit
from busyaces_client.results.same_moves import same_as_bots, same_as_entrants
from tests.results.inboxes import judged, played

SEEDS = "234567"


@pytest.fixture
def audit_of(invoke, tmp_path):
    def audited(**entrants):
        audit = Audit(judged(invoke, tmp_path, entrants, "1-40"))
        audit.run()
        assert not audit.faults
        return audit

    return audited


def draws(seeds, count):
    return [Journal({"seed": str(seed)}, ["d"] * count) for seed in seeds]


def test_it_takes_three_deals_and_a_tenth_of_those_played(audit_of):
    own = [played(seed, "greedy", opening="ddddd") for seed in SEEDS]
    audit = audit_of(
        ada=own,
        three=own[:3],
        two=own[:2],
        tenth=own[3:] + draws(range(10, 37), 1),
        under=own[3:] + draws(range(10, 38), 1),
    )
    assert sorted(same_as_entrants(audit)) == [("tenth", "ada", 3, 30), ("three", "ada", 3, 3)]


def test_short_games_and_mere_draws_are_not_noted(audit_of):
    short = [played(seed, "greedy", most_moves=12) for seed in SEEDS] + draws(range(10, 16), 40)
    audit = audit_of(ada=short, bob=short)
    assert list(same_as_entrants(audit)) == []
    assert same_as_bots(audit, built_in_bots()) == ([], {})


def test_the_same_result_by_other_moves_is_not_noted(audit_of):
    def with_another_last_move(journal):
        game = Game(journal.headers["seed"])
        *start, last = journal.moves
        for move in start:
            game.play(move)
        for other in game.legal():
            (trial := game.copy()).play(other)
            if other != last and str(trial.score) == journal.headers["score"]:
                return Journal.of(trial)
        return None

    games = [played(seed, "greedy", 80) for seed in range(1, 20)]
    others = [other for game in games if (other := with_another_last_move(game))]
    assert len(others) >= 5
    assert list(same_as_entrants(audit_of(ada=games, bob=others))) == []


def test_each_built_in_bot_is_recognised(audit_of):
    audit = audit_of(
        ada=[played(seed, "greedy") for seed in SEEDS],
        bob=[played(seed, "random", 60) for seed in "234"],
        cy=[played(seed, "expert", 60) for seed in "234"],
        dee=[played(seed, "greedy", opening="ddddd") for seed in SEEDS],
    )
    matches, not_compared = same_as_bots(audit, built_in_bots())
    assert sorted(matches) == [
        ("ada", "greedy", 5, 5),
        ("bob", "random", 3, 3),
        ("cy", "expert", 3, 3),
    ]
    assert not not_compared


def test_a_bot_is_asked_no_more_than_is_needed(audit_of, monkeypatch):
    games = [played(seed, "greedy") for seed in SEEDS]
    audit = audit_of(ada=games, bob=games, cy=games)
    greedy, asked = built_in_bots()["greedy"], Counter()

    def follows(game):
        asked["follows", game.seed, game.n] += 1
        return greedy(game)

    def resigns(game):
        asked["resigns", game.seed, game.n] += 1

    assert len(same_as_bots(audit, {"follows": follows, "resigns": resigns})[0]) == 3
    assert set(asked.values()) == {1}
    assert [n for bot, _, n in asked if bot == "resigns"] == [0, 0, 0]
    monkeypatch.setattr(same_moves, "_MAX_BOT_MOVES", 10)
    assert same_as_bots(audit, {"greedy": greedy}) == ([], {"greedy": 3})
