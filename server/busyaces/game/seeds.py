"""Seeds, and lists of them such as `1-1000,xmas`."""

import re
import secrets
from collections.abc import Iterable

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
    items = [_item(item) for item in text.replace(",", " ").split()]
    size = sum(1 if isinstance(item, str) else item.stop - item.start for item in items)
    if not size:
        raise Refusal(ErrorCode.BAD_SEED, "the list has no seeds: write it like 1-1000,xmas")
    if size > most:
        raise Refusal(ErrorCode.LIMIT, f"the list has {size:,} seeds, and {most:,} is the most")
    seeds: dict[str, None] = {}
    for item in items:
        for seed in [item] if isinstance(item, str) else map(str, item):
            if seed in seeds:
                raise Refusal(ErrorCode.BAD_SEED, f"seed {seed} is in the list twice")
            seeds[seed] = None
    return list(seeds)


def _item(text: str) -> str | range:
    if not (ends := _RANGE.fullmatch(text)):
        return parse_seed(text)
    first, last = (int(parse_seed(end)) for end in ends.groups())
    if first > last:
        raise Refusal(ErrorCode.BAD_SEED, f"the range {text} runs backwards: write {last}-{first}")
    return range(first, last + 1)


def format_seeds(seeds: Iterable[str]) -> str:
    """The shortest list that `parse_seeds` reads back in the same order."""
    runs: list[list[str]] = []
    for seed in seeds:
        if runs and seed.isdigit() and runs[-1][1] == str(int(seed) - 1):
            runs[-1][1] = seed
        else:
            runs.append([seed, seed])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)
