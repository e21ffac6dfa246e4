"""A player's session with a server: the game on the table, and changing it for another."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from busyaces.game.cards import CARDS
from busyaces.game.errors import Awaited, ErrorCode, Refusal
from busyaces.game.moves import parse_move, standing_moves
from busyaces.game.status import Status
from busyaces.text import printable
from busyaces.values import MAX_SECONDS
from busyaces_client.sdk.connection import Reply, WrongServer
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.position import Position
from busyaces_client.sdk.reconnect_notice import ReconnectNotice
from busyaces_client.terminal.account import Account
from busyaces_client.terminal.game_records import GameRecords
from busyaces_client.terminal.game_timer import GameTimer
from busyaces_client.terminal.my_games import MyGames
from busyaces_client.terminal.saved_state import PlayerResults, SavedGame, StateFile, data_folder
from busyaces_client.terminal.tournament_play import TournamentPlay
from busyaces_client.terminal.wording import (
    clock_text,
    deal_name,
    describe_outcome,
    reconnecting,
    sentence,
)

_LAST_SUBMISSION_SECONDS = 5.0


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
        self.is_own_server = server_key != address
        # These are messages for the player. The code that shows one removes it.
        self.notices: list[str] = []
        self.on_trouble: Callable[[str | None], None] = ReconnectNotice(reconnecting)
        self.client = InternalClient(
            address, patience=patience, on_trouble=lambda cause: self.on_trouble(cause)
        )
        self.state_file = StateFile(
            data_folder(), lambda text: self.notices.append(printable(text))
        )
        self.account = Account(self.client, self.state_file, server_key)
        self._records = GameRecords(self.state_file, server_key)
        self.my_games = MyGames(self.client, self._records, self.account, self.is_own_server)
        self.timer = GameTimer()
        # An open tournament's deal is a casual game to the server, so only this tells of it.
        self.tournament: TournamentPlay | None = None
        self._submitted_n = 0
        self._submission_news = ""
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
        tournament = f"{self.tournament.name}, " if self.tournament else ""
        return f"{tournament}{deal_name(position.seed)}, {position.variant}"

    def results(self, variant: str | None = None) -> PlayerResults:
        return self.state_file.state.results.get(variant or self.position.variant, PlayerResults())

    @property
    def clock_left(self) -> float | None:
        """The seconds left on the game's clock, counted down since the server's last reply."""
        left = self.position.clock_left
        if left is None or self.position.status != Status.PLAYING:
            return left
        return max(0.0, left - (time.monotonic() - self._last_reply_at))

    @property
    def total(self) -> int | None:
        """The score in the tournament. In a blind one, that includes the game on the table."""
        standing = self.tournament and self.tournament.standing
        if not standing or standing.score is None:
            return None
        return standing.score + self.position.score * self._is_in_blind_game

    @property
    def leaving_warning(self) -> str | None:
        """Why the player should think twice before leaving this game, if there is a reason."""
        if not self._is_in_blind_game or (left := self.clock_left) is None:
            return None
        return f"The clock of {self.position.tournament} runs on, with {clock_text(left)} left."

    @property
    def resigning_warning(self) -> str | None:
        if not self._is_in_blind_game:
            return None
        position = self.position
        return f"This deal of {position.tournament} ends for good, with score {position.score}."

    @property
    def can_review(self) -> bool:
        """A tournament's game is not analysed, since its deal can be played again or by others."""
        position = self.position
        is_casual = not (self.tournament or position.tournament)
        return is_casual and position.status != Status.PLAYING and position.n > 0

    def end_summary(self) -> list[str]:
        """What to say about a game that has ended."""
        position = self.position
        outcome = describe_outcome(position.status, position.score, position.n)
        if self.timer.seconds:
            outcome += f" Time {clock_text(self.timer.seconds)}."
        if not self.tournament:
            return [outcome, *str(self.results()).splitlines()]
        return [*filter(None, (outcome, self._submission_news, self.tournament.describe_total()))]

    async def begin(self, options: PlayOptions) -> None:
        """Log in, then start the first game: a tournament deal, a saved game or a new one."""
        needed = bool(options.tournament)
        if news := await self.account.begin(options.name, options.token, needed=needed):
            self.notices.append(news)
        if options.tournament:
            return await self.next(options.tournament, options.seed)
        if (tournament := self._records.server.tournament) and not (
            options.seed or options.variant
        ):
            try:
                return await self.next(tournament)
            except Refusal as refusal:
                self.notices.append(f"{sentence(refusal.message)} This game is for practice.")
        if saved := await self._game_to_resume(options):
            try:
                await self.resume(saved.game)
            except Refusal as refusal:
                self._records.clear_current()
                self.notices.append(f"Your saved game cannot be resumed: {refusal}.")
            else:
                if self.position.n > 0 and self.position.status == Status.PLAYING:
                    self.notices.append("Your game is as you left it.")
                return None
        return await self.new(options.seed, options.variant or "classic")

    async def new(self, seed: str | None, variant: str) -> None:
        await self._new(seed, variant, self._tournament_of(seed, variant))

    async def go_back(self, n: int) -> None:
        """Return to the position after move `n`: by undos, or else in a new game on this deal."""
        position = self.position
        standing = standing_moves(map(parse_move, (await self.client.journal()).moves))
        kept = [move.text for number, move in standing if number <= n]
        moves = ["u"] * (len(standing) - len(kept))
        if position.tournament or position.status not in (Status.PLAYING, Status.LOST):
            await self.new(position.seed, position.variant)
            self._records.stop_timing(self.position.game)
            moves = kept
        for move in moves:
            await self.play(move)

    async def resume(
        self, game: str, key: str | None = None, tournament: TournamentPlay | None = None
    ) -> None:
        await self.leave_game()
        saved = self._records.server.find(game)
        try:
            position = await self.client.resume(game, key or (saved.key if saved else None))
        except Refusal:
            await self.my_games.drop_ended([saved] if saved else [])  # The refusal says why.
            raise
        name = position.tournament or (saved and saved.open_tournament)
        if name and not tournament:
            with suppress(Refusal):
                found = TournamentPlay(self.client, await self.client.tournament(name))
                tournament = None if found.is_open and found.is_closed else found
        await self._after_game_change(tournament)

    async def next(self, name: str, seed: str | None = None) -> None:
        """Take up the next deal of a tournament. In an open one, `seed` may choose it."""
        await self.leave_game()
        tournament = TournamentPlay(self.client, await self.client.tournament(name))
        if tournament.is_open:
            return await self._next_open(tournament, seed)
        if seed:
            raise Refusal(ErrorCode.BAD_REQUEST, f"{name} chooses the deal: leave out --seed")
        try:
            await self.client.next_now(name)
        except Refusal as refusal:
            if refusal.code == ErrorCode.DONE and not refusal.awaits:
                await tournament.refresh_total(self.account.name, tournament.settings.round or None)
                done = f"you have played every deal of {name}. {tournament.describe_total()}"
                raise Refusal(ErrorCode.DONE, done.rstrip(". ")) from None
            # Tight deals are soon found, but an opening may be days away.
            if refusal.awaits != Awaited.DEALS or not await self.client.next(name):
                raise
        return await self._after_game_change(tournament)

    async def after_login(self) -> str:
        """Make the game on the table the account's, if it has not begun. Returns the news."""
        news = f"You are {self.account.name}."
        position = self.position
        if position.tournament or position.status != Status.PLAYING or not position.key:
            return news
        if (await self.client.journal()).headers.get("player") == self.account.name:
            return news
        if position.n:
            return f"{news} Games count as yours from the next deal on."
        await self.new(position.seed, position.variant)
        return news

    async def play(self, move: str) -> None:
        await self.client.play(move)
        await self._after_reply()

    async def relay(self, line: str, *, repeatable: bool) -> Reply:
        """Send a request as the player typed it, and follow what it does to the game."""
        game = self.position.game
        reply = await self.client.relay(line, repeatable=repeatable)
        position = self.position
        if position.game != game:
            await self._after_game_change(self._tournament_of(position.seed, position.variant))
        return reply

    async def resign(self) -> None:
        await self.client.resign()
        await self._after_reply()

    async def refresh(self) -> None:
        """Ask the server for the current position."""
        await self.client.state()
        await self._after_reply()

    async def leave_game(self) -> None:
        """Record the game on the table. In an open tournament, submit its score so far."""
        self.record_progress()
        if news := await self._submit_if_due():
            self.notices.append(news)

    def record_progress(self) -> None:
        if self.client.position:
            self._records.update(self.position, self.timer.seconds)

    @property
    def _is_in_blind_game(self) -> bool:
        return bool(self.position.tournament) and self.position.status == Status.PLAYING

    def _tournament_of(self, seed: str | None, variant: str) -> TournamentPlay | None:
        """Another deal of the open tournament that is being played counts in it."""
        stays = self.tournament and self.tournament.has_deal(seed, variant)
        return self.tournament if stays else None

    async def _new(self, seed: str | None, variant: str, tournament: TournamentPlay | None) -> None:
        await self.leave_game()
        await self.client.new(seed, variant)
        await self._after_game_change(tournament)

    async def _next_open(self, tournament: TournamentPlay, seed: str | None) -> None:
        """A player who comes to it goes on with their unfinished game. One in it moves on."""
        variant = tournament.settings.variant
        if seed and tournament.settings.seeds and not tournament.has_deal(seed, variant):
            advice = "`busyaces tournament show` lists its seeds"
            raise Refusal(ErrorCode.BAD_SEED, f"seed {seed} is not in {tournament.name}: {advice}")
        await tournament.enter_open()
        if not seed and self.tournament and self.tournament.name == tournament.name:
            seed = await tournament.next_seed(self.position.seed)
            if seed == self.position.seed and self.position.status == Status.PLAYING:
                raise Refusal(ErrorCode.DONE, f"this is your only deal left in {tournament.name}")
        elsewhere = [saved for saved in await self.my_games.from_elsewhere() if saved.n]
        for saved in [*self.my_games.set_aside(), *elsewhere]:
            if seed in (None, saved.seed) and tournament.has_deal(saved.seed, saved.variant):
                with suppress(Refusal):
                    return await self.resume(saved.game, tournament=tournament)
        return await self._new(seed or await tournament.next_seed(None), variant, tournament)

    async def _game_to_resume(self, options: PlayOptions) -> SavedGame | None:
        """The game that fits the options: one on that seed, or else the last one played.

        An account's game from another machine comes before one here that has not begun.
        """

        def fits(saved: SavedGame) -> bool:
            is_named = options.seed in (None, saved.seed)
            return is_named and options.variant in (None, saved.variant) and not saved.tournament

        if options.from_start:
            return None
        current = self._records.server.current
        here = [
            s for s in self.my_games.set_aside() if fits(s) and (options.seed or s.game == current)
        ]
        if here and here[0].n:
            return here[0]
        elsewhere = [saved for saved in await self.my_games.from_elsewhere() if fits(saved)]
        begun = [saved for saved in elsewhere if saved.n]
        # A second game on a named deal would be marked as a repeat, even if the first has no move.
        return next(iter([*begun, *here, *(elsewhere if options.seed else [])]), None)

    async def _after_game_change(self, tournament: TournamentPlay | None) -> None:
        """Record the new current game, and set aside the one that was being played."""
        position = self.position
        self._check_position()
        open_name = tournament.name if tournament and tournament.is_open else None
        previous = self._records.make_current(position, open_name)
        saved = self._records.server.find(position.game)
        self.timer, self.tournament = GameTimer(saved.seconds if saved else 0), tournament
        self._recorded_stage, self._submitted_n, self._submission_news = None, 0, ""
        await self._after_reply()
        if tournament:
            await tournament.refresh_total(self.account.name, position.round)
        if previous:
            set_aside = f"Your unfinished game ({previous.name}) is set aside."
            if previous.tournament:
                set_aside += " Any clock runs on."
            self.notices += await self.my_games.drop_ended([previous]) or [set_aside]

    async def _after_reply(self) -> None:
        """Check the server's new position, and save it if the game has just started or ended."""
        position = self.position
        self._check_position()
        self._last_reply_at = time.monotonic()
        stage = _Stage(started=position.n > 0, status=position.status)
        if stage == self._recorded_stage:
            return
        self._recorded_stage = stage
        self.timer.set_running(stage == _Stage(True, Status.PLAYING))
        self.record_progress()
        if self.tournament and position.status != Status.PLAYING:
            self._submission_news = await self._submit_if_due()
            if not self._submission_news:
                await self.tournament.refresh_total(self.account.name, position.round)

    async def _submit_if_due(self) -> str:
        tournament = self.tournament
        if not tournament or not tournament.is_open or self.position.n == self._submitted_n:
            return ""
        try:
            moves = (await self.client.journal()).moves
            news = await tournament.submit(str(self.position.seed), moves)
        except Refusal as refusal:
            return f"Not submitted to {tournament.name}: {refusal}."
        self._submitted_n = self.position.n
        await tournament.refresh_total(self.account.name, None)
        return news

    def _check_position(self) -> None:
        """The drawing code assumes that the clock is in range, and that every column is a run."""
        position = self.position
        if not 0 <= (position.clock_left or 0) <= MAX_SECONDS or any(
            CARDS[below] != CARDS[above] + 1
            for column in position.tableau
            for below, above in pairwise(column)
        ):
            raise WrongServer(f"{self.address} sent a position that the rules do not allow")


def _print_unshown(notices: list[str]) -> None:
    for notice in notices:
        print(notice, file=sys.stderr)


def _warn_of_clock(session: PlaySession) -> None:
    if warning := session.leaving_warning:
        session.notices.append(warning)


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
        stack.callback(_warn_of_clock, session)
        yield session
        session.on_trouble = lambda cause: None
        try:
            async with asyncio.timeout(_LAST_SUBMISSION_SECONDS):
                await session.leave_game()
        except OSError:
            session.notices.append("Your game is kept, but not submitted: the server is away.")
