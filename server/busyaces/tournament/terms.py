"""A tournament's terms, and what a ruling does to them. The server and the audit both use this."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.tournament.rulings import (
    Decision,
    EntrantState,
    Extension,
    Reinstatement,
    Removal,
    RetryGrant,
    RoundDeadline,
    SettingsChange,
)
from busyaces.tournament.settings import SETTINGS

_CHANGEABLE_IN_PLAY = ("closes", "clock")
_SHAPE = {"kind", "rounds"}
_TIMETABLE = {*_SHAPE, "opens", "every"}


class Terms(Struct, frozen=True):
    """As much as is known of what rulings can change.

    The server starts from what it has stored. The audit cannot know the first settings, so it
    starts from nothing, and ends with just what the rulings have decided.
    """

    settings: Mapping[str, Any] = {}
    deadlines: Mapping[int, datetime] = {}  # By round. One that is missing follows from `every`.
    entrants: Mapping[str, EntrantState] = {}

    def entrant(self, player: str) -> EntrantState:
        return self.entrants.get(player) or EntrantState(player, attempt=1, removed=False)


def apply_ruling(terms: Terms, decision: Decision, *, has_started: bool) -> Terms:
    """Raises `Refusal` if nobody could rule so on these terms."""
    match decision:
        case SettingsChange(changes):
            if has_started:
                _require_changeable_in_play(terms.settings, changes)
            deadlines = {} if changes.keys() & _TIMETABLE else terms.deadlines
            settings = {**_outlasting(terms.settings, changes), **changes}
            return replace(terms, settings=settings, deadlines=deadlines)
        case RoundDeadline(round, closes):
            return replace(terms, deadlines={**terms.deadlines, round: closes})
        case Extension(player, _, closes):
            entrant = replace(terms.entrant(player), closes=closes)
        case RetryGrant(player, _, attempt):
            entrant = terms.entrant(player)
            if attempt <= entrant.attempt:
                raise Refusal(ErrorCode.DENIED, f"{player} has begun attempt {attempt} already")
            entrant = replace(entrant, attempt=attempt, retries=entrant.retries + 1)
        case Removal(player):
            entrant = replace(terms.entrant(player), removed=True)
        case Reinstatement(player):
            entrant = replace(terms.entrant(player), removed=False)
    return replace(terms, entrants={**terms.entrants, player: entrant})


def _require_changeable_in_play(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
    if fixed := [name for name in changes if name not in _CHANGEABLE_IN_PLAY]:
        raise Refusal(
            ErrorCode.DENIED,
            f"play has started, so {fixed[0]}= stays: only closes= and clock= can change",
        )
    if changes.get("clock") and "clock" in settings:
        clock = settings["clock"]
        if clock is None or changes["clock"] < clock:
            raise Refusal(ErrorCode.DENIED, "play has started, so the clock can only grow")


def _outlasting(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings that still hold after the changes."""
    if "kind" in changes:
        settings = {name: value for name, value in settings.items() if not SETTINGS[name].only_for}
    if changes.keys() & _SHAPE and not settings.get("opens"):  # Rounds fill in a blank opening.
        settings = {name: value for name, value in settings.items() if name != "opens"}
    return settings
