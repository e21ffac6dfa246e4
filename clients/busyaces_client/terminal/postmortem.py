"""Asks the solver where a game was lost.

It runs in a worker process, which keeps the screen responsive and can be stopped at once.
"""

import asyncio
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.verify import opening, replay
from busyaces.process_pool import ProcessPool

SOLVER_SECONDS = 20


class SolverAnswer(NamedTuple):
    text: str
    back_to: int | None  # The last move after which a win is known, if the game went on from there.
    instead: str | None  # The move that wins from there, if the solver has named one.


async def where_lost(journal: Journal) -> SolverAnswer:
    """Cancelling this kills the solver."""
    if "seed" not in journal.headers:
        raise Refusal(
            ErrorCode.DENIED, "the solver needs the deal, which is secret until the close"
        )
    pool = ProcessPool(1)
    try:
        return await asyncio.wrap_future(pool.submit(_answer, journal, SOLVER_SECONDS))
    except Exception as error:  # Whatever befalls the solver, the game goes on.
        cause = str(error) or type(error).__name__
        raise Refusal(ErrorCode.UNAVAILABLE, f"the solver failed: {cause}") from None
    finally:
        pool.stop()


def _answer(journal: Journal, seconds: float) -> SolverAnswer:
    from busyaces.solver.postmortem import postmortem

    game = opening(journal)
    replay(game, journal.moves)
    found = postmortem(game, seconds)
    back_to = None if found.open_until == game.n else found.open_until
    return SolverAnswer(str(found), back_to, found.instead.text if found.instead else None)
