"""One connection as the arena sees it: who it is, which game it has, and how it likes replies."""

import contextlib
import hmac
from collections.abc import Callable

from busyaces.arena.arena import Arena
from busyaces.arena.committer import Waiter
from busyaces.arena.live_game import Table, restore
from busyaces.arena.ports import Unavailable
from busyaces.arena.records import GameRecord, Outcome
from busyaces.game.cards import NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO, Move
from busyaces.protocol.board import draw_table
from busyaces.protocol.encode import encode
from busyaces.protocol.move_text import brief_text, brief_texts, full_text
from busyaces.protocol.replies import Err, GameLine, Note, Reply

_LONG = 500


class Session:
    __slots__ = (
        "address",
        "arena",
        "detail",
        "format",
        "is_admin",
        "player",
        "send_events",
        "table",
        "token_hash",
        "watching",
    )

    def __init__(
        self, arena: Arena, address: str | None, send_events: Callable[[str], None]
    ) -> None:
        self.arena = arena
        self.address = address  # None is exempt from rate limits.
        self.send_events = send_events
        self.detail = "board"
        self.format = "text"
        self.player: str | None = None
        self.token_hash = b""
        self.is_admin = False
        self.table: Table | None = None
        self.watching: tuple[str, ...] = ()

    def end(self) -> None:
        self.sit(None)
        self.arena.gallery.leave(self, self.watching)
        self.send_events = _drop  # Or it and its connection wait for a full collection.

    def sit(self, table: Table | None) -> None:
        tables = self.arena.tables
        if self.table and tables.get(self.table.id) is self.table:
            del tables[self.table.id]
        self.table = table
        if table:
            tables[table.id] = table

    async def logged_in(self) -> str | None:
        """The player, if their token has not been reset since, on any node."""
        if self.player:
            current = await self.arena.store.players.token_hash(self.player)
            if not hmac.compare_digest(current or b"", self.token_hash):
                self.player = None
        return self.player

    # Moves in bulk: `open_round`, then `play` or `play_all`, then `close_round`. No reply of a
    # round may be sent before its waiter is told DONE.

    def open_round(self) -> bool:
        """False if the move must go the slow way, through `at_table`."""
        table = self.table
        if table is None or table.stale:
            return False
        if table.deadline is not None:
            table.pause_clock(self.arena.clock.uptime())
        return True

    def play(self, move: Move, n: int | None = None, game: str | None = None) -> str:
        table = self.table
        assert table
        try:
            card = table.play(move, n, game)
        except Refusal as refusal:
            return self.refuse(refusal)
        if self.detail == "board" or self.format == "json" or table.deadline is not None:
            return encode(self.after_move(table, move, card), self.format)
        return (brief_text if self.detail == "brief" else full_text)(table.game, move, card)

    def play_all(self, moves: list[Move]) -> list[str]:
        """As `play` for each. Pipelined brief moves go through the rules in one call."""
        table = self.table
        assert table
        texts = []
        is_plain = self.detail == "brief" and self.format == "text" and table.deadline is None
        if is_plain and UNDO not in moves:
            game, cards = table.game, list[int]()
            n, score = game.n, game.score
            with contextlib.suppress(Refusal):  # `play` meets it again below.
                game.advance(moves, cards)
            if texts := brief_texts(n, score, moves, cards):
                texts[-1] = brief_text(game, moves[len(cards) - 1], cards[-1])
        return texts + [self.play(move) for move in moves[len(texts) :]]

    def close_round(self, waiter: Waiter) -> None:
        assert self.table
        self.arena.committer.save(self.table, waiter)

    async def at_table(self, act: Callable[[Table], Reply]) -> Reply:
        """Act on the current game, and give the reply once the store vouches for it.

        Even a look or a refusal asks the store, since the game may have been resumed elsewhere.
        """
        while True:
            table = await self._fresh_table()
            table.pause_clock(self.arena.clock.uptime())
            result: Reply | Refusal
            try:
                result = act(table)
            except Refusal as refusal:
                result = refusal
            if await self.arena.committer.saved(table) is Outcome.DONE:
                if isinstance(result, Refusal):
                    raise result
                return result

    async def table_for(self, record: GameRecord, key: str | None) -> Table:
        await self.wait_if_long(record.n)
        return Table(record, restore(record), key)

    async def wait_if_long(self, items: int) -> None:
        """Call before work on that many moves or rows."""
        if items > _LONG:
            await self.arena.take_turn()

    async def _fresh_table(self) -> Table:
        table = self.table
        if table is None:
            raise Refusal(ErrorCode.NO_GAME, "there is no game yet: type new to start one")
        if not table.stale:
            return table
        if table.tournament:
            await self.arena.closer.current(table.tournament)
        records = await self.arena.store.games.load([table.id])
        if not records:
            raise Unavailable("the game is missing from the store")
        if records[0].epoch != table.epoch:
            if self.player and not await self.logged_in():
                raise Refusal(
                    ErrorCode.TAKEN, "your token was reset: log in with the new one, and resume"
                )
            raise Refusal(
                ErrorCode.TAKEN,
                f"game {table.id} was resumed on another connection: resume takes it back",
            )
        table = await self.table_for(records[0], table.key)
        self.sit(table)
        return table

    def refuse(self, refusal: Refusal) -> str:
        self.arena.tally.errors[refusal.code] += 1
        return encode([Err.of(refusal)], self.format)

    def after_move(self, table: Table, move: Move | None, card: int = 0) -> Reply:
        """The reply to a change of the game, in the chosen detail. Its last line is the `ok`."""
        line = (GameLine.position if self.detail == "full" else GameLine.brief)(table.game)
        line.move, line.card = (move.text, NAMES[card]) if move else (None, None)
        return [*self.drawn(table), with_clock(line, table)]

    def drawn(self, table: Table, always: bool = False) -> Reply:
        if self.detail != "board" and not always:
            return []
        game = table.game
        return [Note(text) for text in draw_table(game.view(), game.n, game.status, game.score)]


def _drop(events: str) -> None:
    pass


def with_clock(line: GameLine, table: Table) -> GameLine:
    """Add the clock, and why the game ended, where there are such."""
    if (left := table.clock_left()) is not None:
        line.clock_left = left
    if table.reason:
        line.reason = table.reason
    return line
