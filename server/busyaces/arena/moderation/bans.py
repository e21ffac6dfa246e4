"""The bans in force. Each node keeps a copy, and asks the store what has changed.

Every change closes its target's connections. So a kick, which is stored as a change that bans
nobody, reaches every node in the same way as a ban.
"""

import asyncio
from collections.abc import Callable

from busyaces.arena.moderation.event_log import Event, EventLog
from busyaces.arena.play.visitors import Visitors
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.addresses import IpAddress, range_of
from busyaces.store.bans import BanQueries
from busyaces.store.records import Ban
from busyaces.values import format_time, time_at

_READ_AT_ONCE = 500
_KEEP_ENDED_SECONDS = 24 * 3600  # A node that was cut off from the store can still catch up.
_KICKED = "the operator has closed this connection"

# An account's name, or an IP version, a prefix's length and its bits.
_Key = str | tuple[int, int, int]


class Bans:
    def __init__(
        self, store: BanQueries, visitors: Visitors, events: EventLog, now: Callable[[], float]
    ) -> None:
        self._store = store
        self._visitors = visitors
        self._events = events
        self._now = now
        self._bans: dict[_Key, Ban] = {}
        self._prefix_lengths: dict[int, set[int]] = {4: set(), 6: set()}  # By IP version.
        self._number = 0
        self._refreshing = asyncio.Lock()

    def in_force(self) -> list[Ban]:
        now = self._now()
        return [ban for ban in self._bans.values() if ban.holds(now)]

    def refusal_for_address(self, ip: IpAddress | None) -> Refusal | None:
        keys = [_key_of(ip, length) for length in self._prefix_lengths[ip.version]] if ip else []
        return self._refusal(keys, ip)

    def refusal_for_account(self, name: str, ip: IpAddress | None) -> Refusal | None:
        return self._refusal([name], ip)

    async def refresh(self) -> None:
        async with self._refreshing:
            while changed := await self._store.changed(self._number, _READ_AT_ONCE):
                for ban in changed:
                    self._number = ban.number
                    if self._keep(ban):
                        await self._turn_out(ban)

    async def forget_ended(self) -> None:
        now = self._now()
        self._bans = {key: ban for key, ban in self._bans.items() if ban.holds(now)}
        await self._store.forget_ended(now - _KEEP_ENDED_SECONDS)

    def _keep(self, ban: Ban) -> bool:
        """False if its target is nobody, or is damaged."""
        try:
            addresses = range_of(ban.target)
        except Refusal:
            return False
        if addresses:
            self._prefix_lengths[addresses.version].add(addresses.prefixlen)
            self._bans[_key_of(addresses.network_address, addresses.prefixlen)] = ban
        else:
            self._bans[ban.target] = ban
        return bool(ban.target)

    async def _turn_out(self, ban: Ban) -> None:
        refusal = _told(ban) if ban.holds(self._now()) else Refusal(ErrorCode.DENIED, _KICKED)
        await self._visitors.turn_out(ban.target, refusal)

    def _refusal(self, keys: list[_Key], ip: IpAddress | None) -> Refusal | None:
        for key in keys:
            if (ban := self._bans.get(key)) and ban.holds(self._now()):
                self._events.write(Event.BANNED, ip, f"{ban.target} is banned")
                return _told(ban)
        return None


def _key_of(ip: IpAddress, length: int) -> _Key:
    return ip.version, length, int(ip) >> ip.max_prefixlen - length


def _told(ban: Ban) -> Refusal:
    who = "your address" if range_of(ban.target) else f"the account {ban.target}"
    until = f" until {format_time(time_at(ban.until))}" if ban.until else ""
    why = f": {ban.reason}" if ban.reason else ""
    return Refusal(ErrorCode.DENIED, f"{who} is banned from this server{until}{why}")
