"""The command table. It drives parsing, permissions, scheduling and `help`.

Each request is a struct, and its docstring is its help. `fields.py` gives its fields' types.
A test holds protocol.md to the table.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import Any, TypeVar, final

from msgspec import Struct

from busyaces.game.moves import Move
from busyaces.game.typed_moves import TypedMove
from busyaces.protocol.fields import FIELD_TYPES
from busyaces.protocol.reply_style import Detail, Format, Switch
from busyaces.tournament.settings import SETTINGS


class Request(Struct):
    pass


class Access(Enum):
    """Who may send a command."""

    ANYONE = auto()
    PLAYER = auto()  # A connection that has logged in.
    ADMIN = auto()  # A connection that has sent the admin token.


class Priority(IntEnum):
    """A command's class of work. A lower class never makes a higher one wait for long."""

    PLAY = 0  # Its cost is small and does not grow with the store, so it runs at once.
    LOOK = 1  # Its cost follows the size of its reply. Connections take turns.
    BACKGROUND = 2  # It works in short steps, or waits for work that does.


class Topic(Enum):
    """The heading under which `help` lists a command."""

    PLAYING = "Playing"
    LOOKING = "Looking"
    TOURNAMENTS = "Tournaments"
    ORGANISING = "Organising"
    OPERATING = "Operating"
    OTHER = "Other"


@dataclass(frozen=True)
class Command:
    verb: str
    request: type[Request]
    arguments: tuple[str, ...]  # The fields that may be given without `key=`, in order.
    topic: Topic
    access: Access
    priority: Priority

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The request's fields. One called `settings` stands for all of a tournament's settings."""
        own = self.request.__struct_fields__
        return tuple(f for name in own for f in (SETTINGS if name == "settings" else [name]))

    @cached_property
    def required(self) -> tuple[str, ...]:
        own = self.request.__struct_fields__
        own = own[: len(own) - len(self.request.__struct_defaults__)]
        return tuple("kind" if name == "settings" else name for name in own)

    @property
    def usage(self) -> str:
        words = [self.verb]
        for name in self.fields:
            value = FIELD_TYPES[name].placeholder
            word = value if name in self.arguments else f"{name}={value}"
            words.append(word if name in self.required else f"[{word}]")
        return " ".join(words)

    def request_with(self, fields: Mapping[str, object]) -> Request:
        if "settings" not in self.request.__struct_fields__:
            return self.request(**fields)
        settings = {name: value for name, value in fields.items() if name in SETTINGS}
        others = {name: value for name, value in fields.items() if name not in SETTINGS}
        return self.request(**others | {"settings": settings})


COMMANDS: dict[str, Command] = {}

R = TypeVar("R", bound=type[Request])


def command(form: str, topic: Topic, access: Access, priority: Priority) -> Callable[[R], R]:
    """Add a row to the table. In `form`, the words in capitals are the positional arguments."""
    verb = " ".join(word for word in form.split() if word.islower())
    arguments = tuple(word.lower() for word in form.split() if word.isupper())

    def register(request: R) -> R:
        COMMANDS[verb] = Command(verb, request, arguments, topic, access, priority)
        return request

    return register


class Play(Request, gc=False):
    """A move. It is its own verb, so it has no row in `COMMANDS`."""

    move: Move
    n: int | None = None
    game: str | None = None

    @property
    def line(self) -> list[TypedMove]:
        return [TypedMove(self.move.text, self.move)]


@final
class PlayTyped(Request):
    """Any line of moves, as the reader of typed moves understands it."""

    line: list[TypedMove]
    n: int | None = None
    game: str | None = None

    @classmethod
    def of(
        cls, moves: Sequence[Move], n: int | None = None, game: str | None = None
    ) -> "PlayTyped":
        return cls([TypedMove(move.text, move) for move in moves], n, game)


MOVE = Command("move", Play, (), Topic.PLAYING, Access.ANYONE, Priority.PLAY)


@command("new SEED VARIANT", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class New(Request):
    """Deal a game.

    A seed is a number or a word, and always gives the same deal. Without one, the deal is random.
    In the variant soft, a run moves as one. The game that you leave can be resumed.
    """

    seed: str | None = None
    variant: str = "classic"


@command("again VARIANT", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Again(Request):
    """Deal the same cards again, as a new game."""

    variant: str | None = None


@command("daily VARIANT", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Daily(Request):
    """Play the deal of the day, which is the same for all.

    Register or log in first, and best lists your game beside those of the others.
    """

    variant: str | None = None


@command("auto", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Auto(Request):
    """Send up the cards that nothing could still need.

    They are ordinary moves, saved together. With n=K, the first must be the Kth.
    """

    n: int | None = None
    game: str | None = None


@command("hint", Topic.PLAYING, Access.ANYONE, Priority.BACKGROUND)
class Hint(Request):
    """Suggest a move, from the cards that you can see."""


@command("unseen", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Unseen(Request):
    """List the cards that are still in the stock."""


@command("board", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class ShowBoard(Request):
    """Draw the table."""


@command("state", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class ShowState(Request):
    """Give the whole position, and how to resume it."""


@command("resign", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Resign(Request):
    """Give up. The score stands."""

    game: str | None = None


GameChange = Play | PlayTyped | Auto | Resign


@command("resume GAME", Topic.PLAYING, Access.ANYONE, Priority.PLAY)
class Resume(Request):
    """Go on with a game.

    It needs the game's key or its player's login. After login, resume alone takes up your latest
    unfinished game. The connection that had the game loses it.
    """

    game: str | None = None
    key: str | None = None


@command("journal GAME", Topic.LOOKING, Access.ANYONE, Priority.LOOK)
class ShowJournal(Request):
    """Give the moves of your game, or of another."""

    game: str | None = None
    key: str | None = None


@command("verify", Topic.LOOKING, Access.ANYONE, Priority.LOOK)
class Verify(Request):
    """Replay moves and say how the game stands.

    Part the moves with commas. Nothing is stored.
    """

    seed: str
    moves: list[str]
    variant: str = "classic"


@command("games", Topic.LOOKING, Access.ANYONE, Priority.LOOK)
class Games(Request):
    """List casual games, newest first.

    If the reply has more=CURSOR, ask again with after=CURSOR.
    """

    status: str = "any"
    player: str | None = None
    after: str | None = None


@command("best SEED VARIANT", Topic.LOOKING, Access.ANYONE, Priority.LOOK)
class Best(Request):
    """Rank players on a seed, or on the deal of the day.

    It lists each player's best game that has ended, if they were logged in when it was dealt.
    After start, best alone is about the deal that you are playing.
    """

    seed: str | None = None
    variant: str | None = None


@command("watch GAME", Topic.LOOKING, Access.ANYONE, Priority.LOOK)
class Watch(Request):
    """Follow a game, with an event for each move."""

    game: str


@command("unwatch", Topic.LOOKING, Access.ANYONE, Priority.PLAY)
class Unwatch(Request):
    """Stop following."""


@command("register NAME", Topic.TOURNAMENTS, Access.ANYONE, Priority.PLAY)
class Register(Request):
    """Make an account and log in.

    Keep the token: it is shown once.
    """

    name: str


@command("login NAME TOKEN", Topic.TOURNAMENTS, Access.ANYONE, Priority.PLAY)
class Login(Request):
    """Log in."""

    name: str
    token: str


@command("tournaments", Topic.TOURNAMENTS, Access.ANYONE, Priority.LOOK)
class Tournaments(Request):
    """List the tournaments."""

    after: str | None = None


@command("tournament show NAME", Topic.TOURNAMENTS, Access.ANYONE, Priority.LOOK)
class ShowTournament(Request):
    """Give the settings of a tournament, or of one round."""

    name: str
    round: int | None = None


@command("tournament games NAME", Topic.TOURNAMENTS, Access.ANYONE, Priority.LOOK)
class TournamentGames(Request):
    """List your games, or all once it has closed."""

    name: str
    round: int | None = None
    after: str | None = None


@command("tournament rulings NAME", Topic.TOURNAMENTS, Access.ANYONE, Priority.LOOK)
class Rulings(Request):
    """List the organiser's decisions."""

    name: str


