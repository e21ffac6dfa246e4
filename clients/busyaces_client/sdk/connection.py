"""One socket to a server. It sends requests, and reads replies and events."""

import asyncio
import contextlib
import os
import ssl
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from busyaces.game.errors import REFUSAL_DETAILS, ErrorCode, Refusal
from busyaces.protocol.encode import text_fields
from busyaces.text import printable, quoted
from busyaces_client.sdk.address import Address

_MAX_REPLY_LINE = 16 * 2**20
_MAX_REPLY_LINES = 200_000
_GREETING_SECONDS = 5


class ConnectionLost(ConnectionError):
    """The server cannot be reached, or stopped answering. Trying again may help."""


class WrongServer(OSError):
    """The other end is not a Busy Aces server that this client can use. Retrying cannot help."""


@dataclass(slots=True)
class Reply:
    """An `ok` line, with the rows and notes before it. `reply["n"]` is a field of the `ok`."""

    fields: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]


class ServerConnection:
    """Asks for JSON replies with `detail=full`, and makes the server's text safe to print.

    `timeout` is the wait for one reply or event.
    """

    def __init__(
        self, address: Address, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._address = address
        self._reader = reader
        self._writer = writer
        self._timeout: float = _GREETING_SECONDS
        self._events: deque[dict[str, Any]] = deque()

    @classmethod
    async def open(cls, address: Address, timeout: float) -> "ServerConnection":
        with _connection_errors(f"cannot connect to {address}"):
            async with asyncio.timeout(_GREETING_SECONDS):
                streams = await asyncio.open_connection(
                    address.host, address.port, ssl=address.tls or None, limit=_MAX_REPLY_LINE
                )
        connection = cls(address, *streams)
        try:
            await connection._greet()
        except BaseException:
            connection.close()
            raise
        connection._timeout = timeout
        return connection

    async def _greet(self) -> None:
        # A TLS server waits for the client to speak first, so it looks like a silent one.
        with_tls = self._address._replace(scheme="tls://")
        silence = "" if self._address.tls else f" (if it uses TLS, connect to {with_tls})"
        with _connection_errors(f"{self._address} sent no Busy Aces greeting", silence):
            async with asyncio.timeout(_GREETING_SECONDS):
                hello = (await self._read_line()).decode(errors="replace").strip()
        if hello.startswith("err code="):
            with contextlib.suppress(ValueError):
                hello = text_fields(hello).get("message") or hello
            raise ConnectionLost(f"{self._address} turned us away: {printable(hello[:300])}")
        if hello.split()[:2] != ["hello", "protocol=1"]:
            raise WrongServer(
                f"{self._address} does not speak Busy Aces protocol 1: it said {quoted(hello)}"
            )
        await self.ask("set detail=full format=json")

    async def ask(self, line: str) -> Reply:
        """Send one request, and wait for its reply."""
        self.send(line)
        return await self.reply()

    def send(self, *lines: str) -> None:
        for line in lines:
            if "\n" in line or not line.strip() or line.lstrip().startswith("#"):
                raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(line)} is not one request")
        if self._writer.is_closing():
            raise ConnectionLost(f"lost the connection to {self._address}")
        self._writer.write("\n".join([*lines, ""]).encode(errors="replace"))

    async def reply(self) -> Reply:
        """The next reply. An `err` raises `Refusal`."""
        reply = Reply()
        with _connection_errors(f"lost the connection to {self._address}"):
            async with asyncio.timeout(self._timeout):
                for _ in range(_MAX_REPLY_LINES):
                    kind, fields = await self._read_object()
                    if kind == "ok":
                        reply.fields = fields
                        return reply
                    if kind == "err":
                        code, message = str(fields.get("code")), str(fields.get("message"))
                        details = {name: fields.get(name) for name in REFUSAL_DETAILS}
                        raise Refusal(code, message, fields.get("n"), **details)
                    if kind == "row":
                        reply.rows.append(fields)
                    elif kind == "note":
                        reply.notes.append(str(fields.get("text")))
                    elif kind == "event":
                        self._events.append(fields)
        raise WrongServer(f"{self._address} sent a reply without end")

    async def event(self) -> dict[str, Any] | None:
        """The next event, or None if none comes in time. No reply may be outstanding."""
        with (
            _connection_errors(f"lost the connection to {self._address}"),
            contextlib.suppress(TimeoutError),
        ):
            async with asyncio.timeout(self._timeout):
                while not self._events:
                    kind, fields = await self._read_object()
                    if kind == "event":
                        self._events.append(fields)
        return self._events.popleft() if self._events else None

    def close(self) -> None:
        self._writer.transport.abort()

    async def _read_line(self) -> bytes:
        try:
            return await self._reader.readuntil()
        except asyncio.LimitOverrunError:
            raise WrongServer(f"{self._address} sent a line without end") from None

    async def _read_object(self) -> tuple[object, dict[str, Any]]:
        line = await self._read_line()
        try:
            fields = msgspec.json.decode(line, type=dict[str, Any])
        except (ValueError, msgspec.MsgspecError, RecursionError):
            said = quoted(line.decode(errors="replace").strip())
            raise WrongServer(f"{self._address} said {said}, which is no Busy Aces reply") from None
        if b"\\" in line or b"\x7f" in line or not line.isascii():
            fields = _made_printable(fields)
        return fields.pop("type", None), fields


def _made_printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {printable(name): _made_printable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_made_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _trust_advice() -> str:
    """OpenSSL passes over an SSL_CERT_FILE that it cannot open, without a word."""
    path = os.environ.get("SSL_CERT_FILE")
    if path and not os.path.isfile(path):
        return (
            f"SSL_CERT_FILE is set to {printable(path)}, but there is no such file: "
            "give the certificate's full path"
        )
    return "to trust it, set SSL_CERT_FILE to its certificate"


@contextlib.contextmanager
def _connection_errors(what: str, on_silence: str = "") -> Iterator[None]:
    """Turn a socket's error into `ConnectionLost` or `WrongServer`, with `what` in front."""
    try:
        yield
    except WrongServer:
        raise
    except ssl.SSLCertVerificationError as error:
        raise WrongServer(f"{what}: {error.verify_message} ({_trust_advice()})") from None
    except ssl.SSLError as error:
        kind = WrongServer if error.reason == "WRONG_VERSION_NUMBER" else ConnectionLost
        raise kind(f"{what}: TLS failed ({error.reason})") from None
    except TimeoutError:
        raise ConnectionLost(f"{what}: no answer in time{on_silence}") from None
    except EOFError:
        raise ConnectionLost(f"{what}: it was closed at the other end") from None
    except OSError as error:
        number = error.errno or 0  # It is negative if the host's name was not found.
        cause = os.strerror(number) if number > 0 else error.strerror or error
        raise ConnectionLost(f"{what}: {cause}") from None
