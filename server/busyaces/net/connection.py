"""One client's socket: a thin asyncio shell around its `RequestQueue`."""

import asyncio
from collections.abc import Callable
from typing import cast

from busyaces.game.errors import Refusal
from busyaces.net.request_queue import RequestQueue, State

_LINGER_SECONDS = 2.0
_DRAIN_SECONDS = 0.01


class Connection(asyncio.Protocol):
    """To asyncio it is a protocol, and to the queue it is the `Peer`."""

    __slots__ = ("_on_lost", "_refusal", "_transport", "is_full", "queue")

    def __init__(
        self, queue: RequestQueue, refusal: Refusal | None, on_lost: Callable[["Connection"], None]
    ) -> None:
        """With a `refusal`, the client is told that in place of the greeting."""
        self.queue = queue
        self.is_full = False
        self._refusal = refusal
        self._on_lost = on_lost

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.queue.start(self, self._refusal)

    def data_received(self, data: bytes) -> None:
        self.queue.receive(data)

    def eof_received(self) -> bool:
        self.queue.input_ended()
        # True keeps the socket open for the remaining replies, which TLS cannot do.
        return self.queue.state is not State.CLOSED and self._transport.can_write_eof()

    def pause_writing(self) -> None:
        self.is_full = True

    def resume_writing(self) -> None:
        self.is_full = False
        self.queue.peer_has_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self.queue.peer_lost()
        self._on_lost(self)

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)

    def unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size()

    def pause_reading(self) -> None:
        if not self._transport.is_closing():
            self._transport.pause_reading()

    def resume_reading(self) -> None:
        if not self._transport.is_closing():
            self._transport.resume_reading()

    def close(self, *, linger: bool) -> None:
        transport = self._transport
        if transport.is_closing():
            return
        if not linger or not transport.can_write_eof():
            transport.close()
            return
        # Closing with input unread resets the connection, which can destroy our last replies.
        self.resume_reading()
        self._send_eof()
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.close)

    def _send_eof(self) -> None:
        if self._transport.is_closing():
            return
        if self.unsent_bytes():  # asyncio would send it later, where we cannot catch its error.
            asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._send_eof)
            return
        try:
            self._transport.write_eof()
        except OSError:  # The client has just reset the connection.
            self.abort()

    def abort(self) -> None:
        self._transport.abort()
