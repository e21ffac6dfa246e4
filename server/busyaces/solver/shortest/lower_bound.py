"""A lower bound on the number of moves in any win.

A win draws the whole stock and puts every card up. It also makes a detour, which is a move to a
column, for each card that cannot wait in the waste until its foundation is ready. The fewest
detours are computed for each suit alone, as if columns had no rules and no limit.
"""

from busyaces.game.cards import DECK_SIZE, KING, rank_of, suit_of
from busyaces.game.view import View
from busyaces.solver.model.board import board_of
from busyaces.solver.model.card_sets import ONE_COPY
from busyaces.solver.model.suits import Suit
from busyaces.solver.time_budget import TimeBudget

_ALL_RANKS = sum(ONE_COPY[1 : KING + 1])
_LOWER_RANKS = [_ALL_RANKS & bit - 1 for bit in ONE_COPY[: KING + 1]]
_MAX_STATES = 20_000


def required_moves(view: View) -> int:
    """The draws and the moves to foundations that every win from here makes."""
    return view.stock + DECK_SIZE - sum(map(rank_of, view.foundations))


def lower_bound(view: View, stock: bytes, budget: TimeBudget) -> int:
    """The fewest moves that a win from this position could have. `stock` is in draw order."""
    cards = view.waste + stock
    return required_moves(view) + sum(
        _fewest_detours(suit, [rank_of(card) for card in cards if suit_of(card) == index], budget)
        for index, suit in enumerate(board_of(view))
    )


def _fewest_detours(suit: Suit, ranks: list[int], budget: TimeBudget) -> int:
    """The fewest detours for one suit, whose cards reach the waste in the order of `ranks`.

    Each card, as it is drawn, either goes to a column or stays until it can go straight up.
    """
    seen = suit.cards
    # The fewest detours to each state: the waste, its card set, and the highest rank that is up.
    fewest = {(b"", 0, suit.high): 0}
    for rank in ranks:
        seen += ONE_COPY[rank]
        after: dict[tuple[bytes, int, int], int] = {}
        for (waste, in_waste, high), detours in fewest.items():
            budget.check()
            choices = [(waste, in_waste, detours + 1)]
            if _may_stay(waste, in_waste, high, rank):
                choices.append((waste + bytes([rank]), in_waste + ONE_COPY[rank], detours))
            for left, cards, cost in choices:
                for state in _after_lifts(left, cards, high, seen):
                    after[state] = min(cost, after.get(state, cost))
        fewest = after
        if len(fewest) > _MAX_STATES:
            return min(fewest.values())  # The remaining cards can only add detours.
    return min(detours for (waste, _, _), detours in fewest.items() if not waste)


def _may_stay(waste: bytes, in_waste: int, high: int, rank: int) -> bool:
    """Whether a card can wait on this waste and still go straight up.

    A card that lies above a lower one must be the first of its rank to go up.
    """
    if not in_waste & 3 * _LOWER_RANKS[rank]:
        return True
    if in_waste & 2 * _LOWER_RANKS[rank] or rank <= high:
        return False
    lowest = KING
    for card in waste:
        if lowest < card <= rank:
            return False  # That card must also be the first of its rank, but leaves later.
        lowest = min(lowest, card)
    return True


def _after_lifts(waste: bytes, in_waste: int, high: int, seen: int) -> list[tuple[bytes, int, int]]:
    """Each state in which a player might stop while putting waste cards straight up."""
    states = []
    while waste:
        rank, out = waste[-1], seen - in_waste
        if (
            ~out >> 1 & _LOWER_RANKS[rank]
        ):  # Only the higher foundation could take it, so it may wait.
            if rank <= high or ~(out | out >> 1) & _LOWER_RANKS[rank]:
                break
            states.append((waste, in_waste, high))
            high = rank
        waste, in_waste = waste[:-1], in_waste - ONE_COPY[rank]
    return [*states, (waste, in_waste, high)]
