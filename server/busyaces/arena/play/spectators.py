"""Watching games. Events are read from the store, so they are synced and reach every node."""

import asyncio
import contextlib
import time
from collections.abc import Sequence

from busyaces.arena.play.visitors import Visitor
from busyaces.arena.scheduler import Share, Turns
from busyaces.game.cards import NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import unpack
from busyaces.game.rules import Game
from busyaces.game.status import DECLARED_ENDS, PLAYING
from busyaces.protocol.commands import Priority
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import GameEvent, Line, WatchEnded
from busyaces.store.damage import UNREADABLE, GameDamaged, require_readable, restore
from busyaces.store.database import current_priority
from busyaces.store.errors import Unavailable
from busyaces.store.queries import Store
from busyaces.store.records import Append, GameRecord

MAX_WATCHED = 100
_POLL_SECONDS = 0.2  # For moves made on other nodes. Those made here are fetched at once.
_PAUSE_SECONDS = 0.01
_GAMES_A_READ = 200
_WRITES_A_PIECE = 200
_MOVES_UNPACKED_A_LINE = 100


class Spectators:
    def __init__(self, store: Store, turns: Turns) -> None:
        self._store = store
        self._turns = turns
        self._share = Share()
        self._watched: dict[str, tuple[Game, set[Visitor]]] = {}
        self._changed: set[str] = set()
        self._wake = asyncio.Event()

    def __len__(self) -> int:
        return len(self._watched)

    def join(self, watcher: Visitor, record: GameRecord) -> Game:
        """Start watching. Gives the game so far, and each later move comes as an event.

        If the game is hidden, the watcher must be its player, with a login that was just checked.
        """
        if record.id in watcher.watching:
            self.leave(watcher, [record.id])
        elif len(watcher.watching) >= MAX_WATCHED:
            raise Refusal(
                ErrorCode.LIMIT, f"you can watch {MAX_WATCHED} games at most: send unwatch"
            )
        self._catch_up(record, watcher.token_hash)
        if record.id not in self._watched:
            self._watched[record.id] = (restore(record), set())
            self._wake.set()
        game, watchers = self._watched[record.id]
        watchers.add(watcher)
        watcher.watching += (record.id,)
        return game

    def leave(self, watcher: Visitor, games: Sequence[str]) -> None:
        for game in games:
            watchers = self._watched[game][1]
            watchers.discard(watcher)
            if not watchers:
                del self._watched[game]
        watcher.watching = tuple(game for game in watcher.watching if game not in games)

    def changed(self, appends: list[Append]) -> None:
        if self._watched and (games := self._watched.keys() & {append.game for append in appends}):
            self._changed |= games
            self._wake.set()

    async def run(self) -> None:
        current_priority.set(Priority.LOOK)
        poll_at = 0.0
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS if self._watched else None):
                    await self._wake.wait()
            self._wake.clear()
            began = time.monotonic()
            games = list(self._watched if began >= poll_at else self._changed)
            self._changed.clear()
            with contextlib.suppress(Unavailable):
                await self._refresh(games)
            if began >= poll_at:
                poll_at = began + max(_POLL_SECONDS, 10 * (time.monotonic() - began))
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _refresh(self, games: list[str]) -> None:
        for start in range(0, len(games), _GAMES_A_READ):
            async with self._share.turn(self._turns):
                await self._refresh_some(games[start : start + _GAMES_A_READ])

    async def _refresh_some(self, games: list[str]) -> None:
        records = await self._store.games.load(games)
        # Tokens are read after the games, so no move made after a reset reaches the old token.
        owners = [record.player for record in records if record.hidden and record.player]
        token_hashes = await self._store.players.token_hashes(owners) if owners else {}
        for game in set(games) - {record.id for record in records}:
            self._end_for_all(game, "the game has been deleted")
        work = 0
        for record in records:
            try:
                require_readable(record)
                work += self._catch_up(record, token_hashes.get(record.player or ""))
            except (Refusal, KeyError, StopIteration):  # It was damaged after the watch began.
                self._end_for_all(record.id, GameDamaged(record.id, UNREADABLE).message)
            if work > _WRITES_A_PIECE:
                work = 0
                await asyncio.sleep(0)  # Players go first.

    def _end(self, watcher: Visitor, game: str, message: str) -> None:
        self.leave(watcher, [game])
        watcher.send_events(encode([WatchEnded(game=game, message=message)], watcher.format))

    def _end_for_all(self, game: str, message: str) -> None:
        for watcher in list(self._watched[game][1]) if game in self._watched else ():
            self._end(watcher, game, message)

    def _end_for_strangers(self, record: GameRecord, owners_token_hash: bytes | None) -> None:
        for watcher in list(self._watched[record.id][1]):
            if watcher.player is None or watcher.player != record.player:
                self._end(watcher, record.id, "its seed is now in a running tournament")
            elif watcher.token_hash != owners_token_hash:
                message = "your token was reset: log in with the new one, and watch again"
                self._end(watcher, record.id, message)

    def _catch_up(self, record: GameRecord, owners_token_hash: bytes | None) -> int:
        """Tell the watchers what is new. Gives the work done, counted in lines."""
        if record.hidden and record.id in self._watched:
            self._end_for_strangers(record, owners_token_hash)
        if record.id not in self._watched:
            return 0
        game, watchers = self._watched[record.id]
        events: list[Line] = []

        def note(move: str | None, card: str | None) -> None:
            n, status, score = game.n, game.status, game.score
            events.append(
                GameEvent(game=record.id, n=n, status=status, score=score, move=move, card=card)
            )

        if record.n > game.n:
            for move in unpack(record.moves)[game.n :]:
                note(move.text, NAMES[game.advance((move,))])
        if record.status in DECLARED_ENDS and game.status == PLAYING:
            game.end(record.status)
            note(None, None)
        if not events:
            return 0
        texts = {format: encode(events, format) for format in {w.format for w in watchers}}
        for watcher in list(watchers):
            watcher.send_events(texts[watcher.format])
        return len(events) + len(watchers) + record.n // _MOVES_UNPACKED_A_LINE
