"""A number of moves that no win can beat.

A win draws the whole stock and puts every card up. Besides, each waste card that cannot wait there
for its foundation must move to a column. The fewest of those is worked out for each suit alone, as
if columns had no rules and no limit.
"""

from busyaces.game.cards import DECK_SIZE, KING, rank_of, suit_of
from busyaces.game.view import View
from busyaces.solver.crowding import BIT
from busyaces.solver.suits import Suit
from busyaces.solver.tables import table_of
from busyaces.solver.time_budget import TimeBudget

_ONES = sum(BIT[1 : KING + 1])
_BELOW = [_ONES & bit - 1 for bit in BIT[: KING + 1]]
_MAX_STATES = 20_000


def unavoidable(view: View) -> int:
    return view.stock + DECK_SIZE - sum(map(rank_of, view.foundations))


def floor(view: View, stock: bytes, budget: TimeBudget) -> int:
    """For a position that can be won. `stock` is in draw order."""
    cards = view.waste + stock
    return unavoidable(view) + sum(
        _detours(part, [rank_of(card) for card in cards if suit_of(card) == index], budget)
        for index, part in enumerate(table_of(view))
    )


def _detours(part: Suit, ranks: list[int], budget: TimeBudget) -> int:
    """Each card, as it is drawn, either goes to a column or stays until it can go straight up."""
    seen = part.cards
    # By the waste, its tally, and the highest rank that had to go up: the fewest detours.
    fewest = {(b"", 0, part.high): 0}
    for rank in ranks:
        seen += BIT[rank]
        after: dict[tuple[bytes, int, int], int] = {}
        for (waste, held, high), detours in fewest.items():
            budget.check()
            choices = [(waste, held, detours + 1)]
            if _may_stay(waste, held, high, rank):
                choices.append((waste + bytes([rank]), held + BIT[rank], detours))
            for left, cards, cost in choices:
                for state in _lifted(left, cards, high, seen):
                    after[state] = min(cost, after.get(state, cost))
        fewest = after
        if len(fewest) > _MAX_STATES:
            return min(fewest.values())  # The rest can only add to it.
    return min(detours for (waste, _, _), detours in fewest.items() if not waste)


def _may_stay(waste: bytes, held: int, high: int, rank: int) -> bool:
    """A card above a lower one must be the first of its rank to go up."""
    if not held & 3 * _BELOW[rank]:
        return True
    if held & 2 * _BELOW[rank] or rank <= high:
        return False
    lowest = KING
    for card in waste:
        if lowest < card <= rank:
            return False  # That one must be first too, and leaves later.
        lowest = min(lowest, card)
    return True


def _lifted(waste: bytes, held: int, high: int, seen: int) -> list[tuple[bytes, int, int]]:
    """The places to stop while waste cards go straight up."""
    states = []
    while waste:
        rank, out = waste[-1], seen - held
        if ~out >> 1 & _BELOW[rank]:  # Only the higher foundation could take it, so it may wait.
            if rank <= high or ~(out | out >> 1) & _BELOW[rank]:
                break
            states.append((waste, held, high))
            high = rank
        waste, held = waste[:-1], held - BIT[rank]
    return [*states, (waste, held, high)]
