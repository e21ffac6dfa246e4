"""Finding a tournament's tight deals again, from its published secret."""

from functools import lru_cache

from busyaces.tournament.choices import Dealing
from busyaces.tournament.commitments import is_shared, tight_candidates
from busyaces.tournament.settings import MAX_TIGHT_DEALS


def tight_seed(secret: str, variant: str, player: str, attempt: int, deal: int) -> str:
    """The search is repeated in full, which also shows that no tight candidate was passed over."""
    whose = "" if is_shared(Dealing.SHARED, attempt) else player
    return _first_tight(secret, variant, whose, attempt, deal)


@lru_cache(maxsize=2 * MAX_TIGHT_DEALS)
def _first_tight(secret: str, variant: str, player: str, attempt: int, deal: int) -> str:
    from busyaces.solver.tight import is_tight

    candidates = tight_candidates(secret, Dealing.SHARED, player, attempt, deal)
    return next(seed for seed in candidates if is_tight(seed, variant))
