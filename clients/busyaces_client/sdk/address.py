"""A server's address: `HOST`, `HOST:PORT` or `[::1]:PORT`, perhaps after `tls://` or `tcp://`."""

import re
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.addresses import parse_ip
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.text import quoted

_ADDRESS = re.compile(
    r"(tls://|tcp://)?(?:\[([0-9a-fA-F:.]+)\]|((?:[\w-]{1,63}\.?){0,20}+))(?::([0-9]{1,5}))?"
)


class Address(NamedTuple):
    host: str
    port: int
    scheme: str = ""  # As it was written: `tls://`, `tcp://` or nothing.

    @property
    def tls(self) -> bool:
        return self.scheme == "tls://"

    @property
    def is_loopback(self) -> bool:
        """No name is looked up, since the answer could be another by the time of connecting."""
        ip = parse_ip(self.host)
        return ip.is_loopback if ip else self.host.lower() == "localhost"

    def require_fit_for_tokens(self) -> None:
        """Raises `Refusal` if a token would cross a network in the clear, unasked."""
        if not (self.scheme or self.is_loopback):
            raise Refusal(
                ErrorCode.DENIED,
                f"a token could be overheard on its way to or from {self}: connect to "
                f"tls://{self}, or to tcp://{self} if the server has no TLS and you trust "
                "the network",
            )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}{host}:{self.port}"


def parse_address(text: str) -> Address:
    parts = _ADDRESS.fullmatch(text)
    if not text or not parts or not 0 < int(parts[4] or DEFAULT_PORT) < 65536:
        raise ValueError(f"{quoted(text)} is not an address: write HOST:PORT, or tls://HOST:PORT")
    host = parts[2] or parts[3] or "127.0.0.1"
    return Address(host, int(parts[4] or DEFAULT_PORT), parts[1] or "")
