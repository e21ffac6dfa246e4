"""One connection as the arena sees it: who it is, which game it has, and how it likes replies."""

import contextlib
import hmac
from collections.abc import Callable
from time import monotonic

from busyaces.arena.arena import Arena
from busyaces.arena.committer import OnCommit
from busyaces.arena.damage import restore
from busyaces.arena.event_log import Event
from busyaces.arena.live_game import LiveGame
from busyaces.arena.records import DONE, GameRecord, game_deleted, no_game
from busyaces.arena.scheduler import Share
from busyaces.game.cards import NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces.protocol.addresses import IpAddress
from busyaces.protocol.encode import encode
from busyaces.protocol.move_text import brief_text, brief_texts, full_text
from busyaces.protocol.replies import Err, GameLine, Note, Reply
from busyaces.protocol.reply_style import Detail, Format
from busyaces.protocol.table_text import CardLook, draw_table

_LONG_GAME = 500  # Replaying more moves than this takes a turn.
_DIRECT_TEXTS = {(Detail.BRIEF, Format.TEXT): brief_text, (Detail.FULL, Format.TEXT): full_text}


class Session:
    __slots__ = (
        "_move_text",
        "address",
        "arena",
        "card_look",
        "connected_at",
        "detail",
        "format",
        "ip",
        "is_admin",
        "live",
        "player",
        "send_events",
        "sends_up",
        "share",
        "token_hash",
        "watching",
    )

    def __init__(
        self,
        arena: Arena,
        address: str | None,
        send_events: Callable[[str], None],
        ip: IpAddress | None = None,
    ) -> None:
        self.arena = arena
        self.address = address  # None is exempt from rate limits.
        self.ip = ip
        self.connected_at = monotonic()
        self.send_events = send_events
        self.set_style(Detail.BOARD, Format.TEXT)
        self.card_look = CardLook()
        self.sends_up = False  # Whether safe cards go to the foundations after each move.
        self.player: str | None = None
        self.token_hash = b""
        self.is_admin = False
        self.share = Share()
        self.live: LiveGame | None = None
        self.watching: tuple[str, ...] = ()

    def set_style(self, detail: Detail, format: Format) -> None:
        self.detail = detail
        self.format = format
        self._move_text = _DIRECT_TEXTS.get((detail, format))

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
    # and `play_plain`, then `close_burst`. Its replies may be sent only once the commit is DONE.

    def open_burst(self) -> bool:
        """False if the move must go the slow way, through `act_on_game`."""
        live = self.live
        if live is None or live.stale or self.sends_up:
            return False
        if live.deadline is not None:
            live.pause_clock(self.arena.clock.uptime())
        return True

    def play(self, move: Move, n: int | None = None, game: str | None = None) -> str:
        live = self.live
        assert live
        try:
            card = live.play(move, n, game)
        except Refusal as refusal:
            return self.refuse(refusal)
        if self._move_text and live.deadline is None:
            return self._move_text(live.game, move, card)
        return encode(self.after_move(live, move, card), self.format)

    def play_plain(self, moves: list[Move]) -> list[str]:
        """Play as many as can go through the rules in one call, which may be none."""
        live = self.live
        assert live
        if self._move_text is not brief_text or live.deadline is not None or UNDO in moves:
            return []
        game, cards = live.game, list[int]()
        n, score = game.n, game.score
        with contextlib.suppress(Refusal):  # `play` refuses the same move again.
            game.advance(moves, cards)
        if texts := brief_texts(n, score, moves, cards):
            texts[-1] = brief_text(game, moves[len(cards) - 1], cards[-1])
        return texts

    def close_burst(self, on_commit: OnCommit) -> None:
        assert self.live
        self.share.forget_use(self.arena.scheduler.play)  # Those who are playing go first.
        self.arena.committer.save(self.live, on_commit)

    async def act_on_game(self, act: Callable[[LiveGame], Reply]) -> Reply:
        """Act on the current game, and give the reply once that is committed.

        Even `state` or a refused move is committed, to learn whether the game is still ours.
        """
        while True:
            live = await self._current_game()
            live.pause_clock(self.arena.clock.uptime())
            result: Reply | Refusal
            try:
                result = act(live)
            except Refusal as refusal:
                result = refusal
            self.share.give_back()  # Any number can wait for the same commit.
            if await self.arena.committer.saved(live) is DONE:
                if isinstance(result, Refusal):
                    raise result
                return result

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
        if records[0].epoch != live.epoch:
            if self.player and not await self.logged_in():
                raise Refusal(
                    ErrorCode.TAKEN, "your token was reset: log in with the new one, and resume"
                )
            raise Refusal(
                ErrorCode.TAKEN,
                f"game {live.id} was resumed on another connection: resume takes it back",
            )
        record = await self.arena.jobs.current_game(records[0])
        live = await self.load_game(record, live.key)
        self.attach(live)
        return live

    def refuse(self, refusal: Refusal) -> str:
        self.arena.counters.errors[refusal.code] += 1
        if refusal.code in (ErrorCode.LIMIT, ErrorCode.TOO_LONG):
            self.arena.events.write(Event.LIMIT, self.ip, refusal.message)
        return encode([Err.of(refusal)], self.format)

    def after_move(self, live: LiveGame, move: Move | None, card: int = 0) -> Reply:
        """The reply to a change of the game, in the chosen detail. Its last line is the `ok`."""
        line = (GameLine.position if self.detail == Detail.FULL else GameLine.brief)(live.game)
        line.move, line.card = (move.text, NAMES[card]) if move else (None, None)
        return [*self.board_notes(live), with_clock(line, live)]

    def board_notes(self, live: LiveGame, always: bool = False) -> Reply:
        if self.detail != Detail.BOARD and not always:
            return []
        return self.table_notes(live.game)

    def table_notes(self, game: Game) -> Reply:
        return self.card_notes(draw_table(game.view(), game.n, game.status, game.score))

    def card_notes(self, lines: list[str]) -> Reply:
        return [Note(self.card_look.apply(line)) for line in lines]

    def how_to_resume(self, when: str = "To go on later") -> Reply:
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


def with_clock(line: GameLine, live: LiveGame) -> GameLine:
    """Add the time left and the end reason, if the game has them."""
    if (left := live.clock_left()) is not None:
        line.clock_left = left
    if live.reason:
        line.reason = live.reason
    return line
