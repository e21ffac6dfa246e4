"""A game that a connection is playing. It is ahead of the store by the moves not yet committed."""

from collections.abc import Sequence

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import Move, pack
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, EndReason, Status
from busyaces.game.typed_moves.whole_lines import plan_line, plan_sending_up
from busyaces.protocol.commands import Auto, GameChange, PlayTyped, Resign
from busyaces.protocol.move_reply import to_millisecond
from busyaces.protocol.parse import game_guard, move_in
from busyaces.protocol.replies import GameLine
from busyaces.store.game_lines import shown_seed
from busyaces.store.records import Append, GameRecord
from busyaces.tournament.rounds import title_of

_WHY_ENDED = {
    EndReason.REMOVED: "the organiser removed you from the tournament",
    EndReason.NEW_ATTEMPT: "you began a further attempt, which next deals",
}


class LiveGame:
    __slots__ = (
        "_guard",
        "attempt",
        "deadline",
        "deal",
        "epoch",
        "game",
        "id",
        "key",
        "paused_at",
        "player",
        "reason",
        "saved_deadline",
        "saved_n",
        "saved_status",
        "shown_seed",
        "stale",
        "tournament",
    )

    def __init__(self, record: GameRecord, game: Game, key: str | None) -> None:
        self.id = record.id
        self._guard = game_guard(record.id)
        self.game = game
        self.player = record.player
        self.key = key  # Set only if this connection made the game, or resumed it with its key.
        self.shown_seed = shown_seed(record)
        self.tournament = record.tournament
        self.attempt = record.attempt
        self.deal = record.deal
        self.epoch = record.epoch
        self.reason = record.reason
        self.deadline = self.saved_deadline = record.deadline
        self.saved_n = record.n
        self.saved_status = record.status
        self.paused_at = 0.0  # The uptime at which the request in hand was received.
        self.stale = False  # Set when a commit fails. The game must then be loaded again.

    def append(self) -> Append:
        game = self.game
        is_one = game.n == self.saved_n + 1
        moves = game.history[-1].code if is_one else pack(game.history[self.saved_n :])
        return Append(
            self.id,
            self.epoch,
            self.saved_n,
            moves,
            game.n,
            game.status,
            game.score,
            self.reason,
            self.deadline,
        )

    def pause_clock(self, uptime: float) -> None:
        """A request has come in. If it is too late, the game ends here."""
        self.paused_at = uptime
        if self.deadline is not None and uptime >= self.deadline and self.game.status == PLAYING:
            self.game.end(Status.TIMEOUT)
            self.reason = EndReason.CLOCK

    def pass_over(self, seconds: float) -> None:
        """Uptime has skipped these seconds, so the player has not had them."""
        if self.deadline is not None:
            self.deadline += seconds
            self.paused_at += seconds

    def clock_left(self) -> float | None:
        if self.reason and self.reason == EndReason.CLOCK:
            return 0.0
        if self.deadline is None or self.saved_status != PLAYING:
            return None
        left = self.deadline - self.paused_at
        return left if left > 0 else 0.0

    def with_clock(self, line: GameLine) -> GameLine:
        """Add the time left and the end reason, if the game has them."""
        if (left := self.clock_left()) is not None:
            line.clock_left = to_millisecond(left)
        if self.reason:
            line.reason = self.reason
        return line

    def move_in(self, line: bytes) -> Sequence[Move] | PlayTyped:
        return move_in(line, self.game.n, self._guard)

    def check(self, n: int | None, game: str | None) -> None:
        """Refuse a request that was meant for another game or another moment."""
        if game is not None and game != self.id:
            raise Refusal(
                ErrorCode.STALE, f"the current game is {self.id}, not {game}", self.game.n
            )
        if n is not None and n != self.game.n + 1:
            done = self.game.n
            raise Refusal(ErrorCode.STALE, f"the next move is number {done + 1}, not {n}", done)
        if self.reason is None:
            return
        if self.reason == EndReason.CLOSED:
            raise Refusal(
                ErrorCode.CLOSED, f"the game is over: {title_of(self.tournament or '')} has closed"
            )
        if self.reason in _WHY_ENDED:
            raise Refusal(ErrorCode.GAME_OVER, f"the game is over: {_WHY_ENDED[self.reason]}")

    def plan(self, request: GameChange, sends_up: bool) -> list[Move]:
        """The moves that a request stands for, all of which the game will take."""
        if isinstance(request, Resign):
            self.check(None, request.game)
            self.game.require_playing()
            return []
        self.check(request.n, request.game)
        if isinstance(request, Auto):
            self.game.require_playing()
            return plan_sending_up(self.game)
        in_tournament = self.tournament is not None
        return plan_line(self.game, request.line, in_tournament=in_tournament, send_up=sends_up)
