"""A player at a server: which game is on the table, and keeping the memory of it true."""

import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from busyaces.game.cards import CARDS
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.text import printable
from busyaces.values import MAX_SECONDS
from busyaces_client.sdk.client import Client
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.position import Position
from busyaces_client.sdk.reconnect_notice import ReconnectNotice
from busyaces_client.terminal.saved_state import Memory, Results, SavedGame, Venue, data_folder
from busyaces_client.terminal.wording import deal_name, reconnecting, sentence

MAX_SAVED_GAMES = 100


def daily_seed(moment: datetime | None = None) -> str:
    """By the date in UTC, so that everybody has the same. This must never change."""
    return f"daily-{(moment or datetime.now(UTC)).astimezone(UTC):%Y-%m-%d}"


@dataclass(frozen=True, kw_only=True)
class Wish:
    """What the command line asked for."""

    connect: str | None = None
    seed: str | None = None
    variant: str | None = None
    afresh: bool = False
    tournament: str | None = None
    name: str | None = None
    token: str | None = None


class Sitting:
    def __init__(self, address: str, venue: str, patience: float) -> None:
        self.address = address
        self.notices: list[str] = []  # For the player. Whoever shows them clears them.
        self.on_trouble: Callable[[str | None], None] = ReconnectNotice(reconnecting)
        self.client = Client(
            address, patience=patience, on_trouble=lambda cause: self.on_trouble(cause)
        )
        self.memory = Memory(data_folder(), lambda text: self.notices.append(printable(text)))
        self._venue_name = venue
        self._noted: tuple[object, ...] = ()
        self._heard = time.monotonic()

    @property
    def position(self) -> Position:
        assert self.client.position
        return self.client.position

    @property
    def title(self) -> str:
        at = self.position
        deal = f"{at.tournament}, deal {at.deal}" if at.tournament else deal_name(at.seed)
        return f"{deal}, {at.variant}"

    def results(self, variant: str | None = None) -> Results:
        return self.memory.state.results.get(variant or self.position.variant, Results())

    @property
    def clock_left(self) -> float | None:
        left = self.position.clock_left
        if left is None or self.position.status != "playing":
            return left
        return max(0.0, left - (time.monotonic() - self._heard))

    def set_aside(self) -> list[SavedGame]:
        """The other unfinished games, the latest first."""
        here = self.client.position and self.client.position.game
        return [
            saved for saved in reversed(self._venue.games) if saved.game != here and not saved.lost
        ]

    async def begin(self, wish: Wish) -> None:
        await self._identify(wish)
        if wish.tournament:
            return await self.next(wish.tournament)
        if (tournament := self._venue.tournament) and not (wish.seed or wish.variant):
            try:
                return await self.next(tournament)
            except Refusal as refusal:
                self.notices.append(f"{sentence(refusal.message)} This game is for practice.")
        if saved := self._saved_for(wish):
            try:
                await self.resume(saved.game)
            except Refusal as refusal:
                self.notices.append(f"Your saved game cannot be resumed: {refusal}.")
            else:
                self.notices += ["Your game is as you left it."] * (self.position.n > 0)
                return None
        return await self.new(wish.seed, wish.variant or "classic")

    async def new(self, seed: str | None, variant: str) -> None:
        self.leave()
        await self.client.new(seed, variant)
        self._sat()

    async def resume(self, game: str, key: str | None = None) -> None:
        self.leave()
        key = key or next((saved.key for saved in self._venue.games if saved.game == game), None)
        try:
            await self.client.resume(game, key)
        except Refusal as refusal:
            if refusal.code in ("game-over", "closed"):
                with self.memory.changing():
                    self._venue.games = [s for s in self._venue.games if s.game != game]
            raise
        self._sat()

    async def next(self, tournament: str) -> None:
        self.leave()
        if await self.client.next(tournament) is None:
            raise Refusal(ErrorCode.DONE, f"you have played every deal of {tournament}")
        self._sat()

    async def register(self, name: str) -> str:
        token = await self.client.register(name)
        self._keep_account(name, token)
        return token

    async def login(self, name: str, token: str) -> None:
        await self.client.login(name, token)
        self._keep_account(name, token)

    async def play(self, move: str) -> None:
        await (self.client.auto() if move == "auto" else self.client.play(move))
        self._moved()

    async def resign(self) -> None:
        await self.client.resign()
        self._moved()

    async def refresh(self) -> None:
        await self.client.state()
        self._moved()

    def leave(self) -> None:
        if self.client.position:
            self._note()

    @property
    def _venue(self) -> Venue:
        return self.memory.state.venues.setdefault(self._venue_name, Venue())

    def _saved_for(self, wish: Wish) -> SavedGame | None:
        """With no seed named, only the game that was last on the table will do."""
        for saved in [] if wish.afresh else self.set_aside():
            named = saved.seed == wish.seed if wish.seed else saved.game == self._venue.current
            if named and wish.variant in (None, saved.variant) and not saved.tournament:
                return saved
        return None

    async def _identify(self, wish: Wish) -> None:
        kept = self._venue
        name = wish.name or kept.name
        token = wish.token or (kept.token if name == kept.name else None)
        if name is None:
            if wish.tournament or wish.token:
                raise Refusal(
                    ErrorCode.DENIED, "say who you are, with --name NAME and --token TOKEN"
                )
            return
        try:
            if token:
                await self.login(name, token)
            else:
                await self.register(name)
                self.notices.append(f"You are now {name}. Your token is in {self.memory.path}")
        except Refusal as refusal:
            if refusal.code == ErrorCode.EXISTS:
                raise Refusal(
                    ErrorCode.EXISTS, f"{name} is taken: if it is you, add --token"
                ) from None
            if wish.name or wish.token or wish.tournament:
                raise
            self.notices.append(f"You are not logged in as {name}: {refusal}.")

    def _keep_account(self, name: str, token: str) -> None:
        with self.memory.changing():
            self._venue.name, self._venue.token = name.lower(), token

    def _sat(self) -> None:
        at = self.position
        with self.memory.changing() as state:
            venue, games = self._venue, self._venue.games
            left = next((saved for saved in self.set_aside() if saved.game == venue.current), None)
            venue.current, venue.tournament = at.game, at.tournament
            if left and left.n:
                state.results.setdefault(left.variant, Results()).streak = 0
                self.notices.append(f"Your unfinished game ({deal_name(left.seed)}) is set aside.")
            known = next((saved for saved in games if saved.game == at.game), None)
            games[:] = [
                saved for saved in games if saved.n and not saved.lost and saved is not known
            ]
            # A game that is over already was counted when it ended, or was never played here.
            if known or at.status == "playing":
                new = SavedGame(str(at.game), at.key, at.seed, at.variant, at.tournament)
                games.append(known or new)
            del games[:-MAX_SAVED_GAMES]
        self._noted = ()
        self._moved()

    def _moved(self) -> None:
        if not _can_be(self.position):
            raise WrongServer(f"{self.address} sent a position that the rules do not allow")
        self._heard = time.monotonic()
        # The file is written when a game starts or ends, not at each move.
        if self._noted != (stage := (self.position.n > 0, self.position.status)):
            self._noted = stage
            self._note()

    def _note(self) -> None:
        at = self.position
        with self.memory.changing() as state:
            saved = next((saved for saved in self._venue.games if saved.game == at.game), None)
            if saved is None or at.n < saved.n:  # Another window has gone on with it.
                return
            results = state.results.setdefault(at.variant, Results())
            results.played += at.n > 0 and saved.n == 0
            saved.n, saved.score, saved.lost = at.n, at.score, at.status == "lost"
            if at.status == "won":
                results.won += 1
                results.streak += 1
                results.best_streak = max(results.best_streak, results.streak)
                results.best_length = min(results.best_length or at.n, at.n)
            elif at.status != "playing" and at.n:
                results.streak = 0
            # A lost game stays while it is on the table, as an undo brings it back.
            if at.status != "playing" and (at.status != "lost" or at.tournament):
                self._venue.games.remove(saved)


def _can_be(position: Position) -> bool:
    return 0 <= (position.clock_left or 0) <= MAX_SECONDS and all(
        CARDS[below] == CARDS[above] + 1
        for column in position.tableau
        for below, above in pairwise(column)
    )


def _tell_unshown(notices: list[str]) -> None:
    for notice in notices:
        print(notice, file=sys.stderr)


@asynccontextmanager
async def sit_down(wish: Wish, patience: float) -> AsyncIterator[Sitting]:
    """A sitting with the wished game on the table, on an embedded server if none is named."""
    async with AsyncExitStack() as stack:
        if wish.connect:
            venue = address = wish.connect
        else:
            from busyaces_client.terminal.embedded import embedded

            venue, address = await stack.enter_async_context(embedded(data_folder()))
        sitting = Sitting(address, venue, patience)
        stack.callback(_tell_unshown, sitting.notices)
        await stack.enter_async_context(sitting.client)
        await sitting.begin(wish)
        stack.callback(sitting.leave)
        yield sitting
