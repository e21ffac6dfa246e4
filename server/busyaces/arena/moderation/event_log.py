"""Logging what clients do, with their addresses, and no faster than a disk or a reader can take.

The address comes first in each line, so that nothing a client sends can pass for it.
"""

import logging
from collections import Counter
from enum import Enum

from busyaces.protocol.addresses import IpAddress
from busyaces.text import printable

log = logging.getLogger("busyaces")

MAX_LINES = 600  # Of one event, between two calls of `start_afresh`.
MAX_LINES_OF_AN_ADDRESS = 10
_MAX_DETAIL = 500


class Event(Enum):
    """Each value is the text that follows the address. deploy/fail2ban/ depends on one of them."""

    ADMIN = "admin"
    LOGIN_FAILED = "failed login"
    LIMIT = "limit reached"
    BANNED = "turned away"


class EventLog:
    def __init__(self) -> None:
        self._lines: Counter[tuple[Event, object]] = Counter()
        self._left_out: Counter[Event] = Counter()

    def write(self, event: Event, ip: IpAddress | None, detail: str) -> None:
        if self._has_room(event, ip):
            self._log(logging.WARNING, event, ip, detail)

    def admin(self, ip: IpAddress | None, verb: str, detail: str) -> None:
        """Each verb has its own allowance, so that a long roster hides no other action."""
        key = (Event.ADMIN, verb)
        if self._lines[key] < MAX_LINES:
            self._lines[key] += 1
            self._log(logging.INFO, Event.ADMIN, ip, f"{verb} {detail}".strip())
        else:
            self._left_out[Event.ADMIN] += 1

    def start_afresh(self) -> None:
        """Call about once a minute."""
        for event, count in self._left_out.items():
            log.warning("%s more lines of the kind '%s' were left out", f"{count:,}", event.value)
        self._lines.clear()
        self._left_out.clear()

    def _has_room(self, event: Event, ip: IpAddress | None) -> bool:
        lines = self._lines
        if lines[event, event] >= MAX_LINES or lines[event, ip] >= MAX_LINES_OF_AN_ADDRESS:
            self._left_out[event] += 1
            return False
        lines.update([(event, event), (event, ip)])
        return True

    def _log(self, level: int, event: Event, ip: IpAddress | None, detail: str) -> None:
        address = str(ip or "unknown")
        extra = {"event": event.name.lower(), "address": address}
        detail = printable(detail[:_MAX_DETAIL])
        log.log(level, "%s %s: %s", address, event.value, detail, extra=extra)
