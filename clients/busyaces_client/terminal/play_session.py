"""A player's session with a server: the current game, and its record in the state file."""

import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from busyaces.game.cards import CARDS
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import Status
from busyaces.protocol.replies import OPENS_AT
from busyaces.text import printable
from busyaces.values import MAX_SECONDS
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.internal import InternalClient, TooEarly
from busyaces_client.sdk.position import Position
from busyaces_client.sdk.reconnect_notice import ReconnectNotice
from busyaces_client.terminal.saved_state import (
    PlayerResults,
    SavedGame,
    ServerState,
    StateFile,
    data_folder,
)
from busyaces_client.terminal.wording import deal_name, reconnecting, sentence

MAX_SAVED_GAMES = 100


def daily_seed(moment: datetime | None = None) -> str:
    """The seed of the deal of the day. Its form must never change.

    The date is taken in UTC, so that everybody has the same deal.
    """
    return f"daily-{(moment or datetime.now(UTC)).astimezone(UTC):%Y-%m-%d}"


@dataclass(frozen=True, kw_only=True)
class PlayOptions:
    """The options of `busyaces play`."""

    connect: str | None = None
    seed: str | None = None
    variant: str | None = None
    from_start: bool = False  # Deal a new game even if a saved one fits.
    tournament: str | None = None
    name: str | None = None
    token: str | None = None


class _Stage(NamedTuple):
    """How far a game has come. The state file is written only when this changes."""

    started: bool
    status: str


