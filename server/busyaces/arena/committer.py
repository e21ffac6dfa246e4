"""Group commit: one batch is at the store while the next gathers."""

import asyncio
import logging
import time
from collections.abc import Callable

from busyaces.arena.clock import Clock
from busyaces.arena.counters import Tally
from busyaces.arena.health import Health
from busyaces.arena.live_game import Table
from busyaces.arena.ports import GameStore, Unavailable, UnknownOutcome
from busyaces.arena.records import Append, GameRecord, Outcome

log = logging.getLogger("busyaces")

Result = Outcome | Unavailable | UnknownOutcome
Waiter = Callable[[Result], None]

# The time that a commit takes is given back to the player, and stored with their next move.
# More than this is stored at once, so that a reconnect or the sweep of clocks cannot miss it.
UNSAVED_CLOCK = 0.05


class Committer:
    def __init__(
        self,
        store: GameStore,
        clock: Clock,
        tally: Tally,
        health: Health,
        on_change: Callable[[list[Append]], None],
    ) -> None:
        self._store = store
        self._clock = clock
        self._tally = tally
        self._health = health
        self._on_change = on_change
        self._gathering: dict[Table, Waiter | None] = {}
        self._in_flight: dict[Table, Waiter | None] = {}
        self._dealt: list[tuple[GameRecord, Waiter]] = []
        self._task: asyncio.Task[None] | None = None

    def save(self, table: Table, waiter: Waiter | None) -> None:
        """Tell the waiter when the table, as it is now, is synced. It may not change till then."""
        self._gathering[table] = waiter
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def saved(self, table: Table) -> Outcome:
        return await _result_of(lambda waiter: self.save(table, waiter))

    async def add(self, record: GameRecord) -> None:
        def gather(waiter: Waiter) -> None:
            self._dealt.append((record, waiter))
            self._task = self._task or asyncio.create_task(self._run())

        await _result_of(gather)

    def restart_clock(self, table: Table) -> None:
        """A move's reply is leaving: the time since its receipt is not the player's."""
        if table.deadline is None or table.saved_deadline is None:
            return
        table.deadline += self._clock.uptime() - table.paused_at
        if table.deadline - table.saved_deadline > UNSAVED_CLOCK and table not in self._gathering:
            self.save(table, None)

    def busy(self) -> set[str]:
        """The games of which the store does not have the latest."""
        return {table.id for table in (*self._gathering, *self._in_flight)}

    async def finish(self) -> None:
        while self._task:
            await self._task

    async def _run(self) -> None:
        try:
            while self._gathering or self._dealt:
                moves = self._tally.moves + 2 * len(self._gathering)
                await self._commit()
                if self._tally.moves > moves:
                    # Those clients pipeline, so their next rounds are two turns of the loop away.
                    # Waiting for them makes fewer, fuller batches: a tenth more moves a second.
                    await asyncio.sleep(0)
                    await asyncio.sleep(0)
        finally:
            self._task = None

    async def _commit(self) -> None:
        batch = self._in_flight = self._gathering
        dealt, self._gathering, self._dealt = self._dealt, {}, []
        appends = [table.append() for table in batch]
        began = time.perf_counter()
        whole: Result = Outcome.DONE
        results: list[Result] = []
        try:
            records = [record for record, _ in dealt]
            results += await self._store.commit(appends, records, self._clock.now())
        except (Unavailable, UnknownOutcome) as error:
            whole = error
        except Exception as error:
            log.exception("a commit failed")
            whole = UnknownOutcome(type(error).__name__)
        self._tally.commit_seconds.observe(time.perf_counter() - began)
        self._in_flight = {}
        if isinstance(whole, Exception):
            self._health.failed(whole)
            results = [whole] * len(appends)
        self._take_in(batch, appends, results)
        for waiter, result in zip(batch.values(), results, strict=True):
            try:
                if waiter:
                    waiter(result)
            except Exception:
                log.exception("a connection failed")  # That must not cost the others their replies.
        for _, waiter in dealt:
            waiter(whole)

    def _take_in(
        self, batch: dict[Table, Waiter | None], appends: list[Append], results: list[Result]
    ) -> None:
        tally, done = self._tally, Outcome.DONE
        moves = 0
        for table, append, result in zip(batch, appends, results, strict=True):
            if result is done:
                moves += append.n - append.expected_n
                table.saved_n = append.n
                if append.status != table.saved_status:
                    table.saved_status = append.status
                    if append.status != "playing":
                        # Metrics must not tell a rival how a blind game ended.
                        tally.games_finished["sealed" if table.tournament else append.status] += 1
                if append.deadline is not None:
                    table.saved_deadline = append.deadline
                    if append.moves:
                        self.restart_clock(table)
            elif batch[table]:
                table.stale = True
                self._gathering.pop(table, None)
        if moves:
            tally.moves += moves
            tally.batch_size.observe(moves)
        self._on_change(appends)


async def _result_of(ask: Callable[[Waiter], None]) -> Outcome:
    future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
    ask(lambda result: None if future.done() else future.set_result(result))
    result = await future
    if isinstance(result, Exception):
        raise type(result)(*result.args)
    return result
