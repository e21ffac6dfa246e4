"""Giving up on a connection, and learning when its backend has ended.

Its statement is not cancelled from here. A commit that waits for a synchronous standby is hidden
from everybody, and cancelling it would show it though a failover could still take it back. Any
other statement is ended by `statement_timeout`.
"""

import asyncio
import contextlib
import os
import socket
from typing import Any

from busyaces.store.postgres.connecting import NODE_NAME, STALL_SECONDS, connect_to
from busyaces.store.postgres.connection import PostgresConnection, set_tcp_option
from busyaces.store.postgres.url import parse_url

_LOOK_ELSEWHERE_SECONDS = 1.0
_UNACKNOWLEDGED_MS = 10_000  # Keepalives wait while anything that we sent is unacknowledged.
_HAS_BACKEND = """
    SELECT EXISTS (SELECT FROM pg_stat_activity
                   WHERE pid = $1 AND pid <> pg_backend_pid() AND application_name = $2)"""


def hang_up(connection: PostgresConnection, url: str) -> asyncio.Task[None] | None:
    """Gives a task that lasts as long as the backend does, or None if that has gone.

    Call it before the loop's next turn after a timeout, when asyncpg would send its own cancel.
    """
    sock = None
    try:
        if connection.is_closed():
            return None
        pid = connection.get_server_pid()
        sock = socket.socket(fileno=os.dup(connection.socket.fileno()))
        sock.setblocking(False)
        peer = sock.getpeername()
    except OSError:
        if sock:
            sock.close()
        return None
    finally:
        connection.terminate()
    task = asyncio.create_task(_outlast_backend(sock, url, peer, pid))
    task.add_done_callback(lambda _: sock.close())
    return task


async def _outlast_backend(sock: socket.socket, url: str, peer: Any, pid: int) -> None:
    """A backend's end of the socket closes only as its process exits."""
    set_tcp_option(sock, "TCP_USER_TIMEOUT", _UNACKNOWLEDGED_MS)
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_WR)
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_ELSEWHERE_SECONDS):
                    while await asyncio.get_running_loop().sock_recv(sock, 65536):
                        pass
                    return
            if await _has_failed_over(url, peer, pid):
                return


async def _has_failed_over(text: str, peer: Any, pid: int) -> bool:
    """Whether the URL now leads to another server that takes writes. The old one may be frozen."""
    url = parse_url(text)
    for host in list(url.hosts):
        with contextlib.suppress(Exception):
            async with asyncio.timeout(STALL_SECONDS):
                if await _leads_to(host.name or os.environ.get("PGHOST"), host.port, peer):
                    continue
                other = await connect_to(url, host, "read-write")
                try:
                    if not await other.fetchval(_HAS_BACKEND, pid, NODE_NAME):
                        return True
                finally:
                    other.terminate()
    return False


async def _leads_to(name: str | None, port: int | None, peer: Any) -> bool:
    if not name or name.startswith("/"):
        return not name or isinstance(peer, str)
    found = await asyncio.get_running_loop().getaddrinfo(name, port, type=socket.SOCK_STREAM)
    return port in (None, peer[1]) and peer[0] in {address[0] for *_, address in found}
