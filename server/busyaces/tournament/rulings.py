"""An organiser's public decisions, and the `record` hash that covers them."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime

from msgspec import Struct, structs

from busyaces.text import Word
from busyaces.tournament.settings import SETTINGS, TournamentSettings
from busyaces.values import format_time

MAX_RULINGS = 10_000

_LONGEST_VALUE = 200  # A ruling quotes only the start of a long list of seeds.
_DEFAULTS = {field.name: field.default for field in structs.fields(TournamentSettings)}


class Action(Word):
    SET = "set"
    EXTEND = "extend"
    RETRY = "retry"
    REMOVE = "remove"
    REINSTATE = "reinstate"  # An invitation to a player who had been removed.


class Ruling(Struct, kw_only=True):
    number: int = 0  # The store numbers a tournament's rulings from 1.
    time: datetime
    action: Action
    player: str | None = None
    round: int | None = None  # None if it is for the whole tournament.
    change: str | None = None  # The new values, such as `attempt=2`, parted by spaces.
    reason: str | None = None

    def bears_on(self, round: int) -> bool:
        """Whether it belongs to a round's record.

        A longer clock alone does not, since it can come after the round has ended.
        """
        if self.round is not None:
            return self.round == round
        return not re.fullmatch(r"clock=\S+", self.change or "")


class EntrantState(Struct):
    """What the rulings, and the entrant's own attempts, have made of an entrant."""

    player: str
    attempt: int
    removed: bool
    retries: int = 0
    closes: datetime | None = None  # An extension.


def record_hash(
    settings: TournamentSettings,
    facts: Mapping[str, object],
    entrants: Iterable[EntrantState],
    rulings: Iterable[Ruling],
) -> str:
    """Published records depend on every byte of this, so it never changes.

    `facts` has the `commitment`, `digest`, `round` and `closed` of the tournament or round.
    A setting at its default is left out, so adding a setting changes no record.
    """
    chosen = {n: v for n in SETTINGS if (v := getattr(settings, n)) != _DEFAULTS[n]}
    fields = {"name": settings.name, **chosen, **facts}
    document = {
        "tournament": {name: written(value) for name, value in fields.items() if value is not None},
        "entrants": sorted([*map(written, structs.astuple(entrant))] for entrant in entrants),
        "rulings": [[*map(written, structs.astuple(ruling))] for ruling in rulings],
    }
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def written_change(changes: Mapping[str, object]) -> str:
    """A ruling's `change`."""
    values = {name: written(value) for name, value in changes.items()}
    return " ".join(
        f"{name}={value[:_LONGEST_VALUE]}{'...' * (len(value) > _LONGEST_VALUE)}"
        for name, value in values.items()
    )


def written(value: object) -> str:
    """A value as the protocol writes it, without quotes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return str(format_time(value))
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".")
    return "-" if value is None else str(value)
