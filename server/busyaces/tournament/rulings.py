"""An organiser's public decisions, and the `record` hash that covers them."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from msgspec import Struct, structs

from busyaces.game.errors import Refusal
from busyaces.text import Word, quoted
from busyaces.tournament.settings import MAX_ATTEMPTS, SETTINGS, TournamentSettings
from busyaces.values import format_time, number

MAX_RULINGS = 10_000

_LONGEST_VALUE = 200  # A ruling quotes only the start of a long list of seeds.
_DEFAULTS = {field.name: field.default for field in structs.fields(TournamentSettings)}


class Action(Word):
    SET = "set"
    EXTEND = "extend"
    RETRY = "retry"
    REMOVE = "remove"
    REINSTATE = "reinstate"  # An invitation to a player who had been removed.


class SettingsChange(Struct, frozen=True):
    changes: Mapping[str, Any]  # Each setting's new value, in the setting's own type.


class RoundDeadline(Struct, frozen=True):
    round: int
    closes: datetime


class Extension(Struct, frozen=True):
    player: str
    round: int | None
    closes: datetime


class RetryGrant(Struct, frozen=True):
    player: str
    round: int | None
    attempt: int  # The one that it begins.


class Removal(Struct, frozen=True):
    player: str


class Reinstatement(Struct, frozen=True):
    player: str


Decision = SettingsChange | RoundDeadline | Extension | RetryGrant | Removal | Reinstatement


class Ruling(Struct, kw_only=True):
    """A decision as it is stored, sent, published and hashed.

    Only `of` writes this form, and only `decision` reads it. All else works on the `Decision`.
    """

    number: int  # From 1, in each tournament.
    time: datetime
    action: Action
    player: str | None = None
    round: int | None = None  # None if it is for the whole tournament.
    change: str | None = None  # The new values, such as `attempt=2`, parted by spaces.
    reason: str | None = None

    def __post_init__(self) -> None:
        """Whatever reads a ruling refuses one that does not say when it decided what."""
        if not self.time.tzinfo:
            raise ValueError("its time has no zone")
        _ = self.decision

    @classmethod
    def of(cls, decision: Decision, number: int, time: datetime, reason: str | None) -> "Ruling":
        values = structs.asdict(decision)
        player, round = values.pop("player", None), values.pop("round", None)
        changes = values.get("changes", values)
        change = " ".join(f"{name}={abridged(value)}" for name, value in changes.items())
        return cls(
            number=number,
            time=time,
            action=_ACTIONS[type(decision)],
            player=player,
            round=round,
            change=change or None,
            reason=reason,
        )

    @property
    def decision(self) -> Decision:
        values = dict(map(_read_value, (self.change or "").split()))
        match self.action, self.player, self.round, values:
            case Action.SET, None, None, _ if values and values.keys() <= SETTINGS.keys():
                return SettingsChange(values)
            case Action.SET, None, int(round), {"closes": datetime() as closes}:
                return RoundDeadline(round, closes)
            case Action.EXTEND, str(player), round, {"closes": datetime() as closes}:
                return Extension(player, round, closes)
            case Action.RETRY, str(player), round, {"attempt": int(attempt)}:
                return RetryGrant(player, round, attempt)
            case Action.REMOVE, str(player), None, _:
                return Removal(player)
            case Action.REINSTATE, str(player), None, _:
                return Reinstatement(player)
        raise ValueError(f"its player, round and change do not fit the action {self.action}")

    def without_seeds(self) -> "Ruling":
        """For whoever may not know an open tournament's seeds yet."""
        pairs = (self.change or "").split()
        shown = ["seeds=..." if pair.startswith("seeds=") else pair for pair in pairs]
        return structs.replace(self, change=" ".join(shown) or None)

    def bears_on(self, round: int) -> bool:
        """Whether it belongs to a round's record.

        A longer clock alone does not, since it can come after the round has ended.
        """
        if self.round is not None:
            return self.round == round
        decision = self.decision
        return not (isinstance(decision, SettingsChange) and [*decision.changes] == ["clock"])


_ACTIONS = {
    SettingsChange: Action.SET,
    RoundDeadline: Action.SET,
    Extension: Action.EXTEND,
    RetryGrant: Action.RETRY,
    Removal: Action.REMOVE,
    Reinstatement: Action.REINSTATE,
}
_READERS: dict[str, Callable[[str], object]] = {
    **{name: setting.type.parse for name, setting in SETTINGS.items()},
    "seeds": str,  # The list may be abridged.
    "attempt": number(1, MAX_ATTEMPTS + MAX_RULINGS).parse,
}


def _read_value(pair: str) -> tuple[str, Any]:
    name, _, text = pair.partition("=")
    if name not in _READERS:
        raise ValueError(f"it changes {quoted(name)}, which is no setting")
    try:
        return name, _READERS[name](text)
    except Refusal as refusal:
        raise ValueError(refusal.message) from None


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


def abridged(value: object) -> str:
    """A value as a ruling's `change` has it."""
    text = written(value)
    return f"{text[:_LONGEST_VALUE]}..." if len(text) > _LONGEST_VALUE else text


def written(value: object) -> str:
    """A value as the protocol writes it, without quotes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return str(format_time(value))
    if isinstance(value, float):
        return f"{value:f}".rstrip("0").rstrip(".")
    return "-" if value is None else str(value)
