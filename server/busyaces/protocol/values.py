"""The values that requests carry, by field name: how each is shown in help, and read."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import parse_seed, parse_seeds, parse_variant
from busyaces.text import is_number, quoted

MAX_DEALS = 100_000
MAX_ATTEMPTS = 1000
MAX_CLOCK = 366 * 24 * 3600
MAX_SECRET = 1024

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}", re.ASCII | re.IGNORECASE)
_SECONDS = re.compile(r"[0-9]{1,9}(\.[0-9]{1,6})?")


class Value(NamedTuple):
    shown: str
    parse: Callable[[str], object]


def _bad(text: str, wanted: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not {wanted}")


def parse_name(text: str) -> str:
    """The name of a player or a tournament."""
    if _NAME.fullmatch(text):
        return text.lower()
    raise _bad(text, "a name: use 1 to 32 of a-z 0-9 _ -, starting with a letter or a digit")


def _game(text: str) -> str:
    if text.isascii() and text.isprintable() and 0 < len(text) <= 64:
        return text.lower()
    raise _bad(text, "a game's id")


def _secret(text: str) -> str:
    if len(text) <= MAX_SECRET and text.isprintable():
        return text
    raise Refusal(
        ErrorCode.BAD_REQUEST, f"a key or token has at most {MAX_SECRET} printable characters"
    )


def _number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not is_number(text) or int(text) < least:
            raise _bad(text, f"a whole number of {least} or more, in up to 20 of the digits 0-9")
        if int(text) > most:
            raise Refusal(ErrorCode.LIMIT, f"{text} is too many: {most:,} is the most")
        return int(text)

    return parse


def _seconds(text: str) -> float:
    if _SECONDS.fullmatch(text) and 0 < float(text) <= MAX_CLOCK:
        return float(text)
    raise _bad(text, f"a number of seconds above 0 and up to {MAX_CLOCK}")


def parse_time(text: str) -> float | None:
    """Seconds since 1970. `-` is no time."""
    if text == "-":
        return None
    try:
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo and moment.astimezone(UTC).year < 9999:
            return moment.timestamp()
    except (ValueError, OverflowError):
        pass
    raise _bad(text, "a time in ISO 8601 with a zone, such as 2030-01-31T18:00:00Z")


def format_time(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def _one_of(*choices: str) -> Value:
    def parse(text: str) -> str:
        if text.lower() in choices:
            return text.lower()
        raise _bad(text, "one of " + ", ".join(choices))

    return Value("|".join(choices), parse)


def _moves(text: str) -> list[str]:
    return [] if text == "-" else text.replace(",", " ").split()


VALUES = {
    "after": Value("CURSOR", _game),
    "attempts": Value("N", _number(1, MAX_ATTEMPTS)),
    "clock": Value("SECONDS", _seconds),
    "closes": Value("TIME", parse_time),
    "dealing": _one_of("shared", "private"),
    "deals": Value("N", _number(1, MAX_DEALS)),
    "detail": _one_of("board", "full", "brief"),
    "entry": _one_of("invite", "anyone"),
    "format": _one_of("text", "json"),
    "game": Value("GAME", _game),
    "key": Value("KEY", _secret),
    "kind": _one_of("blind", "open"),
    "moves": Value("MOVES", _moves),
    "n": Value("K", _number(0, 10**20)),
    "name": Value("NAME", parse_name),
    "player": Value("PLAYER", parse_name),
    "seed": Value("SEED", parse_seed),
    "seeds": Value("SEEDS", lambda text: parse_seeds(text, MAX_DEALS)),
    "status": _one_of("playing", "any"),
    "subverb": Value("WORD", str.lower),
    "token": Value("TOKEN", _secret),
    "variant": Value("classic|soft", parse_variant),
    "verb": Value("VERB", str.lower),
}
