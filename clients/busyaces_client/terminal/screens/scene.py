"""A description of everything on the screen at one moment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from busyaces.game.typed_moves.places import Spot
from busyaces.game.view import View

WIN_ANIMATION_STEPS = 80


@dataclass(kw_only=True)
class Scene:
    view: View
    title: str
    figures: Sequence[tuple[str, str]]  # The labels and values in the top bar.
    keys: Sequence[tuple[str, str]]  # The keys in the bottom bar, with their labels.
    message: str = ""
    alarm: bool = False  # Whether the message is shown as an error.
    move: str | None = None  # The latest move, whose cards are highlighted.
    picked: Spot | None = None
    cursor: Spot | None = None
    lit: Collection[str] = ()  # The places that the picked cards can go to.
    dragged_to: tuple[int, int] | None = None
    win_step: int = 0  # How far the animation of a win has run, up to WIN_ANIMATION_STEPS.
    progress: float | None = None  # How full a replay's progress bar is, from 0 to 1.
