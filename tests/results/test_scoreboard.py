"""What the scoreboard compares, and what it advises when the leaders are not told apart."""

import random

import pytest
from msgspec.structs import replace

from busyaces.tournament.choices import DealPool, Kind, Rank
from busyaces_client.results.folder import GameResult
from busyaces_client.results.manifest import HostedManifest, LocalEntrant, LocalManifest
from busyaces_client.results.scoreboard import Scoreboard


def manifest_of(players, deals, kind=Kind.LOCAL, **more):
    entrants = [LocalEntrant(player, 1, False) for player in players]
    source = LocalManifest if kind is Kind.LOCAL else HostedManifest
    return source(kind=kind, variant="classic", deals=deals, entrants=entrants, **more)


def games(player, deals, is_won):
    ends = {True: ("won", 104, 300), False: ("resigned", 20, 150)}
    return [
        GameResult(player, 1, deal, str(deal), *ends[is_won(deal)], None, None, "", "")
        for deal in deals
    ]


@pytest.mark.parametrize(
    ("kind", "pool", "players", "wins", "ending"),
    [
        (Kind.BLIND, "any", "ab", 95, "(--tight), which separate strong bots, or --rank moves."),
        (Kind.BLIND, "tight", "ab", 95, "Both win nearly every deal. Try --rank moves."),
        (Kind.BLIND, "any", "ab", 31, "are not told apart. Try more deals."),
        (Kind.LOCAL, "any", "ab", 31, "are not told apart. Try --until-clear with more seeds."),
        (Kind.LOCAL, "any", "abc", 31, "alone in a new --out, with --until-clear and more seeds."),
    ],
)
def test_the_advice_fits_what_was_played(tmp_path, kind, pool, players, wins, ending):
    manifest = manifest_of(players, 100, kind, pool=DealPool(pool))
    results = [g for p in players for g in games(p, range(1, 101), lambda deal: deal <= wins)]
    assert Scoreboard(manifest, results, tmp_path).advice().endswith(ending)


@pytest.mark.parametrize("kind", [Kind.LOCAL, Kind.BLIND])
def test_twins_are_compared_on_the_deals_that_both_have_finished(tmp_path, kind):
    results = games("a", range(1, 151), lambda deal: deal % 3 > 0)
    results += games("b", [*range(1, 40), 77], lambda deal: deal % 3 > 0)
    (pair,) = Scoreboard(manifest_of("abc", 150, kind), results, tmp_path).comparisons
    assert (pair.deals, pair.better, pair.only_first, pair.only_second) == (40, None, 0, 0)


@pytest.mark.parametrize("rank", list(Rank))
def test_an_unfinished_run_is_ranked_on_what_has_been_played(tmp_path, rank):
    results = games("a", range(1, 101), lambda deal: deal % 2 > 0)
    results += games("b", range(1, 11), lambda deal: True)
    scoreboard = Scoreboard(manifest_of("abc", 100, rank=rank), results, tmp_path)
    assert [(s.rank, s.player) for s in scoreboard.standings] == [(1, "b"), (2, "a"), (3, "c")]
    assert (scoreboard.win_rate("b").value, scoreboard.mean_cost("b")) == (1, 300)


@pytest.mark.parametrize(("lead", "is_clear"), [(8, False), (14, True)])
def test_a_grown_run_needs_more_evidence_than_a_fixed_one(tmp_path, lead, is_clear):
    results = games("a", range(1, 51), lambda deal: deal <= lead)
    results += games("b", range(1, 51), lambda deal: False)
    manifest = manifest_of("ab", 50)
    assert Scoreboard(manifest, results, tmp_path).comparisons[0].better == "a"
    (pair,) = Scoreboard(replace(manifest, grown=True), results, tmp_path).comparisons
    assert (pair.sequential, bool(pair.better)) == (True, is_clear)


def test_equal_bots_in_a_run_that_grows_ten_times_are_rarely_called_different(tmp_path):
    def is_called_different(wins, deals):
        a, b = ({deal for deal in won if deal <= deals} for won in wins)
        if (len(a) - len(b)) ** 2 < 3 * len(a ^ b):
            return False  # Under 1.8 standard errors, which is too little for any test at 5%.
        results = games("a", range(1, deals + 1), a.__contains__)
        results += games("b", range(1, deals + 1), b.__contains__)
        manifest = manifest_of("ab", deals, grown=deals > 40)
        return Scoreboard(manifest, results, tmp_path).comparisons[0].better is not None

    dice = random.Random(1)
    runs = [[{d for d in range(1, 401) if dice.random() < 0.31} for _ in "ab"] for _ in range(200)]
    looks = range(40, 401, 40)
    assert sum(any(is_called_different(wins, deals) for deals in looks) for wins in runs) <= 10
