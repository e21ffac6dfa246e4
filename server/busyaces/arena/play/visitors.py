"""Who is connected to this node."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable
from time import monotonic

from busyaces.arena.play.live_game import LiveGame
from busyaces.game.errors import Refusal
from busyaces.protocol.addresses import IpAddress, range_of
from busyaces.protocol.reply_style import Format

_LOOKED_AT_ONCE = 2000

TurnOut = Callable[[Refusal], None]  # It answers the request in hand, if there is one, and closes.


class Visitor:
    """Who is on a connection, and how to reach them. `Session` adds what they can do."""

    __slots__ = (
        "active_at",
        "connected_at",
        "format",
        "ip",
        "is_admin",
        "live",
        "player",
        "send_events",
        "token_hash",
        "watching",
    )

    def __init__(self, ip: IpAddress | None, send_events: Callable[[str], None]) -> None:
        self.ip = ip
        self.send_events = send_events
        self.format = Format.TEXT
        self.connected_at = monotonic()
        self.active_at = self.connected_at  # When it last took up a request, or sent an event.
        self.player: str | None = None
        self.token_hash = b""
        self.is_admin = False
        self.live: LiveGame | None = None
        self.watching: tuple[str, ...] = ()


class Visitors:
    def __init__(self) -> None:
        self._present: dict[Visitor, tuple[int, TurnOut]] = {}
        self._arrivals = itertools.count(1)

    def add(self, visitor: Visitor, turn_out: TurnOut) -> None:
        self._present[visitor] = next(self._arrivals), turn_out

    def remove(self, visitor: Visitor) -> None:
        self._present.pop(visitor, None)

    async def matching(self, target: str | None) -> AsyncIterator[tuple[int, Visitor]]:
        """Those of an account, or of a range, or all. Each has a number, the oldest first.

        A connection is an account's if it has its login, or holds one of its games by the key.
        """
        addresses = range_of(target) if target else None
        everybody = list(self._present)
        for start in range(0, len(everybody), _LOOKED_AT_ONCE):
            for visitor in everybody[start : start + _LOOKED_AT_ONCE]:
                if addresses:
                    matches = visitor.ip is not None and visitor.ip in addresses
                else:
                    matches = target in (None, visitor.player, visitor.live and visitor.live.player)
                if matches and visitor in self._present:
                    number, _ = self._present[visitor]
                    yield number, visitor
            await asyncio.sleep(0)  # Players go first.

    async def turn_out(self, target: str, refusal: Refusal) -> None:
        """Close the target's connections, except an admin's."""
        async for _, visitor in self.matching(target):
            if not visitor.is_admin:
                _, turn_out = self._present[visitor]
                turn_out(refusal)
