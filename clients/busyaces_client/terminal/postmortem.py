"""Asks the solver where a game was lost, and the expert which moves were mistakes.

Each runs in a worker process, which keeps the screen responsive and can be stopped at once.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.rules import Game
from busyaces.game.verify import opening, replay
from busyaces.process_pool import ProcessPool

if TYPE_CHECKING:
    from busyaces.solver.analysis import Analysis

SOLVER_SECONDS = 20

Answer = TypeVar("Answer")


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
    return await _in_worker(partial(_answer, journal, SOLVER_SECONDS))


async def analysis_of(game: Game) -> "Analysis":
    from busyaces.solver.analysis import analyse

    return await _in_worker(partial(analyse, game))


async def _in_worker(work: Callable[[], Answer]) -> Answer:
    pool = ProcessPool(1)
    try:
        return await asyncio.wrap_future(pool.submit(work))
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
