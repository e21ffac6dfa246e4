"""The PROXY protocol, versions 1 and 2: how a balancer tells us the client's address."""

import asyncio
import ipaddress
import socket

_V1 = b"PROXY "
_V1_LONGEST = 107
_V2 = b"\r\n\r\n\x00\r\nQUIT\n"
_V2_ADDRESS_BYTES = {1: 4, 2: 16}


async def read_client_address(sock: socket.socket) -> str | None:
    """Reads the header and not a byte more, as TLS may follow. None is the balancer itself.

    Raises ValueError if there is no such header.
    """
    start = await _read(sock, len(_V1))
    if start == _V1:
        while not start.endswith(b"\r\n") and len(start) < _V1_LONGEST:
            start += await _read(sock, 1)
        words = start.decode("ascii").split()
        if start.endswith(b"\r\n") and words[1:2] == ["UNKNOWN"]:
            return None
        if start.endswith(b"\r\n") and len(words) == 6 and words[1] in ("TCP4", "TCP6"):
            return str(ipaddress.ip_address(words[2]))
    elif _V2.startswith(start):
        start += await _read(sock, 16 - len(start))
        if start.startswith(_V2) and start[12] in (0x20, 0x21):
            body = await _read(sock, int.from_bytes(start[14:]))
            size = _V2_ADDRESS_BYTES.get(start[13] >> 4)
            return str(ipaddress.ip_address(body[:size])) if size and start[12] & 1 else None
    raise ValueError("no PROXY header")


async def first_line(reader: asyncio.StreamReader) -> bytes:
    """It skips a header if there is one, as some balancers begin their health checks with it."""
    line = await reader.readline()
    if line == _V2[:2]:
        start = line + await reader.readexactly(16 - len(line))
        if not start.startswith(_V2):
            return start[2:] + await reader.readline()
        await reader.readexactly(int.from_bytes(start[14:]))
    elif not line.startswith(_V1):
        return line
    return await reader.readline()


async def _read(sock: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := await asyncio.get_running_loop().sock_recv(sock, count - len(data))):
            raise ConnectionResetError
        data += more
    return data
