"""`/metrics` and `/healthz`. They are served on the event loop, so they fail if it is stuck."""

import asyncio
import contextlib
from collections.abc import Callable

from prometheus_client import CollectorRegistry, generate_latest

from busyaces.net.proxy import first_line

_MAX_CLIENTS = 16
_REQUEST_SECONDS = 5.0
_TEXT = "text/plain; version=0.0.4; charset=utf-8"


class Monitor:
    def __init__(self, registry: CollectorRegistry, fault: Callable[[], str | None]) -> None:
        self._registry = registry
        self._fault = fault
        self._clients: dict[asyncio.StreamWriter, None] = {}

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients[writer] = None
        if len(self._clients) > _MAX_CLIENTS:  # The oldest goes, so idlers cannot lock others out.
            oldest = next(iter(self._clients))
            del self._clients[oldest]
            oldest.transport.abort()
        try:
            with contextlib.suppress(OSError, EOFError, ValueError, asyncio.CancelledError):
                async with asyncio.timeout(_REQUEST_SECONDS):
                    request = (await first_line(reader)).split()
                    while (await reader.readline()).strip():
                        pass
                    if not writer.is_closing():
                        writer.write(self._response(request))
        finally:
            self._clients.pop(writer, None)
            writer.close()

    def _response(self, request: list[bytes]) -> bytes:
        method, target = [*request, b"", b""][:2]
        path = target.partition(b"?")[0]
        if method not in (b"GET", b"HEAD"):
            status, body = "405 Method Not Allowed", b"use GET\n"
        elif path == b"/metrics":
            status, body = "200 OK", generate_latest(self._registry)
        elif path != b"/healthz":
            status, body = "404 Not Found", b"there are /metrics and /healthz\n"
        elif fault := self._fault():
            status, body = "503 Service Unavailable", f"{fault}\n".encode()
        else:
            status, body = "200 OK", b"ok\n"
        head = (
            f"HTTP/1.1 {status}\r\nContent-Type: {_TEXT}\r\nContent-Length: {len(body)}\r\n"
            "Connection: close\r\n\r\n"
        )
        return head.encode() + (b"" if method == b"HEAD" else body)
