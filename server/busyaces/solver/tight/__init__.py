"""Tight deals: those that can be won, although the loose game cannot be won with 11 columns.

THIS PACKAGE IS FROZEN. A tournament's seeds are the first candidates that `is_tight` accepts, and
an audit finds them again years later, so no answer may ever change. The answers depend on the
limits below, on what counts as work, and on the order in which the searches try things. That is why
the package has its own small copy of the game's model, and shares no code, weights or caches with
the rest of the solver, which is free to improve. A better test needs a new name.
"""

from busyaces.game.deals import deal
from busyaces.game.seeds import parse_seed, parse_variant
from busyaces.solver.tight.loose import FrozenLooseGame
from busyaces.solver.tight.win import find_win
from busyaces.solver.tight.work import OutOfWork, WorkLimit

# A unit takes a microsecond or two. Each entry that a search stores costs one, which bounds memory.
PROOF_WORK = 300_000
WIN_WORK = 3_000_000


def is_tight(seed: str, variant: str) -> bool:
    """Whether the deal is proved tight within a fixed amount of work. Undecided is False."""
    cards, soft = deal(parse_seed(seed)), parse_variant(variant) == "soft"
    try:
        if FrozenLooseGame(cards[12:], 11, WorkLimit(PROOF_WORK)).can_win(0, b""):
            return False
        return find_win(cards, soft, WorkLimit(WIN_WORK)) is not None
    except OutOfWork:
        return False