class PlaySession:
    """Wraps a `Client`, and keeps the saved games and the results in step with it.

    The line client and the full screen both play through this.
    """

    def __init__(self, address: str, server_key: str, patience: float) -> None:
        self.address = address
        # These are messages for the player. The code that shows one removes it.
        self.notices: list[str] = []
        self.on_trouble: Callable[[str | None], None] = ReconnectNotice(reconnecting)
        self.client = InternalClient(
            address, patience=patience, on_trouble=lambda cause: self.on_trouble(cause)
        )
        self.state_file = StateFile(
            data_folder(), lambda text: self.notices.append(printable(text))
        )
        self._server_key = server_key
        self._recorded_stage: _Stage | None = None
        self._last_reply_at = time.monotonic()

    @property
    def position(self) -> Position:
        assert self.client.position
        return self.client.position

    @property
    def title(self) -> str:
        position = self.position
        if position.tournament:
            round = f"round {position.round}, " if position.round else ""
            return f"{position.tournament}, {round}deal {position.deal}, {position.variant}"
        return f"{deal_name(position.seed)}, {position.variant}"

    def results(self, variant: str | None = None) -> PlayerResults:
        return self.state_file.state.results.get(variant or self.position.variant, PlayerResults())

    @property
    def clock_left(self) -> float | None:
        """The seconds left on the game's clock, counted down since the server's last reply."""
        left = self.position.clock_left
        if left is None or self.position.status != Status.PLAYING:
            return left
        return max(0.0, left - (time.monotonic() - self._last_reply_at))

    def other_games(self) -> list[SavedGame]:
        """The unfinished games that are set aside, with the most recent first."""
        here = self.client.position and self.client.position.game
        return [
            saved
            for saved in reversed(self._server_state.games)
            if saved.game != here and not saved.lost
        ]

    async def begin(self, options: PlayOptions) -> None:
        """Log in, then start the first game: a tournament deal, a saved game or a new one."""
        await self._log_in_or_register(options)
        if options.tournament:
            return await self.next(options.tournament)
        if (tournament := self._server_state.tournament) and not (options.seed or options.variant):
            try:
                return await self.next(tournament)
            except Refusal as refusal:
                self.notices.append(f"{sentence(refusal.message)} This game is for practice.")
        if saved := self._game_to_resume(options):
            try:
                await self.resume(saved.game)
            except Refusal as refusal:
                self.notices.append(f"Your saved game cannot be resumed: {refusal}.")
            else:
                if self.position.n > 0:
                    self.notices.append("Your game is as you left it.")
                return None
        return await self.new(options.seed, options.variant or "classic")

    async def new(self, seed: str | None, variant: str) -> None:
        self.record_progress()
        await self.client.new(seed, variant)
        self._after_game_change()

    async def resume(self, game: str, key: str | None = None) -> None:
        self.record_progress()
        if not key and (saved := self._server_state.find(game)):
            key = saved.key
        try:
            await self.client.resume(game, key or None)
        except Refusal as refusal:
            if refusal.code in (ErrorCode.GAME_OVER, ErrorCode.CLOSED):
                with self.state_file.editing():
                    self._server_state.games = [
                        s for s in self._server_state.games if s.game != game
                    ]
            raise
        self._after_game_change()

    async def next(self, tournament: str) -> None:
        self.record_progress()
        try:
            await self.client.next_now(tournament)
        except TooEarly as early:
            # Tight deals are soon found, but the opening may be days away.
            if early.is_opening or not await self.client.next(tournament):
                raise
        except Refusal as refusal:
            if refusal.code != ErrorCode.DONE or OPENS_AT in refusal.message:
                raise
            raise Refusal(ErrorCode.DONE, f"you have played every deal of {tournament}") from None
        self._after_game_change()

    async def register(self, name: str) -> str:
        token = await self.client.register(name)
        self._save_account(name, token)
        return token

    async def login(self, name: str, token: str) -> None:
        await self.client.login(name, token)
        self._save_account(name, token)

    async def play(self, move: str) -> None:
        await self.client.play(move)
        self._after_reply()

    async def auto(self) -> None:
        await self.client.auto()
        self._after_reply()

    async def resign(self) -> None:
        await self.client.resign()
        self._after_reply()

    async def refresh(self) -> None:
        """Ask the server for the current position."""
        await self.client.state()
        self._after_reply()

    def record_progress(self) -> None:
        """Save the move count and score of the current game, before the player leaves it."""
        if self.client.position:
            self._update_saved_game()

    @property
    def _server_state(self) -> ServerState:
        return self.state_file.state.servers.setdefault(self._server_key, ServerState())

    def _game_to_resume(self, options: PlayOptions) -> SavedGame | None:
        """The saved game that fits the options. With no seed, it must be the last one played."""
        for saved in [] if options.from_start else self.other_games():
            named = (
                saved.seed == options.seed
                if options.seed
                else saved.game == self._server_state.current
            )
            if named and options.variant in (None, saved.variant) and not saved.tournament:
                return saved
        return None

    async def _log_in_or_register(self, options: PlayOptions) -> None:
        kept = self._server_state
        name = options.name or kept.name
        token = options.token or (kept.token if name == kept.name else None)
        if name is None:
            if options.tournament or options.token:
                raise Refusal(
                    ErrorCode.DENIED, "say who you are, with --name NAME and --token TOKEN"
                )
            return
        try:
            if token:
                await self.login(name, token)
            else:
                await self.register(name)
                self.notices.append(f"You are now {name}. Your token is in {self.state_file.path}")
        except Refusal as refusal:
            if refusal.code == ErrorCode.EXISTS:
                raise Refusal(
                    ErrorCode.EXISTS, f"{name} is taken: if it is you, add --token"
                ) from None
            if options.name or options.token or options.tournament:
                raise
            self.notices.append(f"You are not logged in as {name}: {refusal}.")

    def _save_account(self, name: str, token: str) -> None:
        with self.state_file.editing():
            self._server_state.name, self._server_state.token = name.lower(), token

    def _after_game_change(self) -> None:
        """Record the new current game, and set aside the one that was being played."""
        position = self.position
        with self.state_file.editing() as state:
            server_state, games = self._server_state, self._server_state.games
            previous = next(
                (saved for saved in self.other_games() if saved.game == server_state.current), None
            )
            server_state.current, server_state.tournament = position.game, position.tournament
            if previous and previous.n:
                state.results.setdefault(previous.variant, PlayerResults()).streak = 0
                self.notices.append(
                    f"Your unfinished game ({deal_name(previous.seed)}) is set aside."
                )
            known = server_state.find(position.game)
            games[:] = [
                saved for saved in games if saved.n and not saved.lost and saved is not known
            ]
            # Do not add a finished game: it was counted when it ended, or was not played here.
            if known or position.status == Status.PLAYING:
                new = SavedGame(
                    str(position.game),
                    position.key,
                    position.seed,
                    position.variant,
                    position.tournament,
                )
                games.append(known or new)
            del games[:-MAX_SAVED_GAMES]
        self._recorded_stage = None
        self._after_reply()

    def _after_reply(self) -> None:
        """Check the server's new position, and save it if the game has just started or ended."""
        if not _is_possible(self.position):
            raise WrongServer(f"{self.address} sent a position that the rules do not allow")
        self._last_reply_at = time.monotonic()
        stage = _Stage(started=self.position.n > 0, status=self.position.status)
        if stage != self._recorded_stage:
            self._recorded_stage = stage
            self._update_saved_game()

    def _update_saved_game(self) -> None:
        """Bring the current game's entry and the player's results up to date."""
        position = self.position
        with self.state_file.editing() as state:
            saved = self._server_state.find(position.game)
            if saved is None or position.n < saved.n:  # Another window has played further.
                return
            results = state.results.setdefault(position.variant, PlayerResults())
            results.played += position.n > 0 and saved.n == 0
            saved.n, saved.score = position.n, position.score
            saved.lost = position.status == Status.LOST
            if position.status == Status.WON:
                results.won += 1
                results.streak += 1
                results.best_streak = max(results.best_streak, results.streak)
                results.best_length = min(results.best_length or position.n, position.n)
            elif position.status != Status.PLAYING and position.n:
                results.streak = 0
            # A lost casual game stays saved for now, because an undo can bring it back.
            can_undo = saved.lost and not position.tournament
            if position.status != Status.PLAYING and not can_undo:
                self._server_state.games.remove(saved)


def _is_possible(position: Position) -> bool:
    """Whether the clock is in range and every column is a run, as the drawing code assumes."""
    return 0 <= (position.clock_left or 0) <= MAX_SECONDS and all(
        CARDS[below] == CARDS[above] + 1
        for column in position.tableau
        for below, above in pairwise(column)
    )


def _print_unshown(notices: list[str]) -> None:
    for notice in notices:
        print(notice, file=sys.stderr)


@asynccontextmanager
async def open_session(options: PlayOptions, patience: float) -> AsyncIterator[PlaySession]:
    """Yield a session with its first game started.

    If the options name no server, an embedded one runs for as long as the session does.
    """
    async with AsyncExitStack() as stack:
        if options.connect:
            server_key = address = options.connect
        else:
            from busyaces_client.terminal.embedded import embedded_server

            server_key, address = await stack.enter_async_context(embedded_server(data_folder()))
        session = PlaySession(address, server_key, patience)
        stack.callback(_print_unshown, session.notices)
        await stack.enter_async_context(session.client)
        await session.begin(options)
        stack.callback(session.record_progress)
        yield session