@command("standings NAME", Topic.TOURNAMENTS, Access.ANYONE, Priority.LOOK)
class Standings(Request):
    """Give the ranking.

    With rounds, it is that of the rounds that have ended, or of the one that you name.
    """

    name: str
    round: int | None = None


@command("next NAME", Topic.TOURNAMENTS, Access.PLAYER, Priority.PLAY)
class Next(Request):
    """Play your next deal of a blind tournament.

    You get the lowest deal that has not ended, as you left it. deal= chooses another.
    """

    name: str
    deal: int | None = None


@command("enter NAME", Topic.TOURNAMENTS, Access.PLAYER, Priority.PLAY)
class Enter(Request):
    """Begin a further attempt. The latest counts."""

    name: str


@command("submit NAME", Topic.TOURNAMENTS, Access.PLAYER, Priority.PLAY)
class Submit(Request):
    """Send in a solution to an open tournament.

    Your best for each seed is kept: the higher score, then the fewer moves.
    """

    name: str
    seed: str
    moves: list[str]
    variant: str | None = None


@command("admin TOKEN", Topic.ORGANISING, Access.ANYONE, Priority.PLAY)
class Admin(Request):
    """Unlock the commands for organisers and operators."""

    token: str


@command("tournament create NAME", Topic.ORGANISING, Access.ADMIN, Priority.BACKGROUND)
class CreateTournament(Request):
    """Start a tournament.

    kind=blind needs deals=N, and kind=open needs a list such as seeds=1-100,xmas. A blind one
    with rounds=N and every=SECONDS has fresh deals in each round.
    """

    name: str
    settings: dict[str, Any]  # Those that were given.


@command("tournament invite NAME PLAYER", Topic.ORGANISING, Access.ADMIN, Priority.LOOK)
class Invite(Request):
    """Let a player in, making the account if need be.

    An account that somebody else registered needs existing=yes.
    """

    name: str
    player: str
    reason: str | None = None
    existing: bool = False


