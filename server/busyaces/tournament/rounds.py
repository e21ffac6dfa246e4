"""Rounds. Each is stored as a blind tournament of its own, under a key such as `cup.2`."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypeVar

from busyaces.tournament.choices import Count

T = TypeVar("T")


def round_key(name: str, number: int) -> str:
    """No tournament can have this as its name, since names have no dot."""
    return f"{name}.{number}"


def split_key(key: str) -> tuple[str, int | None]:
    """The tournament's name and the round's number, if it is a round."""
    name, _, number = key.partition(".")
    return name, int(number) if number.isdigit() else None


def title_of(key: str) -> str:
    name, number = split_key(key)
    return f"round {number} of {name}" if number else name


def timetable(
    opens: datetime, every: float, rounds: int, deadlines: Mapping[int, datetime]
) -> list[datetime]:
    """The opening, and then the end of each round. Raises `OverflowError` past the year 9999."""
    return [deadlines.get(k) or opens + timedelta(seconds=every * k) for k in range(rounds + 1)]


def rounds_that_count(count: Count, ended: Sequence[T]) -> Sequence[T]:
    return ended[-1:] if count is Count.LAST else ended


def joined_hash(hashes: Iterable[str]) -> str:
    """One hash for those of several rounds: the SHA-256 of their hex digits, end to end."""
    return hashlib.sha256("".join(hashes).encode()).hexdigest()
