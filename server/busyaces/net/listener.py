"""Accepting clients, within the limits on connections and idle time."""

import asyncio
import contextlib
import errno
import logging
import resource
import socket
import time
from collections import Counter

from busyaces.arena.arena import Arena
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.net.certificate import Certificate
from busyaces.net.connection import ClientSocket
from busyaces.net.proxy import read_client_address
from busyaces.net.request_queue import QueueState, RequestQueue
from busyaces.protocol.addresses import CUSTOMER_BITS, IpAddress, parse_ip
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import Err

log = logging.getLogger("busyaces")

_ACCEPTS_A_TURN = 64
_OPENING_SECONDS = 10.0
_FINISH_SECONDS = 8.0
_RETRY_SECONDS = 0.1
# Descriptors kept for the store, metrics and hints, and for telling clients that we are full.
_RESERVED_FILES = 48
_POLITE_REFUSALS = 16
# `accept` passes on these errors of one waiting client. They say nothing about the next.
_CLIENT_IS_GONE = {
    *(errno.ECONNABORTED, errno.ECONNRESET, errno.ENOTCONN, errno.ETIMEDOUT, errno.EPROTO),
    *(errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EHOSTUNREACH),
}
_NO_DUAL_STACK = (
    "this system has no socket for both IPv6 and IPv4: give 0.0.0.0 for IPv4, or ::0 for IPv6"
)


