"""Limits on how often one address may do something, such as start a game."""

import math
from collections.abc import Callable

from busyaces.arena.counters import Counters
from busyaces.game.errors import ErrorCode, Refusal

_MINUTE = 60.0


class RateLimit:
    """A token bucket for each address, holding a minute's allowance. `None` is never limited."""

    def __init__(
        self, what: str, per_minute: int, counters: Counters, monotonic: Callable[[], float]
    ) -> None:
        self._what = what
        self._per_minute = per_minute
        self._cost = _MINUTE / per_minute
        self._counters = counters
        self._monotonic = monotonic
        self._full_at: dict[str, float] = {}

    def spend(self, address: str | None) -> None:
        if address is None:
            return
        now = self._monotonic()
        full_at = max(now, self._full_at.get(address, now)) + self._cost
        if (wait := full_at - now - _MINUTE) > 1e-6:
            self._counters.limited[self._what.replace(" ", "_")] += 1
            raise Refusal(
                ErrorCode.LIMIT,
                f"too many {self._what} from your address ({self._per_minute:,} a minute is the "
                f"most): try again in {math.ceil(wait)} s",
            )
        self._full_at[address] = full_at

    def refund(self, address: str | None) -> None:
        if address in self._full_at:
            self._full_at[address] -= self._cost

    def forget_idle(self) -> None:
        now = self._monotonic()
        self._full_at = {address: at for address, at in self._full_at.items() if at > now}
