"""Reading a `postgresql://` URL as libpq does. No message here quotes a password.

asyncpg's own reading ignores `?port=` beside a host, and sends libpq's options for TCP to the
server. libpq's refuses `?search_path=`. The errors of both quote pieces of a password.
"""

import functools
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

from busyaces.store.errors import StoreError

# A bare / ? # or @ in a password does not match: its pieces would look like a host or a database.
_URL = re.compile(
    r"\w+://(?:(?P<login>[^@/?#]*)@)?(?P<hosts>[^@/?#]*)(?P<path>/[^@?#]*)?"
    r"(?:\?(?P<query>[^#]*))?(?:#[^@]*)?"
)
_HOST = re.compile(r"(?:\[([^]]+)\]|([^]:[]*))(?::(\d*))?")
_PASSWORDS = ("password", "sslpassword")
TLS_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_LABELS = ("application_name", "fallback_application_name")
_MAY_HOLD_AT = (
    *(*_PASSWORDS, *TLS_FILES, *_LABELS),
    *("user", "host", "dbname", "database", "passfile", "options"),
)
_NUMBERS = (
    *("connect_timeout", "tcp_user_timeout"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
)
# A node sets its own name and encoding, and only one of its hosts takes writes.
_IGNORED = (
    *(*_LABELS, "client_encoding", "load_balance_hosts"),
    *("sslsni", "sslcompression", "gssdelegation"),
)
# asyncpg lacks these. Each has the values that ask for nothing, and what to do about another.
_LACKING = {
    "channel_binding": (("disable", "prefer"), "sslmode=verify-full&sslrootcert=FILE (or =system)"),
    "gssencmode": (("disable", "prefer"), "sslmode=verify-full"),
    "require_auth": ((), "sslmode=verify-full"),
    "requirepeer": ((), "a socket in a folder that only PostgreSQL may write"),
    "sslcertmode": (("allow",), "sslcert=FILE"),
    "sslcrldir": ((), "sslcrl=FILE"),
    "replication": (("0", "false", "no", "off"), "an ordinary connection"),
}
_TARGETS = ("any", "read-write", "read-only", "primary", "standby", "prefer-standby")


class Host(NamedTuple):
    """What is None comes from `PGHOST` and `PGPORT`, or from the service file."""

    name: str | None  # Or the folder of a Unix socket.
    port: int | None

    def __str__(self) -> str:
        return (self.name or "the default host") + (f" port {self.port}" if self.port else "")


@dataclass
class PostgresUrl:
    shown: str
    hosts: list[Host]  # In the order to try them.
    target: str | None
    numbers: dict[str, int]
    login_and_path: str = field(repr=False)
    options: dict[str, str] = field(repr=False)  # For asyncpg, which passes on what it cannot use.
    doubtful: list[str] = field(repr=False)  # Options that may be the rest of a password with a &.

    def dsn(self, *without: str) -> str:
        options = {name: value for name, value in self.options.items() if name not in without}
        return f"postgresql://{self.login_and_path}?{urlencode(options)}"


@functools.cache  # So all of a node's connections share what is learnt about the order of hosts.
def parse_url(text: str) -> PostgresUrl:
    if not (parts := _URL.fullmatch(text)):
        raise _malformed()
    options = _options(parts["query"] or "")
    names = list(options)
    doubtful = [name for i, name in enumerate(names) if set(names[:i]) & set(_PASSWORDS)]
    for name in _IGNORED:
        options.pop(name, None)
    for name, (harmless, instead) in _LACKING.items():
        if name in options and options.pop(name) not in harmless:
            raise _unusable(
                f"the driver, asyncpg, cannot honour {name}. In its place use {instead}"
            )
    if {options.pop("requiressl", None), options.pop("ssl", None)} & {"1", "true"}:
        options.setdefault("sslmode", "require")
    target = options.pop("target_session_attrs", None)
    if target and target not in _TARGETS:
        raise _unusable(f"target_session_attrs must be one of {', '.join(_TARGETS)}")
    numbers = {name: _number(name, options.pop(name)) for name in _NUMBERS if name in options}
    hosts = _hosts(parts["hosts"], options)
    path = parts["path"] or ""
    login = quote(parts["login"], safe="%:", errors="replace") + "@" if parts["login"] else ""
    shown = f"postgresql://{parts['hosts']}{path}"
    return PostgresUrl(shown, hosts, target, numbers, login + path, options, doubtful)


def _options(query: str) -> dict[str, str]:
    try:
        pairs = parse_qsl(query.strip("&"), keep_blank_values=True, strict_parsing=True)
    except ValueError:
        raise _malformed() from None
    for name, _, value in (pair.partition("=") for pair in query.split("&")):
        if "@" in name + value and name not in _MAY_HOLD_AT:
            raise _malformed()
    return {name: value for name, value in pairs if value}


def _hosts(listed: str, options: dict[str, str]) -> list[Host]:
    found = [match for item in listed.split(",") if (match := _HOST.fullmatch(item))]
    if len(found) <= listed.count(","):
        raise _malformed()
    if "hostaddr" in options and options.get("sslmode") == "verify-full":
        raise _unusable("the driver, asyncpg, cannot verify a name at a hostaddr. Give only host")
    names = [unquote(match[1] or match[2]) for match in found]
    ports = [match[3] or "" for match in found]
    for option in ("host", "hostaddr"):
        if given := options.pop(option, None):
            names = given.split(",")
    if given := options.pop("port", None):
        ports = given.split(",")
    if len(ports) not in (1, len(names)):
        raise _unusable("give one port, or one for each host")
    if not all(re.fullmatch(r"\d{0,5}", port) and int(port or 0) < 65536 for port in ports):
        raise _unusable("a port must be a number up to 65535")
    return [
        Host(name or None, int(port) if port else None)
        for name, port in zip(names, ports * len(names), strict=False)
    ]


def _number(name: str, text: str) -> int:
    if not re.fullmatch(r"-?\d{1,9}", text):
        raise _unusable(f"{name} must be a whole number")
    return max(int(text), 0)


def _unusable(cause: str) -> StoreError:
    return StoreError(f"cannot use the store's URL: {cause}")


def _malformed() -> StoreError:
    return StoreError(
        "the store's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
        "(in a password, write / ? # @ & as %2F %3F %23 %40 %26)"
    )
