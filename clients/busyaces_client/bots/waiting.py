"""Waiting for a tournament: for its opening, its tight deals and its next round."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import TypeVar

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.replies import OPENS_AT
from busyaces_client.sdk.internal import TooEarly

T = TypeVar("T")

# The organiser can open a round early at any moment, so a bot asks, and does not trust the times.
_MAX_PAUSE = 2.0


@dataclass
class Waiting:
    """Without `stay`, it waits for an opening only if that is within `patience` seconds."""

    name: str
    opens: datetime | None = None
    stay: bool = False
    patience: float = 0
    say: Callable[[str], None] = lambda text: None

    async def for_turn(self, request: Callable[[], Awaitable[T]]) -> T | None:
        """Repeat the request until the server takes it. None if no deal is left to wait for."""
        said = None
        for tries in count(1):
            try:
                return await request()
            except TooEarly as early:
                notice = self._until_opening(early) if early.is_opening else self._until_ready()
            except Refusal as refusal:
                if refusal.code != ErrorCode.DONE:
                    raise
                has_next_round = OPENS_AT in refusal.message
                done = f"{refusal.message[:1].upper()}{refusal.message[1:]}."
                if not self.stay:
                    if has_next_round:
                        self.say(f"{done} Run this again then, or add --stay to wait.")
                    break
                notice = f"{done} Waiting for {'it' if has_next_round else f'{self.name} to end'}."
            if notice != said:
                self.say(said := notice)
            await asyncio.sleep(min(0.1 * tries, _MAX_PAUSE))
        return None

    def _until_opening(self, early: TooEarly) -> str:
        if not self.stay and self.opens and self.opens.timestamp() > time.time() + self.patience:
            raise Refusal(ErrorCode.DENIED, f"{early.message}, or add --stay to wait")
        return f"Waiting, since {early.message.partition(': ')[0]}."

    def _until_ready(self) -> str:
        return f"{self.name} is still finding its deals: play starts when they are ready."
