"""One client's socket: a thin asyncio shell around its `RequestQueue`."""

import asyncio
from collections.abc import Callable
from typing import cast

from busyaces.game.errors import Refusal
from busyaces.net.request_queue import QueueState, RequestQueue
from busyaces.protocol.telnet import TelnetFilter, is_plain

_LINGER_SECONDS = 2.0
_DRAIN_SECONDS = 0.01
_ENDING = (QueueState.FINISHING, QueueState.CLOSED)


class ClientSocket(asyncio.Protocol):
    """To asyncio it is a protocol, and to the queue it is the `Peer`."""

    __slots__ = (
        "_is_filtering",
        "_on_lost",
        "_queue_is_full",
        "_refusal",
        "_telnet",
        "_transport",
        "is_full",
        "queue",
    )

    def __init__(
        self,
        queue: RequestQueue,
        refusal: Refusal | None,
        on_lost: Callable[["ClientSocket"], None],
    ) -> None:
        """With a `refusal`, the client is told that in place of the greeting."""
        self.queue = queue
        self.is_full = False
        self._refusal = refusal
        self._on_lost = on_lost
        self._telnet: TelnetFilter | None = None
        # Nothing is read while either of these holds.
        self._is_filtering = False
        self._queue_is_full = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self.queue.start(self, self._refusal)

    def data_received(self, data: bytes) -> None:
        if self._telnet is None:
            if is_plain(data):
                self.queue.receive(data)
                return
            self._telnet = TelnetFilter()
        if self.queue.state not in _ENDING:
            self._telnet.add(data)
            if not self._is_filtering:
                self._filter()

    def _filter(self) -> None:
        """One step in each turn of the loop, and none while the client reads no answers."""
        telnet, was_filtering = self._telnet, self._is_filtering
        if telnet is None or self.queue.state in _ENDING:
            self._is_filtering = False
        elif telnet.is_telnet and self.is_full:
            self._is_filtering = True
        else:
            lines, answers = telnet.step()
            self._is_filtering = telnet.has_more
            if not telnet.is_needed and not telnet.has_more:
                self._telnet = None
            if answers and not self._transport.is_closing():
                self._transport.write(answers)
            if lines:
                self.queue.receive(lines)
            if telnet.has_more and not self.is_full:
                asyncio.get_running_loop().call_soon(self._filter_more)
        if self._is_filtering != was_filtering:
            self._set_reading()

    def _filter_more(self) -> None:
        if self._is_filtering:
            self._filter()

    def eof_received(self) -> bool:
        self.queue.input_ended()
        # True keeps the socket open for the remaining replies, which TLS cannot do.
        return self.queue.state is not QueueState.CLOSED and self._transport.can_write_eof()

    def pause_writing(self) -> None:
        self.is_full = True

    def resume_writing(self) -> None:
        self.is_full = False
        self.queue.peer_has_room()
        if self._is_filtering:
            asyncio.get_running_loop().call_soon(self._filter_more)

    def connection_lost(self, exc: Exception | None) -> None:
        self.queue.peer_lost()
        self._on_lost(self)

    def write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(self._telnet.for_client(data) if self._telnet else data)

    def unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size()

    def pause_reading(self) -> None:
        self._queue_is_full = True
        self._set_reading()

    def resume_reading(self) -> None:
        self._queue_is_full = False
        self._set_reading()

    def _set_reading(self) -> None:
        if self._transport.is_closing():
            return
        if self._queue_is_full or self._is_filtering:
            self._transport.pause_reading()
        else:
            self._transport.resume_reading()

    def close(self, *, linger: bool) -> None:
        transport = self._transport
        if transport.is_closing():
            return
        if not linger or not transport.can_write_eof():
            transport.close()
            return
        # Closing with input unread resets the connection, which can destroy our last replies.
        self._is_filtering = False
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
