"""All that is on the screen at one moment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from busyaces.game.view import View
from busyaces_client.terminal.places import Spot

CHEER_STEPS = 80


@dataclass(kw_only=True)
class Scene:
    view: View
    title: str
    figures: Sequence[tuple[str, str]]  # Each with its label: the score, the moves, the clock.
    keys: Sequence[tuple[str, str]]  # Each key, and what it does.
    message: str = ""
    alarm: bool = False
    move: str | None = None  # The latest, whose card stands out.
    picked: Spot | None = None
    cursor: Spot | None = None
    lit: Collection[str] = ()
    dragged_to: tuple[int, int] | None = None
    cheer: int = 0  # Steps since a win, up to CHEER_STEPS.
    progress: float | None = None  # From 0 to 1, in a replay.