def bind(host: str, port: int, flags: str) -> socket.socket:
    try:
        if host == "::" and not socket.has_dualstack_ipv6():
            raise OSError(_NO_DUAL_STACK)
        found = socket.getaddrinfo(
            host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        family, _, _, _, address = min(found, key=lambda choice: choice[0])  # IPv4 first.
        sock = socket.create_server(
            address, family=family, backlog=65535, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise OSError(f"cannot listen on {host}:{port}: {cause} (see {flags})") from None
    # Clients' sockets inherit this. Without it, one byte of telnet's Synch would go missing.
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_OOBINLINE, 1)
    sock.setblocking(False)
    return sock


def address_of(sock: socket.socket) -> str:
    host, port = sock.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Listener:
    def __init__(
        self, arena: Arena, sock: socket.socket, tls: Certificate | None, behind_proxy: bool
    ) -> None:
        self._arena = arena
        self._sock = sock
        self._tls = tls
        self._behind_proxy = behind_proxy
        self._loop = asyncio.get_running_loop()
        self.connections: dict[ClientSocket, str | None] = {}  # Each with its address, if limited.
        self._turned_away: set[ClientSocket] = set()
        self._per_address: Counter[str] = Counter()
        self._opening: set[asyncio.Task[None]] = set()
        self._unadmitted = 0  # Accepted, and in neither of the collections above yet.
        self._all_gone = asyncio.Event()
        self._warned_at = -60.0
        self._idle_watch = asyncio.create_task(self._end_idle())
        self._listen()

    async def close(self) -> None:
        """Take no more clients, let each have the reply that is on its way, and close."""
        self._loop.remove_reader(self._sock)
        self._sock.close()
        for task in (self._idle_watch, *self._opening):
            task.cancel()
        for connection in list(self.connections):
            connection.queue.finish()
        self._all_gone.clear()
        if self.connections:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._all_gone.wait(), _FINISH_SECONDS)
        for connection in (*self.connections, *self._turned_away):
            connection.queue.abort()

    def _listen(self) -> None:
        if self._sock.fileno() >= 0:
            self._loop.add_reader(self._sock, self._accept)

    def _capacity(self) -> int:
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = self._arena.limits.max_connections
        return most if files < 0 else min(most, max(files - _RESERVED_FILES, files // 4))

    def _accept(self) -> None:
        most = self._capacity() + _POLITE_REFUSALS
        for _ in range(_ACCEPTS_A_TURN):
            try:
                sock, peer = self._sock.accept()
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno in _CLIENT_IS_GONE:
                    continue
                # We are out of descriptors or memory, so clients wait in the backlog.
                self._warn(f"cannot accept connections for now: {error.strerror}")
                self._loop.remove_reader(self._sock)
                self._loop.call_later(_RETRY_SECONDS, self._listen)
                return
            sock.setblocking(False)
            if len(self.connections) + len(self._turned_away) + self._unadmitted >= most:
                self._drop(sock, self._full())
                continue
            # macOS gives no address for a client that has already gone.
            task = asyncio.create_task(self._open(sock, peer[0] if peer else ""))
            self._unadmitted += 1
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)

    async def _open(self, sock: socket.socket, host: str) -> None:
        try:
            if self._behind_proxy:
                async with asyncio.timeout(_OPENING_SECONDS):
                    host = await read_client_address(sock) or host
        except (ValueError, OSError):
            message = "this port expects a PROXY header: connect through the balancer"
            self._drop(sock, Refusal(ErrorCode.BAD_REQUEST, message))
            return
        except asyncio.CancelledError:
            sock.close()
            raise
        finally:
            self._unadmitted -= 1
        with contextlib.suppress(OSError):  # macOS refuses this once the client has reset.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = self._admit(parse_ip(host))
        try:
            await self._loop.connect_accepted_socket(
                lambda: connection,
                sock,
                ssl=self._tls.context if self._tls else None,
                ssl_handshake_timeout=_OPENING_SECONDS if self._tls else None,
            )
        except (OSError, asyncio.CancelledError):
            connection.connection_lost(None)

    def _admit(self, ip: IpAddress | None) -> ClientSocket:
        address = self._limited_address(ip)
        refusal = self._arena.bans.refusal_for_address(ip) or self._over_a_limit(address)
        connection = ClientSocket(RequestQueue(self._arena, address, ip), refusal, self._lost)
        if refusal:
            self._turned_away.add(connection)
        else:
            self.connections[connection] = address
            self._arena.visitors.add(connection.queue.session, connection.queue.turn_out)
            if address:
                self._per_address[address] += 1
        return connection

    def _over_a_limit(self, address: str | None) -> Refusal | None:
        most = self._arena.limits.max_connections_per_address
        if len(self.connections) >= self._capacity():
            return self._full()
        if address and self._per_address[address] >= most:
            self._arena.counters.limited["connections_per_address"] += 1
            return Refusal(
                ErrorCode.LIMIT, f"your address has {most:,} connections: close one first"
            )
        return None

    def _lost(self, connection: ClientSocket) -> None:
        self._arena.visitors.remove(connection.queue.session)
        self._turned_away.discard(connection)
        if address := self.connections.pop(connection, None):
            self._per_address[address] -= 1
            if not self._per_address[address]:
                del self._per_address[address]
        if not self.connections:
            self._all_gone.set()

    def _limited_address(self, ip: IpAddress | None) -> str | None:
        """What the per-address limits count this client as. None if they do not apply."""
        if ip is None:
            return "unknown"
        if ip.is_loopback and not self._arena.limits.limit_loopback:
            return None
        return str(ip) if ip.version == 4 else f"{int(ip) >> 128 - CUSTOMER_BITS:x}"

    def _full(self) -> Refusal:
        most = self._capacity()
        self._arena.counters.limited["connections"] += 1
        bound = "ulimit -n" if most < self._arena.limits.max_connections else "--max-connections"
        self._warn(f"full at {most:,} connections: raise {bound}")
        return Refusal(
            ErrorCode.LIMIT, f"the server is full, with {most:,} connections: try again later"
        )

    def _drop(self, sock: socket.socket, refusal: Refusal) -> None:
        self._arena.counters.errors[refusal.code] += 1
        with sock, contextlib.suppress(OSError):
            if not self._tls:
                sock.send(encode([Err.of(refusal)]).encode())
                sock.recv(65536)  # Unread input would turn the close into a reset.

    def _warn(self, message: str) -> None:
        if time.monotonic() > self._warned_at + 60:
            self._warned_at = time.monotonic()
            log.warning("%s", message)

    async def _end_idle(self) -> None:
        seconds = self._arena.limits.idle_seconds
        message = f"closed after {seconds:g} s with no request: your game is kept, and resumes"
        while True:
            await asyncio.sleep(min(seconds / 4, 30))
            since = time.monotonic() - seconds
            for connection in [
                c
                for c in (*self.connections, *self._turned_away)
                if c.queue.session.active_at < since
            ]:
                if connection.queue.state not in (QueueState.FINISHING, QueueState.CLOSED):
                    self._arena.counters.limited["idle"] += 1
                connection.queue.turn_out(Refusal(ErrorCode.LIMIT, message))
