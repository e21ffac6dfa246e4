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
from busyaces.tournament.choices import Count, Dealing, DealPool, EntryRule, Kind, Rank
from busyaces.values import ValueType

MAX_DEALS = 100_000
MAX_ATTEMPTS = 1000
MAX_ENTRANTS = 10_000
MAX_ROUNDS = 100
MAX_TIGHT_DEALS = 10_000  # In all rounds together, since each must be searched for.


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
    entry: Annotated[EntryRule | None, Setting(values.one_of(*EntryRule), "Who may play.")] = (
        EntryRule.INVITE
    )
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
    pool: Annotated[
        DealPool, Setting(values.one_of(*DealPool), "Any deals, or only tight ones.", Kind.BLIND)
    ] = DealPool.ANY
    opens: Annotated[datetime | None, Setting(values.TIME, "When play may begin.")] = None
    rounds: Annotated[
        int | None,
        Setting(
            values.or_none(values.number(1, MAX_ROUNDS)),
            "Rounds, each with that many fresh deals.",
            Kind.BLIND,
        ),
    ] = None
    every: Annotated[
        float | None, Setting(values.SECONDS, "The length of a round.", Kind.BLIND)
    ] = None
    count: Annotated[
        Count,
        Setting(values.one_of(*Count), "Rank all ended rounds, or only the latest.", Kind.BLIND),
    ] = Count.ALL

    @property
    def needs_private_deals(self) -> bool:
        """Whether a player could see shared deals twice, with a second account or attempt."""
        return self.entry is EntryRule.ANYONE or self.attempts > 1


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
    _check_times(settings)
    if settings.pool is DealPool.TIGHT:
        _check_tight(settings)
    return settings


def as_given(settings: TournamentSettings) -> dict[str, Any]:
    """As an organiser gives them: None for what does not fit the kind, or follows from the rest."""
    given = {
        name: value if SETTINGS[name].only_for in (None, settings.kind) else None
        for name, value in settings_of(settings).items()
    }
    return given | {"closes": None} if settings.rounds else given


def _check_times(s: TournamentSettings) -> None:
    if (s.rounds is None) != (s.every is None):
        raise _bad("rounds=N and every=SECONDS go together, as in rounds=4 every=86400")
    if s.rounds and s.closes:
        raise _bad("with rounds, the end follows from opens= and every=: leave closes= out")
    if s.deals * (s.rounds or 1) > MAX_SEEDS:
        raise Refusal(ErrorCode.LIMIT, f"all the rounds together have {MAX_SEEDS:,} deals at most")
    if not s.rounds and s.count is not Count.ALL:
        raise _bad("count= is for tournaments with rounds=")
    if s.opens and s.closes and s.closes <= s.opens:
        raise _bad("closes= must come after opens=")


def _check_tight(s: TournamentSettings) -> None:
    if s.dealing is not Dealing.SHARED:
        raise _bad("tight deals are shared by all, so they need entry=invite and one attempt")
    if s.deals * (s.rounds or 1) > MAX_TIGHT_DEALS:
        raise Refusal(ErrorCode.LIMIT, f"a tournament has {MAX_TIGHT_DEALS:,} tight deals at most")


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
