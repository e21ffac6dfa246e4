"""The time that the server takes to bring a player back to a game. No clock is charged for it."""

import contextlib
from collections.abc import Callable, Iterator

# Later takeovers are charged, or an entrant could stop the clock by sending `next` without end.
MAX_CREDITED_TAKEOVERS = 10
_LOGIN_COUNTS_FOR = 2.0  # A login is credited to a `next` or `resume` that follows this soon.


class ClockCredits:
    """All times are uptime. A connection is known by any object that stands for it."""

    def __init__(self, uptime: Callable[[], float]) -> None:
        self._uptime = uptime
        self._waiting_since: dict[object, float] = {}
        self._logins: dict[object, tuple[float, float]] = {}  # When each ended, and what it took.

    @contextlib.contextmanager
    def timing(self, connection: object, *, is_login: bool) -> Iterator[None]:
        began = self._uptime()
        ended, took = self._logins.pop(connection, (began, 0.0))
        follows_login = not is_login and began - ended <= _LOGIN_COUNTS_FOR
        self._waiting_since[connection] = began - took if follows_login else began
        try:
            yield
        finally:
            del self._waiting_since[connection]
            if is_login and self._uptime() > began:
                self._logins[connection] = (self._uptime(), self._uptime() - began)

    def waiting_since(self, connection: object) -> float:
        """Call inside `timing`."""
        return self._waiting_since[connection]

    def settled_until(self) -> float:
        """A clock that ran out before this can get no credit any more."""
        now = self._uptime()
        self._logins = {
            connection: (ended, took)
            for connection, (ended, took) in self._logins.items()
            if now - ended <= _LOGIN_COUNTS_FOR
        }
        owed = max((took for _, took in self._logins.values()), default=0.0)
        return min([now - owed, *self._waiting_since.values()])
