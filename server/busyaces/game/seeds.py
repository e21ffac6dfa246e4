"""Seeds, and lists of them such as `1-1000,xmas`."""

import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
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


def parse_seeds(text: str, most: int = MAX_SEEDS) -> list[str]:
    """Every seed of a list. Its size is checked first, so a huge range costs nothing."""
    return list(_expanded(_checked_items(text, most)))


def shortest_list(text: str, most: int) -> str:
    """The list as `format_seeds` writes it. The cost follows the text and not the seeds."""
    return _joined(_checked_items(text, most))


def each_seed(checked: str) -> Iterator[str]:
    """The seeds of a list that `shortest_list` gave."""
    return _expanded(map(_item, checked.split(",")))


def count_seeds(checked: str) -> int:
    ranges = [item.split("-") for item in checked.split(",") if "-" in item and item[0].isdigit()]
    return checked.count(",") + 1 + sum(int(last) - int(first) for first, last in ranges)


def _checked_items(text: str, most: int) -> list[str | range]:
    items = [_item(item) for item in text.replace(",", " ").split()]
    words = [item for item in items if isinstance(item, str)]
    ranges = sorted((item.start, item.stop) for item in items if isinstance(item, range))
    size = len(words) + sum(stop - start for start, stop in ranges)
    if not size:
        raise Refusal(ErrorCode.BAD_SEED, "the list has no seeds: write it like 1-1000,xmas")
    if size > most:
        raise Refusal(ErrorCode.LIMIT, f"the list has {size:,} seeds, and {most:,} is the most")
    overlaps = (start for (_, stop), (start, _) in pairwise(ranges) if start < stop)
    repeats = (word for word, count in Counter(words).items() if count > 1)
    if seed := next(overlaps, None) or next(repeats, None):
        raise Refusal(ErrorCode.BAD_SEED, f"seed {seed} is in the list twice")
    return items


def _expanded(items: Iterable[str | range]) -> Iterator[str]:
    for item in items:
        yield from [item] if isinstance(item, str) else map(str, item)


def _item(text: str) -> str | range:
    """A word, or a range of numbers, which may be just one."""
    if not (ends := _RANGE.fullmatch(text)):
        seed = parse_seed(text)
        return range(int(seed), int(seed) + 1) if seed.isdigit() else seed
    first, last = (int(parse_seed(end)) for end in ends.groups())
    if first > last:
        raise Refusal(ErrorCode.BAD_SEED, f"the range {text} runs backwards: write {last}-{first}")
    return range(first, last + 1)


def format_seeds(seeds: Iterable[str]) -> str:
    """The shortest list that `parse_seeds` reads back in the same order."""
    return _joined(map(_item, seeds))


def _joined(items: Iterable[str | range]) -> str:
    merged: list[str | range] = []
    for item in items:
        last = merged[-1] if merged else None
        if isinstance(item, range) and isinstance(last, range) and last.stop == item.start:
            merged[-1] = range(last.start, item.stop)
        else:
            merged.append(item)
    return ",".join(map(_written, merged))


def _written(item: str | range) -> str:
    if isinstance(item, str):
        return item
    return str(item.start) if item.stop == item.start + 1 else f"{item.start}-{item.stop - 1}"
