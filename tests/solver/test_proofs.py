"""Every rule that a proof or a bound rests on, against searches that have no such rules."""

import random
from collections import Counter
from contextlib import suppress
from functools import cache

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.solver.crowding import ALL_CARDS, columns_to_lift, tally
from busyaces.solver.floor import floor, unavoidable
from busyaces.solver.loose import LooseGame
from busyaces.solver.solve import solve
from busyaces.solver.strict import StrictGame
from busyaces.solver.tables import settled, table_of
from busyaces.solver.time_budget import TimeBudget
from tests.solver.endgames import TooLarge, decided, fewest_to_columns, last_cards

VARIANTS = pytest.mark.parametrize("variant", ["classic", "soft"])


def plain_columns(ranks, lifted):
    """Try every pair of foundations, and lay the other cards out from the top rank down."""
    options = []
    for high in range(14):
        for low in range(high + 1):
            left = Counter(ranks)
            left.subtract([*range(1, high + 1), *range(1, low + 1)])
            if min(left.values(), default=0) < 0:
                break
            tops = []
            for rank in sorted(left.elements(), reverse=True):
                if rank + 1 in tops:
                    tops.remove(rank + 1)
                tops.append(rank)
            has_place = lifted is None or lifted + 1 in tops or lifted - 1 in (high, low)
            options.append(len(tops) + (not has_place))
    return min(options)


def test_columns_to_lift_is_the_fewest_of_any_layout():
    rng = random.Random(1)
    for _ in range(300):
        card, *out = rng.sample(2 * list(CARDS.values()), rng.randint(1, 104))
        assert columns_to_lift(tally(out), card) == sum(
            plain_columns(
                [c % 16 for c in out if c // 16 == s], card % 16 if card // 16 == s else None
            )
            for s in range(4)
        )


def wins_unpruned(stock, waste):
    @cache
    def wins(drawn, waste):
        out = ALL_CARDS - tally(stock[drawn:] + waste)
        if waste and columns_to_lift(out, waste[-1]) <= 12 and wins(drawn, waste[:-1]):
            return True
        return wins(drawn + 1, waste + stock[drawn : drawn + 1]) if stock[drawn:] else not waste

    return wins(0, waste)


def test_deadlines_and_forced_lifts_change_no_answer_of_the_loose_game():
    rng = random.Random(2)
    answers = Counter()
    for _ in range(500):
        cards = bytes(rng.sample(2 * list(CARDS.values()), rng.randint(24, 36)))
        stock, waste = cards[:12], cards[12:]
        won = LooseGame(stock, TimeBudget(60)).can_win(0, waste)
        assert won == wins_unpruned(stock, waste)
        answers[won] += 1
    assert min(answers[True], answers[False]) > 50


@pytest.mark.parametrize("seed", [4, 94, 104])
def test_the_loose_game_rules_out_no_position_of_a_real_win(seed):
    game = Game(seed)
    loose = LooseGame(bytes(game.stock[::-1]), TimeBudget(100))
    moves = solve(game, 100).moves
    assert moves
    for move in moves:
        assert loose.can_win(92 - len(game.stock), game.view().waste)
        game.advance([move])


def strict_game(view, stock):
    budget = TimeBudget(60)
    strict = StrictGame((settled(table_of(view)), view.waste), LooseGame(stock, budget), budget)
    while not (strict.line or strict.is_lost or strict.is_spent):
        strict.attempt()
    return strict


@VARIANTS
def test_verdicts_agree_with_plain_search(variant):
    kinds = Counter()
    for view, stock, won in decided(variant):
        loosely = LooseGame(stock, TimeBudget(60)).can_win(0, view.waste)
        strict = strict_game(view, stock)
        assert loosely or not won
        assert (bool(strict.line), strict.is_lost) == (won, not won)
        kinds[won, loosely] += 1
    assert min(kinds[True, True], kinds[False, False]) >= 10
    assert variant == "soft" or kinds[False, True] >= 5  # Only the strict game proves these.


@VARIANTS
def test_no_win_is_shorter_than_the_floor(variant):
    exact = 0
    for seed in range(40):
        view, stock = last_cards(seed, variant)
        with suppress(TooLarge):
            fewest = unavoidable(view) + fewest_to_columns(view, stock, 2000)
            least = floor(view, stock, TimeBudget(60))
            assert unavoidable(view) <= least <= fewest
            exact += unavoidable(view) < least == fewest
    assert exact >= 10
