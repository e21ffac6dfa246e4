"""Two nodes on one store, of each kind, with no sockets and a clock that the tests move."""

import asyncio
import contextlib

import pytest

from busyaces import Refusal
from busyaces.arena.arena import Arena
from busyaces.arena.handlers import answer, unavailable
from busyaces.arena.limits import Limits
from busyaces.arena.play.clock import Clock
from busyaces.arena.session import Session
from busyaces.protocol.parse import split_line
from busyaces.protocol.reply_style import Detail, Format
from busyaces.store.errors import Unavailable
from busyaces.store.records import DONE
from busyaces.store.store import open_store
from tests.postgres import run
from tests.wire import ADMIN, Answer

START = 1_900_000_000.0  # 2030-03-17T17:46:40Z
# The last test's backends end first, so that none can still write. TRUNCATE would make new files.
AS_IF_NEW = """
    DO $$ DECLARE name text; BEGIN
        PERFORM pg_terminate_backend(pid, 10000) FROM pg_stat_activity
        WHERE datname = current_database() AND application_name = 'busyaces';
        FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP
            EXECUTE CASE name
                WHEN 'migrations' THEN ''
                WHEN 'heartbeat' THEN 'UPDATE heartbeat SET uptime = 0'
                ELSE format('DELETE FROM %I', name) END;
        END LOOP;
    END $$"""


class Seat:
    """A session, asked as a `Wire` is."""

    def __init__(self, arena, address=None):
        self.events = []
        self.session = Session(arena, address, lambda text: self.events.extend(text.splitlines()))
        self.session.set_style(Detail.BRIEF, Format.TEXT)

    async def ask(self, line):
        try:
            text = await self._burst(line) or await answer(self.session, split_line(line.encode()))
        except Refusal as refusal:
            text = self.session.refuse(refusal)
        *before, last = text.splitlines()
        reply = Answer(last)
        reply.rows = [Answer(line) for line in before if line.startswith("row")]
        reply.notes = [line for line in before if line.startswith("#")]
        return reply

    async def _burst(self, line):
        """As in the request queue, a plain move is a burst. If that fails, the line runs again."""
        committed = asyncio.get_running_loop().create_future()
        if not (replies := self.session.play_burst([line.encode()], committed.set_result)):
            return None
        result = await asyncio.shield(committed)
        if isinstance(result, Exception):
            raise unavailable() if isinstance(result, Unavailable) else result
        return replies[0] if result is DONE else None

    async def ok(self, line):
        reply = await self.ask(line)
        assert reply.ok, reply.line
        return reply

    async def code(self, line):
        return (await self.ask(line)).code


async def first_tight(seeds, variant):
    return next((seed for seed in seeds if seed.endswith("0")), None)


class Cluster:
    def __init__(self, place):
        self.place = place
        self.time = START
        self.tokens = {}

    async def start(self):
        self._stack = contextlib.AsyncExitStack()
        first = await self._stack.enter_async_context(open_store(self.place))
        second = (
            await self._stack.enter_async_context(open_store(self.place)) if first.shared else first
        )
        self.a, self.b = (
            Arena(
                store,
                None,
                first_tight,
                Limits(),
                ADMIN,
                Clock(lambda: self.time, lambda: self.time),
            )
            for store in (first, second)
        )
        await self.a.heartbeat()
        await self.b.heartbeat()

    async def stop(self):
        for arena in (self.a, self.b):
            await arena.jobs.stop()
            await arena.committer.finish()
        await self._stack.aclose()

    async def wait(self, seconds):
        """Time passes with both nodes up."""
        for _ in range(seconds):
            self.time += 1
            await self.a.heartbeat()
            await self.b.heartbeat()

    async def finish_jobs(self):
        """Both nodes do all the background work that is due."""
        while await self.a.tournaments.due(self.time):
            await self.run_jobs()

    async def run_jobs(self):
        """Just once, since a tournament that waits for its organiser stays due."""
        for arena in (self.a, self.b):
            await arena.jobs.start_due()
        jobs = [*self.a.jobs._jobs.values(), *self.b.jobs._jobs.values()]
        await asyncio.gather(*(job.task for job in jobs))

    def seat(self, arena=None, address=None):
        return Seat(arena or self.a, address)

    async def admin(self, *lines):
        seat = self.seat()
        await seat.ok(f"admin {ADMIN}")
        for line in lines:
            seat.last = await seat.ok(line)
        return seat

    async def player(self, name, arena=None, invited_to=None):
        seat = self.seat(arena)
        if name in self.tokens:
            await seat.ok(f"login {name} {self.tokens[name]}")
        else:
            self.tokens[name] = (await seat.ok(f"register {name}"))["token"]
        if invited_to:
            await self.admin(f"tournament invite {invited_to} {name} existing=yes")
        return seat


@pytest.fixture(autouse=True)
def _turns_are_never_stuck(monkeypatch):
    """Some tests hold a turn, to see what goes on without one."""
    monkeypatch.setattr("busyaces.arena.scheduler._STUCK_SECONDS", 600)


@pytest.fixture(autouse=True)
def _a_slow_test_is_no_outage(monkeypatch):
    monkeypatch.setattr("busyaces.arena.tournaments.jobs._DOWN_AFTER_SECONDS", 100)


@pytest.fixture(scope="session")
def reused_database(postgres):
    """To make and migrate a database costs more than most tests do, so these share one."""
    return f"{postgres.new_database()}?sslmode=disable"


@pytest.fixture(params=["sqlite", "postgres"])
async def nodes(request, tmp_path):
    if request.param == "sqlite":
        place = str(tmp_path / "a.db")
    else:
        await run(place := request.getfixturevalue("reused_database"), AS_IF_NEW)
    cluster = Cluster(place)
    await cluster.start()
    yield cluster
    await cluster.stop()
