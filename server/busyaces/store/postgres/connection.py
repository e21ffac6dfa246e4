"""asyncpg's connection, with what it takes to trust a commit and to see a backend end."""

import contextlib
import socket
import time
from collections.abc import Mapping
from typing import Any

import asyncpg

_CHECK_SECONDS = 2.0  # How soon a connection in use notices that the settings were reloaded.
# An `ok` is a promise, so only the one stronger setting is followed. The value is always set,
# because a reload changes any that a session has not set. `reset_val` goes on following reloads.
_KEEP_COMMITS_SYNCHRONOUS = """
    SELECT set_config(name, CASE reset_val WHEN 'remote_apply' THEN reset_val ELSE 'on' END, false)
    FROM pg_settings WHERE name = 'synchronous_commit'"""
# libpq's name, the socket's, and a default that notices a vanished machine in about ten seconds.
_TCP_OPTIONS = (
    ("keepalives_idle", "TCP_KEEPIDLE" if hasattr(socket, "TCP_KEEPIDLE") else "TCP_KEEPALIVE", 4),
    ("keepalives_interval", "TCP_KEEPINTVL", 2),
    ("keepalives_count", "TCP_KEEPCNT", 3),
    ("tcp_user_timeout", "TCP_USER_TIMEOUT", 0),
)


class PostgresConnection(asyncpg.Connection):  # type: ignore[misc]
    def __init__(self, protocol: Any, transport: Any, *args: Any) -> None:
        super().__init__(protocol, transport, *args)
        self.socket = transport.get_extra_info("socket")
        self._checked_at = -float("inf")
        self._is_replicated = True

    async def set_up(self, numbers: Mapping[str, int]) -> None:
        """`numbers` are the URL's options for TCP."""
        self.add_log_listener(PostgresConnection._note_warning)
        if self.socket.family in (socket.AF_INET, socket.AF_INET6):
            keeps_alive = bool(numbers.get("keepalives", 1))
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, keeps_alive)
            for option, name, default in _TCP_OPTIONS:
                set_tcp_option(self.socket, name, numbers.get(option, default))
        await self.follow_reloads()

    async def follow_reloads(self) -> None:
        if time.monotonic() > self._checked_at + _CHECK_SECONDS:
            self._checked_at = time.monotonic()
            await self.execute(_KEEP_COMMITS_SYNCHRONOUS)

    def check_replicated(self) -> None:
        """PostgreSQL reports success for a commit whose wait for a standby was cancelled."""
        if not self._is_replicated:
            raise ConnectionError("a commit's wait for the synchronous standby was cancelled")

    def _note_warning(self, message: Any) -> None:
        # Its text may be translated, and its code is that of any warning.
        if message.server_source_function == "SyncRepWaitForLSN":
            self._is_replicated = False


def set_tcp_option(sock: socket.socket, name: str, value: int) -> None:
    """As in libpq, 0 leaves the system's default, and so does a system that lacks the option."""
    if value and hasattr(socket, name):
        with contextlib.suppress(OSError):
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
