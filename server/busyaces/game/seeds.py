"""Seeds, and lists of them such as `1-1000,xmas`."""

import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import pairwise

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.text import is_number, quoted

VARIANTS = ("classic", "soft")
MAX_SEEDS = 1_000_000

_WORD = re.compile(r"[A-Za-z][A-Za-z0-9._-]{0,63}")
_RANGE = re.compile(r"([0-9]+)[-\u2013]([0-9]+)")


def parse_seed(text: str) -> str:
    """The one spelling of a seed."""
    if is_number(text):
        if seed := text.lstrip("0"):
            return seed
        raise Refusal(ErrorCode.BAD_SEED, "0 is not a seed: deal numbers start at 1")
    if text in VARIANTS:
        raise Refusal(ErrorCode.BAD_SEED, f"{quoted(text)} is a variant, so it cannot be a seed")
    if _WORD.fullmatch(text):
        return text
    raise Refusal(
        ErrorCode.BAD_SEED,
        f"{quoted(text)} is not a seed: use a number of 1 to 20 digits, or a word that starts "
        "with a letter and has up to 64 of A-Z a-z 0-9 . _ -",
    )


def parse_variant(text: str) -> str:
    if text.lower() in VARIANTS:
        return text.lower()
    raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a variant: use classic or soft")


def random_seed() -> str:
    return "s" + secrets.token_hex(16)


def daily_seed(moment: datetime | None = None) -> str:
    """The seed of the deal of the day. Its form must never change.

    The date is taken in UTC, so that everybody has the same deal.
    """
    return f"daily-{(moment or datetime.now(UTC)).astimezone(UTC):%Y-%m-%d}"


# A list's item: a word, or the first and last of a range of numbers, which may be the same.
_Item = str | tuple[int, int]


def parse_seeds(text: str, most: int = MAX_SEEDS) -> list[str]:
    """Every seed of a list. Its size is checked first, so a huge range costs nothing."""
    return list(_expanded(_checked_items(text, most)))


def format_seeds(seeds: Iterable[str]) -> str:
    """The shortest list that `parse_seeds` reads back in the same order."""
    return _written(_items(seeds))


def shortest_list(text: str, most: int) -> str:
    """As `format_seeds` of `parse_seeds`, but the cost follows the text and not the seeds."""
    return _written(_checked_items(text, most))


def each_seed(checked: str) -> Iterator[str]:
    """The seeds of a list that `shortest_list` gave."""
    return _expanded(map(_item, checked.split(",")))


def count_seeds(checked: str) -> int:
    ranges = [item.split("-") for item in checked.split(",") if "-" in item and item[0].isdigit()]
    return checked.count(",") + 1 + sum(int(last) - int(first) for first, last in ranges)


def _checked_items(text: str, most: int) -> list[_Item]:
    items = _items(text.replace(",", " ").split())
    words = [item for item in items if type(item) is str]
    ranges = sorted([item for item in items if type(item) is tuple])
    size = len(items) + sum([last - first for first, last in ranges])
    if not size:
        raise Refusal(ErrorCode.BAD_SEED, "the list has no seeds: write it like 1-1000,xmas")
    if size > most:
        raise Refusal(ErrorCode.LIMIT, f"the list has {size:,} seeds, and {most:,} is the most")
    overlaps = (later[0] for earlier, later in pairwise(ranges) if later[0] <= earlier[1])
    repeats = (word for word, count in Counter(words).items() if count > 1)
    if seed := next(overlaps, None) or next(repeats, None):
        raise Refusal(ErrorCode.BAD_SEED, f"seed {seed} is in the list twice")
    return items


def _items(texts: Iterable[str]) -> list[_Item]:
    """Numbers that follow one another become one range."""
    items: list[_Item] = []
    before: _Item = ""
    for item in map(_item, texts):
        if type(item) is tuple and type(before) is tuple and item[0] == before[1] + 1:
            before = items[-1] = (before[0], item[1])
        else:
            items.append(before := item)
    return items


def _item(text: str) -> _Item:
    if is_number(text) and (number := int(text)):
        return number, number
    if not (ends := _RANGE.fullmatch(text)):
        return parse_seed(text)
    first, last = int(parse_seed(ends[1])), int(parse_seed(ends[2]))
    if first > last:
        raise Refusal(ErrorCode.BAD_SEED, f"the range {text} runs backwards: write {last}-{first}")
    return first, last


def _expanded(items: Iterable[_Item]) -> Iterator[str]:
    for item in items:
        yield from [item] if isinstance(item, str) else map(str, range(item[0], item[1] + 1))


def _written(items: Iterable[_Item]) -> str:
    return ",".join(
        [i if isinstance(i, str) else f"{i[0]}-{i[1]}" if i[0] < i[1] else str(i[0]) for i in items]
    )
