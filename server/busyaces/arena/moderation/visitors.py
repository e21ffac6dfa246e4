"""The connections of one node, as the operator's requests see them."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Protocol

from busyaces.game.errors import Refusal
from busyaces.protocol.addresses import range_of

if TYPE_CHECKING:
    from busyaces.arena.play.session import Session

_LOOKED_AT_ONCE = 2000


class Visitor(Protocol):
    active_at: float

    @property
    def session(self) -> "Session": ...

    def turn_out(self, refusal: Refusal) -> None:
        """Answer the request in hand, if there is one, and close."""


class Visitors:
    def __init__(self) -> None:
        self._numbers: dict[Visitor, int] = {}
        self._arrivals = itertools.count(1)

    def add(self, visitor: Visitor) -> None:
        self._numbers[visitor] = next(self._arrivals)

    def remove(self, visitor: Visitor) -> None:
        self._numbers.pop(visitor, None)

    async def matching(self, target: str | None) -> AsyncIterator[tuple[int, Visitor]]:
        """Those of an account, or of a range, or all. Each has a number, the oldest first."""
        addresses = range_of(target) if target else None
        everybody = list(self._numbers)
        for start in range(0, len(everybody), _LOOKED_AT_ONCE):
            for visitor in everybody[start : start + _LOOKED_AT_ONCE]:
                session = visitor.session
                if addresses:
                    matches = session.ip is not None and session.ip in addresses
                else:
                    matches = target in (None, session.player)
                if matches and (number := self._numbers.get(visitor)):
                    yield number, visitor
            await asyncio.sleep(0)  # Players go first.
