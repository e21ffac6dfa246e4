"""A tournament's settings, each declared once, as a field of `TournamentSettings`.

The `tournament create` request and its flags, the `tournament show` reply, the stored row and an
export's manifest all follow from those fields.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from msgspec import Meta, Struct

from busyaces import values
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import MAX_SEEDS, count_seeds, shortest_list
from busyaces.tournament.choices import Dealing, Entry, Kind, Rank
from busyaces.values import ValueType

MAX_DEALS = 100_000
MAX_ATTEMPTS = 1000
MAX_ENTRANTS = 10_000


class Setting(NamedTuple):
    type: ValueType
    help: str  # For its flag.
    only_for: Kind | None = None


class TournamentSettings(Struct, kw_only=True):
    """A field's default also holds for tournaments and manifests that are older than the field."""

    name: str | None = None  # Not a setting, but every struct that has the settings has it too.
    kind: Annotated[
        Kind, Setting(values.one_of(Kind.BLIND, Kind.OPEN), "Implied by --deals or --seeds.")
    ]
    deals: Annotated[
        int,
        Meta(ge=1, le=MAX_SEEDS),
        Setting(values.number(1, MAX_DEALS), "The number of secret deals.", Kind.BLIND),
    ]
    seeds: Annotated[
        str | None,
        Setting(
            ValueType("SEEDS", lambda text: shortest_list(text, MAX_DEALS)),
            "The published seeds, such as 1-100 or @FILE.",
            Kind.OPEN,
        ),
    ] = None
    variant: Annotated[
        Literal["classic", "soft"],
        Setting(values.VARIANT, "In soft, a run moves as one."),
    ] = "classic"
    entry: Annotated[Entry | None, Setting(values.one_of(*Entry), "Who may play.")] = Entry.INVITE
    dealing: Annotated[
        Dealing | None,
        Setting(
            values.one_of(*Dealing), "The same deals for all, or each entrant's own.", Kind.BLIND
        ),
    ] = None
    attempts: Annotated[
        int, Setting(values.number(1, MAX_ATTEMPTS), "Tries at the tournament.", Kind.BLIND)
    ] = 1
    clock: Annotated[
        float | None, Setting(values.SECONDS, "The time for each deal.", Kind.BLIND)
    ] = None
    closes: Annotated[
        datetime | None, Setting(values.TIME, "A deadline, such as 2030-01-31T18:00:00Z.")
    ] = None
    rank: Annotated[
        Rank, Setting(values.one_of(*Rank), "By wins, or by the fewest moves.", Kind.BLIND)
    ] = Rank.WINS

    @property
    def needs_private_deals(self) -> bool:
        """Whether a player could see shared deals twice, with a second account or attempt."""
        return self.entry is Entry.ANYONE or self.attempts > 1


SETTINGS: dict[str, Setting] = {
    name: hint.__metadata__[-1]
    for name, hint in get_type_hints(TournamentSettings, include_extras=True).items()
    if name != "name"
}


def settings_of(source: TournamentSettings) -> dict[str, Any]:
    """The settings alone, for copying from one struct that has them to another."""
    return {name: getattr(source, name) for name in SETTINGS}


def new_settings(given: Mapping[str, Any]) -> TournamentSettings:
    """Fill in the defaults. Raises `Refusal` if the settings do not fit together."""
    kind = given["kind"]
    if kind is Kind.BLIND and ("deals" not in given or "seeds" in given):
        raise _bad("a blind tournament takes deals=N, and no seeds: the server keeps those secret")
    if kind is Kind.OPEN and "seeds" not in given:
        raise _bad("an open tournament needs seeds=, such as seeds=1-100")
    for name, setting in SETTINGS.items():
        if name in given and setting.only_for not in (None, kind):
            raise _bad(f"{name}= is for {setting.only_for} tournaments only")
    fields = dict(given)
    if kind is Kind.OPEN:
        fields["deals"] = count_seeds(given["seeds"])
    settings = TournamentSettings(**fields)
    if kind is Kind.BLIND:
        settings.dealing = _dealing(settings)
    return settings


def _dealing(settings: TournamentSettings) -> Dealing:
    if not settings.needs_private_deals:
        return settings.dealing or Dealing.SHARED
    if settings.dealing is Dealing.SHARED:
        raise _bad(
            "with entry=anyone or several attempts, a player could see shared deals twice: "
            "use dealing=private"
        )
    return Dealing.PRIVATE


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
