"""A server's address: `HOST`, `HOST:PORT` or `[::1]:PORT`, with `tls://` in front for TLS."""

import re
from typing import NamedTuple

from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.text import quoted

_ADDRESS = re.compile(
    r"(tls://|tcp://)?(?:\[([0-9a-fA-F:.]+)\]|((?:[\w-]{1,63}\.?){0,20}+))(?::([0-9]{1,5}))?"
)


class Address(NamedTuple):
    host: str
    port: int
    tls: bool = False

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'tls://' if self.tls else ''}{host}:{self.port}"


def parse_address(text: str) -> Address:
    parts = _ADDRESS.fullmatch(text)
    if not text or not parts or not 0 < int(parts[4] or DEFAULT_PORT) < 65536:
        raise ValueError(f"{quoted(text)} is not an address: write HOST:PORT, or tls://HOST:PORT")
    host = parts[2] or parts[3] or "127.0.0.1"
    return Address(host, int(parts[4] or DEFAULT_PORT), parts[1] == "tls://")
