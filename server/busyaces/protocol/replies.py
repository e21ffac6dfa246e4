"""The lines that the server sends, as structs. A field that is UNSET is left out."""

from datetime import datetime
from typing import ClassVar

from msgspec import UNSET, Struct, UnsetType

from busyaces.game.cards import NAMES
from busyaces.game.errors import REFUSAL_DETAILS, Refusal
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.protocol.reply_style import Detail, Format, Switch
from busyaces.tournament.choices import TournamentStatus
from busyaces.tournament.ranking import Standing
from busyaces.tournament.rulings import Ruling
from busyaces.tournament.settings import TournamentSettings


class Line(Struct, kw_only=True):
    TYPE: ClassVar[str] = "ok"
    FIRST: ClassVar[tuple[str, ...]] = ()  # The fields that lead, if not in the struct's order.


# Notes and rows, then one `ok` or `err`.
ReplyLines = list[Line]


class Ok(Line):
    pass


class Hello(Line, kw_only=True):
    TYPE = "hello"
    protocol: int = 1
    server: str = "busyaces"
    version: str
    message: str = "Type start, or help"  # With a longer one, the line would not fit 80 columns.


class Note(Line):
    TYPE = "note"
    text: str


class Err(Line, kw_only=True):
    TYPE = "err"
    code: str
    n: int | UnsetType = UNSET
    awaits: str | UnsetType = UNSET
    opens: str | UnsetType = UNSET
    needs: str | UnsetType = UNSET
    risk: str | UnsetType = UNSET
    message: str

    @classmethod
    def of(cls, refusal: Refusal) -> "Err":
        n = UNSET if refusal.n is None else refusal.n
        details = {name: getattr(refusal, name) or UNSET for name in REFUSAL_DETAILS}
        return cls(code=refusal.code, n=n, message=refusal.message, **details)


class GameLine(Line, kw_only=True):
    """How a game stands. The brief fields are always there."""

    game: str | UnsetType = UNSET
    key: str | UnsetType | None = UNSET
    seed: str | UnsetType | None = UNSET
    variant: str | UnsetType = UNSET
    player: str | UnsetType | None = UNSET
    tournament: str | UnsetType = UNSET
    round: int | UnsetType = UNSET
    attempt: int | UnsetType = UNSET
    deal: int | UnsetType = UNSET
    sequence: int | UnsetType = UNSET
    n: int
    status: str
    score: int
    move: str | UnsetType | None = UNSET
    card: str | UnsetType | None = UNSET
    reason: str | UnsetType = UNSET
    finished: str | UnsetType = UNSET
    clock_left: float | UnsetType = UNSET
    kept: str | UnsetType = UNSET
    moves: list[str] | UnsetType = UNSET
    stock: int | UnsetType = UNSET
    waste: list[str] | UnsetType = UNSET
    foundations: list[str | None] | UnsetType = UNSET
    tableau: list[tuple[str, ...]] | UnsetType = UNSET
    legal: list[str] | UnsetType = UNSET

    @classmethod
    def brief(cls, game: Game) -> "GameLine":
        return cls(n=game.n, status=game.status, score=game.score)

    @classmethod
    def position(cls, game: Game) -> "GameLine":
        view = game.view()
        return cls(
            n=game.n,
            status=game.status,
            score=game.score,
            stock=view.stock,
            waste=[NAMES[card] for card in view.waste],
            foundations=[NAMES[top] if top else None for top in view.foundations],
            tableau=view.tableau(),
            legal=[move.text for move in view.legal()] if game.status == PLAYING else [],
        )


class GameRow(GameLine):
    TYPE = "row"


class GameEvent(GameLine):
    TYPE = "event"


class WatchEnded(Line, kw_only=True):
    TYPE = "event"
    game: str
    watching: str = "no"
    message: str


class HintLine(Line):
    move: str
    reason: str


class StyleLine(Line):
    detail: Detail
    format: Format
    colour: Switch | UnsetType = UNSET
    symbols: Switch | UnsetType = UNSET
    auto: Switch | UnsetType = UNSET


class UnseenLine(Line):
    stock: int
    unseen: list[str]


class ListEnd(Line):
    count: int
    more: str | UnsetType = UNSET
    rounds: int | UnsetType = UNSET  # How many of them the standings count.


class AccountLine(Line, kw_only=True):
    tournament: str | UnsetType = UNSET
    player: str
    token: str | UnsetType = UNSET
    existing: str | UnsetType = UNSET
    round: int | UnsetType = UNSET
    attempt: int | UnsetType = UNSET
    closes: datetime | UnsetType = UNSET


class TournamentLine(TournamentSettings, Line, kw_only=True):
    FIRST = (
        *("name", "kind", "status", "variant", "entry", "deals", "dealing", "attempts", "clock"),
        *("closes", "closed", "commitment"),
    )
    name: str
    status: TournamentStatus
    closed: datetime | None
    commitment: str | None
    secret: str | UnsetType = UNSET
    digest: str | UnsetType = UNSET
    record: str | UnsetType = UNSET
    round: int | UnsetType | None = UNSET  # The one that this line is about, or the current one.
    ended: list[int] | UnsetType = UNSET  # The rounds that have results.
    ready: str | UnsetType = UNSET  # It is `no` while its deals are being found.
    waiting: str | UnsetType = UNSET  # It is `yes` while a missed deadline awaits the organiser.
    held: str | UnsetType = UNSET  # It is `no` for a round that ended with no game dealt.
    # On the wire the seeds are a list, in which a range such as 1-100 is one item.
    seeds: list[str] | UnsetType = UNSET  # type: ignore[assignment]


class TournamentRow(TournamentLine):
    TYPE = "row"


class EntrantRow(Line):
    TYPE = "row"
    player: str
    attempt: int
    removed: str
    retries: int | UnsetType = UNSET
    closes: datetime | UnsetType = UNSET


class RulingRow(Ruling, Line):
    TYPE = "row"


class ActivityRow(Line, kw_only=True):
    TYPE = "row"
    game: str
    round: int | UnsetType = UNSET
    attempt: int | None
    deal: int | None
    dealt: datetime | None
    moved: datetime | None
    reason: str | None


class StandingRow(Standing, Line):
    TYPE = "row"


class BestRow(Line, kw_only=True):
    TYPE = "row"
    rank: int
    player: str | None
    game: str
    n: int
    status: str
    score: int
    undos: int
    hints: int
    repeat: str


class BestEnd(Line):
    count: int
    seed: str
    variant: str


class ConnectionRow(Line, kw_only=True):
    TYPE = "row"
    address: str | None
    player: str | None
    admin: str
    game: str | None
    connected: int  # This and `idle` are seconds.
    idle: int


class TargetLine(Line, kw_only=True):
    target: str
    until: datetime | UnsetType | None = UNSET
    connections: int | UnsetType = UNSET


class BanRow(Line):
    TYPE = "row"
    target: str
    until: datetime | None
    reason: str | None


class ErasedLine(Line, kw_only=True):
    player: str | UnsetType = UNSET
    games: int
    tournaments: int | UnsetType = UNSET  # Those that keep the player's name and games.
