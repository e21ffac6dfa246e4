"""Group commit: one batch is at the store while the next gathers."""

import asyncio
import logging
import time
from collections.abc import Callable

from busyaces.arena.counters import Counters
from busyaces.arena.health import Health
from busyaces.arena.play.clock import Clock
from busyaces.arena.play.live_game import LiveGame
from busyaces.game.status import PLAYING
from busyaces.store.errors import Unavailable, UnknownOutcome
from busyaces.store.queries import Store
from busyaces.store.records import DONE, Append, AppendResult, GameRecord

log = logging.getLogger("busyaces")

CommitResult = AppendResult | Unavailable | UnknownOutcome
OnCommit = Callable[[CommitResult], None]

# The time that a commit takes is given back to the player's clock, and stored with their next move.
# A credit larger than this is stored immediately, so that `resume` or expiry cannot miss it.
UNSAVED_CLOCK = 0.05
# The time that the bursts of one batch share, so that many clients who pipeline delay nobody.
_PLAY_SECONDS_A_BATCH = 0.002
_SHORTEST_BURST = 0.00008  # Or the reads and writes of the bursts would cost more than their moves.


class Committer:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        counters: Counters,
        health: Health,
        on_change: Callable[[list[Append]], None],
    ) -> None:
        self._games = store.games
        self._turns_to_wait = 0 if store.shared else 3
        self._clock = clock
        self._counters = counters
        self._health = health
        self._on_change = on_change
        self._gathering: dict[LiveGame, OnCommit | None] = {}
        self._in_flight: dict[LiveGame, OnCommit | None] = {}
        self._dealt: list[tuple[GameRecord, OnCommit]] = []
        self._last_batch_size = 0
        self._task: asyncio.Task[None] | None = None

    def save(self, live: LiveGame, on_commit: OnCommit | None) -> None:
        """Call back when the game, as it is now, is synced. It must not change until then."""
        self._gathering[live] = on_commit
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def saved(self, live: LiveGame) -> AppendResult:
        return await _result_of(lambda on_commit: self.save(live, on_commit))

    async def add(self, record: GameRecord) -> None:
        def gather(on_commit: OnCommit) -> None:
            self._dealt.append((record, on_commit))
            self._task = self._task or asyncio.create_task(self._run())

        await _result_of(gather)

    def restart_clock(self, live: LiveGame, uptime: float | None = None) -> None:
        """Call as a reply is sent. The time since its request came is given back to the player."""
        if live.deadline is None or live.saved_deadline is None:
            return
        live.deadline += (uptime or self._clock.uptime()) - live.paused_at
        if live.deadline - live.saved_deadline > UNSAVED_CLOCK and live not in self._gathering:
            self.save(live, None)

    def seconds_for_a_burst(self) -> float:
        bursts = max(self._last_batch_size, len(self._gathering) + 1)
        return max(_PLAY_SECONDS_A_BATCH / bursts, _SHORTEST_BURST)

    def unsynced_games(self) -> set[str]:
        """The games with changes that are not synced yet."""
        return {live.id for live in (*self._gathering, *self._in_flight)}

    async def finish(self) -> None:
        while self._task:
            await self._task

    async def _run(self) -> None:
        try:
            while self._gathering or self._dealt:
                dealt, self._dealt = self._dealt, []
                result = await self._commit([record for record, _ in dealt])
                # The next moves of quick clients are a few turns of the loop away. Waiting for them
                # makes fewer, fuller batches, and SQLite's thread then fights less for the GIL.
                # PostgreSQL is better kept busy meanwhile.
                is_alone = self._last_batch_size <= 1 and not self._gathering
                for _ in range(0 if is_alone else self._turns_to_wait):
                    await asyncio.sleep(0)
                # Replies about new games are slow to write. Their tasks wake only once the next
                # batch has been started, so they use the time that its sync takes.
                for _, on_commit in dealt:
                    on_commit(result)
        finally:
            self._task = None

    async def _commit(self, dealt: list[GameRecord]) -> CommitResult:
        """Gives the result for the new games."""
        batch = self._in_flight = self._gathering
        self._gathering = {}
        self._last_batch_size = len(batch)
        appends = [live.append() for live in batch]
        began = time.perf_counter()
        batch_result: CommitResult = DONE
        results: list[CommitResult] = []
        try:
            results += await self._games.commit(appends, dealt, self._clock.now())
        except (Unavailable, UnknownOutcome) as error:
            batch_result = error
        except Exception as error:
            log.exception("a commit failed")
            batch_result = UnknownOutcome(type(error).__name__)
        self._counters.commit_seconds.observe(time.perf_counter() - began)
        self._in_flight = {}
        if isinstance(batch_result, Exception):
            self._health.failed(batch_result)
            results = [batch_result] * len(appends)
        self._apply_results(batch, appends, results)
        for on_commit, result in zip(batch.values(), results, strict=True):
            try:
                if on_commit:
                    on_commit(result)
            except Exception:
                log.exception("a connection failed")  # The others must still get their replies.
        return batch_result

    def _apply_results(
        self,
        batch: dict[LiveGame, OnCommit | None],
        appends: list[Append],
        results: list[CommitResult],
    ) -> None:
        counters, uptime = self._counters, self._clock.uptime()
        moves = 0
        for live, append, result in zip(batch, appends, results, strict=True):
            if result is DONE:
                moves += append.n - append.expected_n
                live.saved_n = append.n
                if append.status != live.saved_status:
                    live.saved_status = append.status
                    if append.status != PLAYING:
                        # Metrics must not tell a rival how a blind game ended.
                        counters.games_finished["sealed" if live.tournament else append.status] += 1
                if append.deadline is not None:
                    live.saved_deadline = append.deadline
                    if append.moves:
                        self.restart_clock(live, uptime)
            elif batch[live]:
                live.stale = True
                self._gathering.pop(live, None)
        if moves:
            counters.moves += moves
            counters.batch_size.observe(moves)
        self._on_change(appends)


async def _result_of(ask: Callable[[OnCommit], None]) -> AppendResult:
    future: asyncio.Future[CommitResult] = asyncio.get_running_loop().create_future()
    ask(lambda result: None if future.done() else future.set_result(result))
    result = await future
    if isinstance(result, Exception):
        raise type(result)(*result.args)
    return result
