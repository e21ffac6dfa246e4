"""Hints and the search for tight deals, each in a process of its own, so they hold up no move."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeVar

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.view import View
from busyaces.process_pool import ProcessPool

T = TypeVar("T")

log = logging.getLogger("busyaces")

MAX_WAITING = 64
_HINT_SECONDS = 20.0


class SolverProcess:
    """It is started at the first question, and again after one that failed."""

    def __init__(self) -> None:
        self._pool = ProcessPool(1)
        self._turn = asyncio.Lock()

    async def close(self) -> None:
        pool, self._pool = self._pool, ProcessPool(1)
        await asyncio.to_thread(pool.stop)

    async def _ask(self, question: Callable[[], T], seconds: float | None) -> T:
        async with self._turn:
            try:
                async with asyncio.timeout(seconds):
                    return await asyncio.wrap_future(self._pool.submit(_answer, question))
            except Exception as error:
                log.exception("the solver failed: %r", error)
                await self.close()
                raise Refusal(ErrorCode.UNAVAILABLE, "the solver failed: try again") from None


class HintProcess(SolverProcess):
    def __init__(self) -> None:
        super().__init__()
        self._waiting = 0

    async def advise(self, view: View) -> tuple[str, str]:
        if self._waiting >= MAX_WAITING:
            raise Refusal(
                ErrorCode.LIMIT, "too many players are waiting for a hint: try again shortly"
            )
        self._waiting += 1
        try:
            return await self._ask(partial(_hint, view), _HINT_SECONDS)
        finally:
            self._waiting -= 1


class TightProcess(SolverProcess):
    async def first_tight(self, seeds: Sequence[str], variant: str) -> str | None:
        # The search counts its own work. A limit on time would only punish a busy machine.
        return await self._ask(partial(_first_tight, seeds, variant), None)


def _answer(question: Callable[[], T]) -> T:
    _give_way_to_the_server()
    return question()


@cache
def _give_way_to_the_server() -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # One sent by name is meant for the server.
    os.nice(10)


def _hint(view: View) -> tuple[str, str]:
    from busyaces.solver.expert.advisor import advise

    advice = advise(view)
    return advice.move.text, advice.reason


def _first_tight(seeds: Sequence[str], variant: str) -> str | None:
    from busyaces.solver.tight import is_tight

    return next((seed for seed in seeds if is_tight(seed, variant)), None)
