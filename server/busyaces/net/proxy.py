"""The PROXY protocol, versions 1 and 2: how a balancer tells us the client's address."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from functools import partial

_V1 = b"PROXY "
_V1_LONGEST = 107
_V2 = b"\r\n\r\n\x00\r\nQUIT\n"
_V2_ADDRESS_BYTES = {1: 4, 2: 16}
_STARTS = (_V1, _V2[: len(_V1)])


async def read_client_address(sock: socket.socket) -> str | None:
    """Reads the header and not a byte more, as TLS may follow. None is the balancer itself.

    Raises ValueError if there is no such header.
    """
    return await _read_header(await _read(sock, len(_V1)), partial(_read, sock))


async def first_line(reader: asyncio.StreamReader) -> bytes:
    """It skips a header if there is one, as some balancers begin their health checks with it."""
    start = await reader.readexactly(len(_V1))
    if start not in _STARTS:
        return start + await reader.readline()
    await _read_header(start, reader.readexactly)
    return await reader.readline()


async def _read_header(start: bytes, read: Callable[[int], Awaitable[bytes]]) -> str | None:
    if start == _V1:
        while not start.endswith(b"\r\n") and len(start) < _V1_LONGEST:
            start += await read(1)
        words = start.decode("ascii").split()
        if start.endswith(b"\r\n") and words[1:2] == ["UNKNOWN"]:
            return None
        if start.endswith(b"\r\n") and len(words) == 6 and words[1] in ("TCP4", "TCP6"):
            return str(ipaddress.ip_address(words[2]))
    elif start in _STARTS:
        start += await read(16 - len(start))
        if start.startswith(_V2) and start[12] in (0x20, 0x21):
            body = await read(int.from_bytes(start[14:]))
            size = _V2_ADDRESS_BYTES.get(start[13] >> 4)
            return str(ipaddress.ip_address(body[:size])) if size and start[12] & 1 else None
    raise ValueError("no PROXY header")


async def _read(sock: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := await asyncio.get_running_loop().sock_recv(sock, count - len(data))):
            raise ConnectionResetError
        data += more
    return data
