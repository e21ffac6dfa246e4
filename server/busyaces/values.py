"""Reading names, numbers and times from text, for requests, flags and tournament settings."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import VARIANTS, parse_variant
from busyaces.text import is_number, quoted

MAX_SECONDS = 366 * 24 * 3600
MAX_REASON = 200  # Characters, for a ruling or a ban.

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}", re.ASCII | re.IGNORECASE)
_SECONDS = re.compile(r"[0-9]{1,9}(\.[0-9]{1,6})?")


class ValueType(NamedTuple):
    placeholder: str  # What stands for the value in a command's usage, such as N.
    parse: Callable[[str], object]  # Raises `Refusal`.
    choices: tuple[str, ...] = ()


def not_a(wanted: str, text: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not {wanted}")


def parse_name(text: str) -> str:
    """The name of a player or a tournament."""
    if _NAME.fullmatch(text):
        return text.lower()
    raise not_a("a name: use 1 to 32 of a-z 0-9 _ -, starting with a letter or a digit", text)


def parse_game_id(text: str) -> str:
    if text.isascii() and text.isprintable() and 0 < len(text) <= 64:
        return text.lower()
    raise not_a("a game's id", text)


def parse_seconds(text: str) -> float:
    if _SECONDS.fullmatch(text) and 0 < float(text) <= MAX_SECONDS:
        return float(text)
    raise not_a(f"a number of seconds above 0 and up to {MAX_SECONDS}", text)


def parse_time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text.upper())
        if time.tzinfo and time.astimezone(UTC).year < 9999:
            return time.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise not_a("a time in ISO 8601 with a zone, such as 2030-01-31T18:00:00Z", text)


def time_at(seconds: float | None) -> datetime | None:
    """From seconds since 1970."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def format_time(time: datetime | None) -> str | None:
    return time.isoformat().replace("+00:00", "Z") if time else None


def number(least: int, most: int, placeholder: str = "N") -> ValueType:
    def parse(text: str) -> int:
        if not is_number(text) or int(text) < least:
            raise not_a(f"a whole number of {least} or more, in up to 20 of the digits 0-9", text)
        if int(text) > most:
            raise Refusal(ErrorCode.LIMIT, f"{text} is too many: {most:,} is the most")
        return int(text)

    return ValueType(placeholder, parse)


def one_of(*choices: str) -> ValueType:
    """Parsing gives the choice itself, so members of an enum come back as members."""

    def parse(text: str) -> str:
        if text.lower() in choices:
            return choices[choices.index(text.lower())]
        raise not_a("one of " + ", ".join(choices), text)

    return ValueType("|".join(choices), parse, tuple(map(str, choices)))


def or_none(type: ValueType) -> ValueType:
    """It also takes `-`, for no value."""
    return type._replace(parse=lambda text: None if text == "-" else type.parse(text))


SECONDS = or_none(ValueType("SECONDS", parse_seconds))
TIME = or_none(ValueType("TIME", parse_time))
VARIANT = ValueType("|".join(VARIANTS), parse_variant, VARIANTS)
