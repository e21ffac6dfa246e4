"""One connection as the arena sees it: what it does with its game, and how it likes replies."""

import hmac
from collections.abc import Awaitable, Callable
from typing import TypeVar

from busyaces.arena.arena import Arena
from busyaces.arena.moderation.event_log import Event
from busyaces.arena.play.committer import OnCommit
from busyaces.arena.play.live_game import LiveGame
from busyaces.arena.play.visitors import Visitor
from busyaces.arena.scheduler import Share
from busyaces.game.cards import NONE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces.protocol.addresses import IpAddress
from busyaces.protocol.commands import Auto, GameChange, Play, PlayTurn, Resign
from busyaces.protocol.encode import encode
from busyaces.protocol.move_reply import move_reply
from busyaces.protocol.replies import Err, Note, ReplyLines
from busyaces.protocol.reply_style import Detail, Format
from busyaces.protocol.table_text import CardLook, draw_table
from busyaces.store.damage import restore
from busyaces.store.records import DONE, GameRecord, game_deleted, no_game

T = TypeVar("T")

_LONG_GAME = 500  # Replaying more moves than this takes a turn.
_BOARD = Detail.BOARD  # As with `PLAYING`, a plain name is faster than the enum's attribute.


class Session(Visitor):
    __slots__ = ("_ok_line", "address", "arena", "card_look", "detail", "sends_up", "share")

    def __init__(
        self,
        arena: Arena,
        address: str | None,
        send_events: Callable[[str], None],
        ip: IpAddress | None = None,
    ) -> None:
        super().__init__(ip, send_events)
        self.arena = arena
        self.address = address  # None is exempt from rate limits.
        self.set_style(Detail.BOARD, Format.TEXT)
        self.card_look = CardLook()
        self.sends_up = False  # Whether safe cards go to the foundations after each move.
        self.share = Share()

    def set_style(self, detail: Detail, format: Format) -> None:
        self.detail = detail
        self.format = format
        self._ok_line = move_reply(format, with_position=detail is Detail.FULL)

    @property
    def variant(self) -> str:
        """What `daily` and `best` mean if they name none."""
        return self.live.game.variant if self.live else "classic"

    def end(self) -> None:
        self.attach(None)
        self.arena.spectators.leave(self, self.watching)
        # Break the reference cycle with the connection, so that both are freed at once.
        self.send_events = _drop

    def attach(self, live: LiveGame | None) -> None:
        live_games = self.arena.live_games
        if self.live and live_games.get(self.live.id) is self.live:
            del live_games[self.live.id]
        self.live = live
        if live:
            live_games[live.id] = live

    async def logged_in(self) -> str | None:
        """The player, if their token has not been reset since, on any node."""
        if self.player:
            current = await self.arena.players.token_hash(self.player)
            if not hmac.compare_digest(current or b"", self.token_hash):
                self.player = None
        return self.player

    # A burst is the moves of one connection that share a commit: call `open_burst`, then `play`
    # for each, then `close_burst`. Its replies may be sent only once the commit is DONE.

    def open_burst(self) -> bool:
        """Stops the game's clock. False if it must first be loaded, which `act_on_game` does."""
        live = self.live
        if live is None or live.stale:
            return False
        if live.deadline is not None:
            live.pause_clock(self.arena.clock.uptime())
        return True

    def play(self, request: GameChange) -> str:
        """Every change that a player makes to their game goes through here. Gives the reply."""
        live = self.live
        assert live
        game, listed = live.game, None
        try:
            if type(request) is Play and not (
                self.sends_up or (live.tournament and request.move is UNDO)
            ):
                if live.reason or request.game or request.n is not None:
                    live.check(request.n, request.game)
                move: Move | None = request.move
                card = game.advance((request.move,))  # It needs no plan, as it cannot half fail.
            elif type(request) is PlayTurn and (card := self._play_turn(live, request)):
                move, listed = request.moves[-1], request.moves
            else:
                moves = live.plan(request, self.sends_up)
                move, card = moves[-1] if moves else None, game.advance(moves)
                listed = moves if len(moves) > 1 or isinstance(request, Auto) else None
                if isinstance(request, Resign):
                    game.end(Status.RESIGNED)
        except Refusal as refusal:
            # On a move's reply, `n` means the moves made so far, not which move of a line failed.
            refusal.n = refusal.n if refusal.code == ErrorCode.STALE else None
            return self.refuse(refusal)
        left = None if live.deadline is None else live.clock_left()
        line = self._ok_line(game, move, card, left, live.reason, listed)
        if self.detail is _BOARD:
            return encode(self.table_notes(game), self.format) + line
        return line

    def _play_turn(self, live: LiveGame, request: PlayTurn) -> int:
        """Gives the last card, or NONE if the turn needs a plan, which also words any refusal."""
        live.check(request.n, request.game)
        return NONE if self.sends_up else live.game.advance_all(request.moves)

    def close_burst(self, on_commit: OnCommit) -> None:
        assert self.live
        self.share.forget_use(self.arena.scheduler.play)  # Those who are playing go first.
        self.arena.committer.save(self.live, on_commit)

    async def act_on_game(self, act: Callable[[LiveGame], T]) -> T:
        """Act on the current game, and give the reply once that is committed.

        Even `state` or a refused move is committed, to learn whether the game is still ours.
        """
        while True:
            live = await self._current_game()
            live.pause_clock(self.arena.clock.uptime())
            result: T | Refusal
            try:
                result = act(live)
            except Refusal as refusal:
                result = refusal
            self.share.leave_for_commit()
            if await self.arena.committer.saved(live) is DONE:
                if isinstance(result, Refusal):
                    raise result
                return result

    async def written(self, write: Awaitable[T]) -> T:
        """On SQLite, many writes share one commit, so the turn goes to another request meanwhile.

        On PostgreSQL each write takes a connection, so it keeps its turn.
        """
        if not self.arena.store.shared:
            self.share.leave_for_commit()
        return await write

    async def load_game(self, record: GameRecord, key: str | None) -> LiveGame:
        if record.n > _LONG_GAME:
            await self.share.take(self.arena.scheduler.long_play)
        return LiveGame(record, restore(record), key)

    async def _current_game(self) -> LiveGame:
        live = self.live
        if live is None:
            raise no_game()
        if not live.stale:
            return live
        records = await self.arena.games.load([live.id])
        if not records:
            raise game_deleted(live.id)
        record = await self.arena.jobs.current_game(records[0])
        if record.epoch != live.epoch:
            if self.player and not await self.logged_in():
                raise Refusal(
                    ErrorCode.TAKEN, "your token was reset: log in with the new one, and resume"
                )
            raise Refusal(
                ErrorCode.TAKEN,
                f"game {live.id} was resumed on another connection: resume takes it back",
            )
        live = await self.load_game(record, live.key)
        self.attach(live)
        return live

    def refuse(self, refusal: Refusal) -> str:
        self.arena.counters.errors[refusal.code] += 1
        if refusal.code in (ErrorCode.LIMIT, ErrorCode.TOO_LONG):
            self.arena.events.write(Event.LIMIT, self.ip, refusal.message)
        return encode([Err.of(refusal)], self.format)

    def board_notes(self, live: LiveGame, always: bool = False) -> ReplyLines:
        if self.detail != Detail.BOARD and not always:
            return []
        return self.table_notes(live.game)

    def table_notes(self, game: Game) -> ReplyLines:
        return self.card_notes(draw_table(game.view(), game.n, game.status, game.score))

    def card_notes(self, lines: list[str]) -> ReplyLines:
        return [Note(self.card_look.apply(line)) for line in lines]

    def how_to_resume(self, when: str = "To go on later") -> ReplyLines:
        live = self.live
        if (
            not live
            or self.detail != Detail.BOARD
            or live.game.status not in (PLAYING, Status.LOST)
        ):
            return []
        first = "" if live.key else "log in and "
        key = f" key={live.key}" if live.key else ""
        return [Note(f"{when}, {first}type:"), Note(f"resume {live.id}{key}")]


def _drop(events: str) -> None:
    pass
