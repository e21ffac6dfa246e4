"""Waiting for a tournament: for its opening, its tight deals and its next round."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception, wait_incrementing

from busyaces.game.errors import Awaited, ErrorCode, Refusal
from busyaces.game.seeds import parse_seeds
from busyaces.protocol.replies import TournamentLine
from busyaces.values import format_time, parse_time

T = TypeVar("T")

# The organiser can open a round early at any moment, so a bot asks, and does not trust the times.
_MAX_PAUSE = 2.0


@dataclass
class Waiting:
    """Without `stay`, it waits for an opening only if that is within `patience` seconds."""

    name: str
    stay: bool = False
    patience: float = 0
    say: Callable[[str], None] = lambda text: None
    _said: str | None = field(default=None, init=False)

    async def for_turn(self, request: Callable[[], Awaitable[T]]) -> T | None:
        """Repeat the request until the server takes it. None if no deal is left to wait for."""
        self._said = None
        try:
            async for attempt in AsyncRetrying(
                retry=retry_if_exception(self._decide_to_wait),
                wait=wait_incrementing(0.1, 0.1, _MAX_PAUSE),
            ):
                with attempt:
                    return await request()
        except Refusal as refusal:
            if refusal.code != ErrorCode.DONE:
                if refusal.awaits == Awaited.OPENING:
                    raise Refusal(ErrorCode.DENIED, f"{refusal}, or add --stay to wait") from None
                raise
            if refusal.awaits:
                self.say(f"{_sentence(refusal)} Run this again then, or add --stay to wait.")
        return None

    def _decide_to_wait(self, error: BaseException) -> bool:
        """The user is told why, once for each reason."""
        notice = self._why_wait(error) if isinstance(error, Refusal) else None
        if notice and notice != self._said:
            self.say(notice)
        self._said = notice
        return notice is not None

    def _why_wait(self, refusal: Refusal) -> str | None:
        if refusal.code == ErrorCode.DONE:
            what = "it" if refusal.awaits else f"{self.name} to end"
            return f"{_sentence(refusal)} Waiting for {what}." if self.stay else None
        if refusal.awaits == Awaited.DEALS:
            return f"{self.name} is still finding its deals: play starts when they are ready."
        if refusal.opens and (
            self.stay or parse_time(refusal.opens).timestamp() <= time.time() + self.patience
        ):
            return f"Waiting, since {self.name} opens at {refusal.opens}."
        return None


def published_seeds(shown: TournamentLine) -> list[str]:
    """An open tournament's seeds. Until it shows them, this refuses as `submit` would."""
    if shown.seeds:
        return parse_seeds(",".join(shown.seeds))
    if opens := format_time(shown.opens):
        message = f"{shown.name} opens at {opens}: try again then"
        raise Refusal(ErrorCode.UNAVAILABLE, message, awaits=Awaited.OPENING, opens=opens)
    message = f"{shown.name} is being prepared: try again shortly"
    raise Refusal(ErrorCode.UNAVAILABLE, message, awaits=Awaited.DEALS)


def _sentence(refusal: Refusal) -> str:
    return f"{refusal.message[:1].upper()}{refusal.message[1:]}."