@command("tournament remove NAME PLAYER", Topic.ORGANISING, Access.ADMIN, Priority.LOOK)
class Remove(Request):
    """Take a player out of the standings.

    It also works after the close. Their games are kept, and an invitation lets them back in.
    """

    name: str
    player: str
    reason: str | None = None


@command("tournament extend NAME PLAYER", Topic.ORGANISING, Access.ADMIN, Priority.LOOK)
class Extend(Request):
    """Give one entrant a later deadline."""

    name: str
    player: str
    closes: datetime | None
    round: int | None = None
    reason: str | None = None


@command("tournament retry NAME PLAYER", Topic.ORGANISING, Access.ADMIN, Priority.LOOK)
class Retry(Request):
    """Give one entrant a fresh attempt, on private deals.

    Dropping an earlier retry that they have played in needs force=yes.
    """

    name: str
    player: str
    round: int | None = None
    reason: str | None = None
    force: bool = False


@command("tournament activity NAME PLAYER", Topic.ORGANISING, Access.ADMIN, Priority.LOOK)
class Activity(Request):
    """List when an entrant played, with no card or result."""

    name: str
    player: str
    after: str | None = None


@command("tournament set NAME", Topic.ORGANISING, Access.ADMIN, Priority.BACKGROUND)
class SetTournament(Request):
    """Change settings.

    Once play has started, only closes= and a longer clock= are taken. A - lifts either.
    """

    name: str
    settings: dict[str, Any] = {}
    round: int | None = None
    reason: str | None = None


@command("tournament close NAME", Topic.ORGANISING, Access.ADMIN, Priority.BACKGROUND)
class CloseTournament(Request):
    """End all games, and publish everything.

    With round=K it ends only that round, and the next opens at once. Cancelling later rounds or
    ending an extension needs force=yes.
    """

    name: str
    round: int | None = None
    force: bool = False


@command("tournament delete NAME", Topic.ORGANISING, Access.ADMIN, Priority.BACKGROUND)
class DeleteTournament(Request):
    """Erase a tournament and its games, for good."""

    name: str


@command("player reset NAME", Topic.ORGANISING, Access.ADMIN, Priority.BACKGROUND)
class ResetPlayer(Request):
    """Give a player a new token. The old one stops working."""

    name: str


@command("who TARGET", Topic.OPERATING, Access.ADMIN, Priority.LOOK)
class Who(Request):
    """List the connections to this node.

    A target is an account's name, an address, or a range such as 203.0.113.0/24.
    """

    target: str | None = None
    after: str | None = None


@command("kick TARGET", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class Kick(Request):
    """Close the connections of an account or address.

    They can come back, and their games are kept.
    """

    target: str


@command("ban TARGET", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class BanTarget(Request):
    """Keep an account or a range of addresses out.

    Their connections close, on every node. They are told the reason.
    """

    target: str
    until: datetime | None = None
    reason: str | None = None


@command("unban TARGET", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class Unban(Request):
    """Lift a ban."""

    target: str


@command("bans", Topic.OPERATING, Access.ADMIN, Priority.LOOK)
class ListBans(Request):
    """List the bans."""

    after: str | None = None


@command("player delete NAME", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class DeletePlayer(Request):
    """Erase an account and its casual games, for good.

    Tournaments keep the name and its games. With preview=yes it only counts.
    """

    name: str
    preview: bool = False


@command("game delete GAME", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class DeleteGame(Request):
    """Erase one casual game, for good.

    With preview=yes it only says whether it would.
    """

    game: str
    preview: bool = False


@command("prune", Topic.OPERATING, Access.ADMIN, Priority.BACKGROUND)
class Prune(Request):
    """Erase the casual games that ended before a time.

    It answers with their number, and works on in the background. With preview=yes it only counts.
    """

    before: datetime
    preview: bool = False


@command("start", Topic.OTHER, Access.ANYONE, Priority.PLAY)
class Start(Request):
    """Deal a game, and word all replies for a person.

    It is short for set detail=board format=people, and then new.
    """


@command("set", Topic.OTHER, Access.ANYONE, Priority.PLAY)
class Set(Request):
    """Choose how replies look.

    detail=board draws the table after each move, full gives the whole position in the ok line,
    and brief is the fastest. format=json makes each reply line one object, and format=people
    wraps lines and leaves out the fields. colour=on and symbols=on make the table's suits easier to
    tell apart. auto=on sends the safe cards up after each move.
    """

    detail: Detail | None = None
    format: Format | None = None
    colour: Switch | None = None
    symbols: Switch | None = None
    auto: Switch | None = None


@command("rules", Topic.OTHER, Access.ANYONE, Priority.LOOK)
class Rules(Request):
    """Explain the game."""


@command("help VERB SUBVERB", Topic.OTHER, Access.ANYONE, Priority.LOOK)
class Help(Request):
    """List the commands, or explain one."""

    verb: str | None = None
    subverb: str | None = None


@command("ping", Topic.OTHER, Access.ANYONE, Priority.PLAY)
class Ping(Request):
    """Answer ok."""


@command("quit", Topic.OTHER, Access.ANYONE, Priority.PLAY)
class Quit(Request):
    """Leave. Your game is kept."""
