"""Describes deals, moves and results in the players' words."""

import math
import re
from collections.abc import Mapping
from typing import Any

from busyaces.game.cards import DECK_SIZE
from busyaces.game.moves import DRAW, MOVES, UNDO
from busyaces.game.status import Status
from busyaces.text import counted, printable

_DAILY_SEED = re.compile(r"daily-([0-9]{4}-[0-9]{2}-[0-9]{2})")
_RANDOM_SEED = re.compile(r"[st][0-9a-f]{32}")
_ENDINGS: dict[str, str] = {
    Status.WON: "Won",
    Status.LOST: "Lost: no move can make progress",
    Status.RESIGNED: "Resigned",
    Status.TIMEOUT: "Out of time",
}


def deal_name(seed: str | None) -> str:
    if seed is None:
        return "a secret deal"
    if day := _DAILY_SEED.fullmatch(seed):
        return f"deal of {day[1]}"
    return "a random deal" if is_random(seed) else f"deal {seed}"


def is_random(seed: str | None) -> bool:
    """Whether the server made the seed up, so that nobody else will have played it."""
    return seed is None or _RANDOM_SEED.fullmatch(seed) is not None


def clock_text(seconds: float) -> str:
    minutes, second = divmod(math.ceil(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def describe_run(card: str, count: int) -> str:
    return card if count == 1 else f"{card} and {counted(count - 1, 'card')} on it"


def describe_move(move: str | None, card: str | None) -> str:
    """A move in words, such as `5H from the waste to column 7`."""
    played = MOVES.get(move or "")
    if played is None:
        return ""
    if played is DRAW:
        return f"drew {card}"
    if played is UNDO:
        return f"took back {card}"
    source = f"column {played.source}" if played.source else "the waste"
    target = f"column {played.target}" if played.target else "a foundation"
    return f"{describe_run(str(card), played.count)} from {source} to {target}"


def describe_outcome(status: str, score: int, n: int) -> str:
    if status == Status.WON:
        return f"Won in {counted(n, 'move')}."
    end = _ENDINGS.get(status, "Unfinished")
    return f"{end}. Score {score}/{DECK_SIZE} after {counted(n, 'move')}."


def game_summary(fields: Mapping[str, Any]) -> str:
    """One line for a list of games, made from a journal's headers or a server's row."""

    def field(name: str, max_length: int, missing: str = "-") -> str:
        value = fields.get(name)
        return printable(missing if value is None else str(value))[:max_length]

    deal = deal_name(field("seed", 64))[:18]
    return (
        f"{field('player', 10, 'anonymous'):10} {deal:18} {field('variant', 7):7}  "
        f"score {field('score', 3):>3}  moves {field('n', 5):>3}"
    )


def reconnecting(cause: str | None) -> str:
    """What to say while the server is away for this cause, or with None, once it is back."""
    return "Connected again." if cause is None else f"{sentence(cause)} Trying again."


def sentence(text: str) -> str:
    """The text with a capital and a full stop. A leading address or path keeps its case."""
    if text.partition(" ")[0].rstrip(":,").isalpha():
        text = text[:1].upper() + text[1:]
    return text if not text or text.endswith((".", "!", "?")) else text + "."
