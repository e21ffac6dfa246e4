"""The lines that the server sends, as structs. A field that is UNSET is left out."""

from typing import ClassVar

from msgspec import UNSET, Struct, UnsetType

from busyaces.game.cards import NAMES
from busyaces.game.errors import Refusal
from busyaces.game.rules import Game


class Line(Struct, kw_only=True):
    TYPE: ClassVar[str] = "ok"


# Notes and rows, then one `ok` or `err`.
Reply = list[Line]


class Ok(Line):
    pass


class Hello(Line, kw_only=True):
    TYPE = "hello"
    protocol: int = 1
    server: str = "busyaces"
    message: str = "Welcome to Busy Aces. Type new to play, rules to learn how, or help."


class Note(Line):
    TYPE = "note"
    text: str


class Err(Line, kw_only=True):
    TYPE = "err"
    code: str
    n: int | UnsetType = UNSET
    message: str

    @classmethod
    def of(cls, refusal: Refusal) -> "Err":
        n = UNSET if refusal.n is None else refusal.n
        return cls(code=refusal.code, n=n, message=refusal.message)


class GameLine(Line, kw_only=True):
    """How a game stands. The brief fields are always there."""

    game: str | UnsetType = UNSET
    key: str | UnsetType | None = UNSET
    seed: str | UnsetType | None = UNSET
    variant: str | UnsetType = UNSET
    player: str | UnsetType | None = UNSET
    tournament: str | UnsetType = UNSET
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
            legal=[move.text for move in view.legal()] if game.status == "playing" else [],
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


class Hinted(Line):
    move: str
    reason: str


class Chosen(Line):
    detail: str
    format: str


class Listed(Line):
    count: int
    more: str | UnsetType = UNSET


class Account(Line, kw_only=True):
    tournament: str | UnsetType = UNSET
    player: str
    token: str | UnsetType = UNSET
    existing: str | UnsetType = UNSET
    attempt: int | UnsetType = UNSET


class TournamentLine(Line, kw_only=True):
    name: str
    kind: str
    status: str  # running or closed
    variant: str
    entry: str
    deals: int
    dealing: str | None
    attempts: int
    clock: float | None
    closes: str | None
    closed: str | None
    commitment: str | None
    secret: str | UnsetType = UNSET
    digest: str | UnsetType = UNSET
    seeds: list[str] | UnsetType = UNSET  # A range such as 1-100 is one item.


class TournamentRow(TournamentLine):
    TYPE = "row"


class EntrantRow(Line):
    TYPE = "row"
    player: str
    attempt: int
    removed: str


class Standing(Line, kw_only=True):
    """An entrant's totals. What a blind tournament still hides is None."""

    TYPE = "row"
    rank: int | None
    player: str
    played: int
    wins: int | None
    score: int | None
    moves: int | None
