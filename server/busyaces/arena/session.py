"""One connection as the arena sees it: what it does with its game, and how it likes replies."""

import hmac
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeVar

from busyaces.arena.arena import Arena
from busyaces.arena.moderation.event_log import Event
from busyaces.arena.play.committer import OnCommit
from busyaces.arena.play.live_game import LiveGame
from busyaces.arena.play.visitors import Visitor
from busyaces.arena.scheduler import Share
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces.protocol.addresses import IpAddress
from busyaces.protocol.commands import Auto, GameChange, PlayTyped, Resign
from busyaces.protocol.encode import encode
from busyaces.protocol.lines import LINES_A_BURST
from busyaces.protocol.move_reply import move_reply
from busyaces.protocol.parse import BARE_MOVES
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

    def play_burst(self, lines: list[bytes], on_commit: OnCommit) -> list[str]:
        """Play the plain moves that lead these lines, if any do, so that they share a commit.

        Gives a reply for each line played. They may be sent only once the commit is DONE.
        This is one flat loop over local names, because a busy server spends its time here.
        """
        live, arena = self.live, self.arena
        if live is None or live.stale:
            return []
        if not (moves := BARE_MOVES.get(lines[0]) or live.move_in(lines[0])):
            return []
        game, ok_line, left = live.game, self._ok_line, None
        if live.deadline is not None:
            live.pause_clock(arena.clock.uptime())
            left = live.clock_left()
        needs_plan = self.sends_up or self.detail is _BOARD
        stop_at = self.active_at + arena.committer.seconds_for_a_burst() if len(lines) > 1 else 0
        replies: list[str] = []
        for next_line in [*lines[1:LINES_A_BURST], None]:
            if type(moves) is PlayTyped:
                reply = self.play(moves)
            elif needs_plan or (moves[0] is UNDO and live.tournament):
                reply = self.play(PlayTyped.of(moves))
            else:
                n = game.n
                try:
                    reply = ok_line(game, moves, game.advance(moves), left, None, False)
                except Refusal:
                    game.take_back_to(n)
                    reply = self.play(PlayTyped.of(moves))
            replies.append(reply)
            if next_line is None or monotonic() > stop_at:
                break
            if not (moves := BARE_MOVES.get(next_line) or live.move_in(next_line)):
                break
        self.share.forget_use(arena.scheduler.play)  # Those who are playing go first.
        arena.committer.save(live, on_commit)
        return replies

    def play(self, request: GameChange) -> str:
        """Make a change by a plan, which also words any refusal. Gives the reply."""
        live = self.live
        assert live
        game = live.game
        try:
            moves = live.plan(request, self.sends_up)
            card = game.advance(moves)
        except Refusal as refusal:
            # On a move's reply, `n` means the moves made so far, not which move of a line failed.
            refusal.n = refusal.n if refusal.code == ErrorCode.STALE else None
            return self.refuse(refusal)
        if isinstance(request, Resign):
            game.end(Status.RESIGNED)
        is_auto = isinstance(request, Auto)
        line = self._ok_line(game, moves, card, live.clock_left(), live.reason, is_auto)
        if self.detail is _BOARD:
            return encode(self.table_notes(game), self.format) + line
        return line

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
