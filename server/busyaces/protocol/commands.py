"""The command table. It drives parsing, dispatch and `help`, and a test holds protocol.md to it.

Each request is a struct, and its docstring is its help. `values.VALUES` reads its fields.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from msgspec import Struct

from busyaces.game.moves import Move
from busyaces.protocol.values import VALUES


class Request(Struct):
    pass


class Command(NamedTuple):
    verb: str
    request: type[Request]
    arguments: tuple[str, ...]  # The fields that may be given without `key=`, in order.
    topic: str

    @property
    def required(self) -> tuple[str, ...]:
        fields = self.request.__struct_fields__
        return fields[: len(fields) - len(self.request.__struct_defaults__)]

    @property
    def usage(self) -> str:
        words = [self.verb]
        for name in self.request.__struct_fields__:
            word = VALUES[name].shown if name in self.arguments else f"{name}={VALUES[name].shown}"
            words.append(word if name in self.required else f"[{word}]")
        return " ".join(words)


COMMANDS: dict[str, Command] = {}
PLAYING, LOOKING, CONTESTS, ADMIN, OTHER = TOPICS = (
    "Playing",
    "Looking",
    "Tournaments",
    "Organising",
    "Other",
)

R = TypeVar("R", bound=type[Request])


def command(topic: str, verb: str, *arguments: str) -> Callable[[R], R]:
    def register(request: R) -> R:
        COMMANDS[verb] = Command(verb, request, arguments, topic)
        return request

    return register


class Play(Request):
    """A move. It is its own verb, so it has no row in the table."""

    move: Move
    n: int | None = None
    game: str | None = None


@command(PLAYING, "new", "seed", "variant")
class New(Request):
    """Deal a game.

    A seed is a number or a word, and always gives the same deal. Without one, the deal is random.
    In the variant soft, a run moves as one. The game that you leave can be resumed.
    """

    seed: str | None = None
    variant: str = "classic"


@command(PLAYING, "auto")
class Auto(Request):
    """Send up the cards that nothing could still need.

    They are ordinary moves, saved together. With n=K, the first must be the Kth.
    """

    n: int | None = None
    game: str | None = None


@command(PLAYING, "hint")
class Hint(Request):
    """Suggest a move, from the cards that you can see."""


@command(PLAYING, "board")
class Board(Request):
    """Draw the table."""


@command(PLAYING, "state")
class State(Request):
    """Give the whole position, and how to resume it."""


@command(PLAYING, "resign")
class Resign(Request):
    """Give up. The score stands."""

    game: str | None = None


@command(PLAYING, "resume", "game")
class Resume(Request):
    """Go on with a game.

    It needs the game's key or its player's login. The connection that had the game loses it.
    """

    game: str
    key: str | None = None


@command(LOOKING, "journal", "game")
class ShowJournal(Request):
    """Give the moves of your game, or of another."""

    game: str | None = None
    key: str | None = None


@command(LOOKING, "verify")
class Verify(Request):
    """Replay moves and say how the game stands.

    Part the moves with commas. Nothing is stored.
    """

    seed: str
    moves: list[str]
    variant: str = "classic"


@command(LOOKING, "games")
class Games(Request):
    """List casual games, newest first.

    If the reply has more=CURSOR, ask again with after=CURSOR.
    """

    status: str = "any"
    player: str | None = None
    after: str | None = None


@command(LOOKING, "watch", "game")
class Watch(Request):
    """Follow a game, with an event for each move."""

    game: str


@command(LOOKING, "unwatch")
class Unwatch(Request):
    """Stop following."""


@command(CONTESTS, "register", "name")
class Register(Request):
    """Make an account and log in.

    Keep the token: it is shown once.
    """

    name: str


@command(CONTESTS, "login", "name", "token")
class Login(Request):
    """Log in."""

    name: str
    token: str


@command(CONTESTS, "tournaments")
class Tournaments(Request):
    """List the tournaments."""

    after: str | None = None


@command(CONTESTS, "tournament show", "name")
class ShowTournament(Request):
    """Give a tournament's settings."""

    name: str


@command(CONTESTS, "tournament games", "name")
class TournamentGames(Request):
    """List your games, or all once it has closed."""

    name: str
    after: str | None = None


@command(CONTESTS, "standings", "name")
class Standings(Request):
    """Give the ranking."""

    name: str


@command(CONTESTS, "next", "name")
class Next(Request):
    """Play your next deal of a blind tournament.

    If you have an unfinished game there, that is the one that you get.
    """

    name: str


@command(CONTESTS, "enter", "name")
class Enter(Request):
    """Begin a further attempt. The latest counts."""

    name: str


@command(CONTESTS, "submit", "name")
class Submit(Request):
    """Send in a solution to an open tournament.

    Your best for each seed is kept: the higher score, then the fewer moves.
    """

    name: str
    seed: str
    moves: list[str]
    variant: str | None = None


@command(ADMIN, "admin", "token")
class Admin(Request):
    """Unlock the commands below."""

    token: str


@command(ADMIN, "tournament create", "name")
class CreateTournament(Request):
    """Start a tournament.

    kind=blind needs deals=N, and may have dealing, attempts and clock. kind=open needs a list
    such as seeds=1-100,xmas.
    """

    name: str
    kind: str
    deals: int | None = None
    seeds: list[str] | None = None
    variant: str = "classic"
    entry: str = "invite"
    dealing: str | None = None
    attempts: int | None = None
    clock: float | None = None
    closes: float | None = None


@command(ADMIN, "tournament invite", "name", "player")
class Invite(Request):
    """Let a player in, making the account if need be."""

    name: str
    player: str


@command(ADMIN, "tournament remove", "name", "player")
class Remove(Request):
    """Take a player out of the standings.

    Their games are kept, and an invitation lets them back in.
    """

    name: str
    player: str


@command(ADMIN, "tournament set", "name")
class SetTournament(Request):
    """Move the deadline. closes=- lifts it."""

    name: str
    closes: float | None


@command(ADMIN, "tournament close", "name")
class CloseTournament(Request):
    """End all games, and publish everything."""

    name: str


@command(ADMIN, "player reset", "name")
class ResetPlayer(Request):
    """Give a player a new token. The old one stops working."""

    name: str


@command(OTHER, "set")
class Set(Request):
    """Choose how replies look.

    detail=board draws the table after each move, full gives the whole position in the ok line,
    and brief is the fastest. format=json makes each reply line one object.
    """

    detail: str | None = None
    format: str | None = None


@command(OTHER, "rules")
class Rules(Request):
    """Explain the game."""


@command(OTHER, "help", "verb", "subverb")
class Help(Request):
    """List the commands, or explain one."""

    verb: str | None = None
    subverb: str | None = None


@command(OTHER, "ping")
class Ping(Request):
    """Answer ok."""


@command(OTHER, "quit")
class Quit(Request):
    """Leave. Your game is kept."""
