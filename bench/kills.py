"""Aiming `kill -9` at a fold, a close and a migration. The store then tells where each landed."""

import asyncio
import contextlib
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter

import asyncpg

from bench.entrants import Entrant
from bench.harness import Bench
from busyaces import Refusal
from busyaces_client import Client
from tests import big_store
from tests.postgres import Postgres
from tests.release import stored
from tests.spawned import BUSYACES, Spawned
from tests.store.crashes import Players
from tests.wire import ADMIN, Wire, until

_PARKED = 1000  # Enough games for a fold of five steps.
_JOBS = 8
_ENLARGE = """
    WITH RECURSIVE copies (i) AS (SELECT 1 UNION SELECT i + 1 FROM copies WHERE i < 1000)
    INSERT INTO games (id, seed, variant, player, epoch, n, status, score, touched, moves)
    SELECT id || i, seed, variant, player, epoch, n, status, score, touched, moves
    FROM games, copies WHERE tournament IS NULL AND status <> 'playing'"""
# Reading `migrations` would wait for the migration to end.
_IS_UNMIGRATED = "SELECT to_regclass('rulings') IS NULL"
_MIGRATION_LOCKS = """
    SELECT count(*) FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""


class Kills:
    def __init__(self, bench: Bench, postgres: Postgres | None) -> None:
        self.landed: Counter[str] = Counter()
        self._bench = bench
        self._postgres = postgres
        self._rng = random.Random(1)
        self._stores = 0

    async def during_play(self, times: int) -> int:
        """A tenth are aimed at a fold, on SQLite. Each close is hit until it is finished."""
        store = self._new_store()
        unclosed = [f"t{number}" for number in range(1 + times // 100)]
        for name in unclosed:
            await big_store.add_open(store, name, entrants=50, seeds=100)
        players, parked = Players(), []
        with self._bench.server("--admin-token", ADMIN, store=store) as server:
            entrant = await _invite(server)
            deals = list(range(1, _JOBS + 1))
            for number in range(times):
                jobs = asyncio.gather(*(_job(server, entrant, deals, job) for job in range(_JOBS)))
                async with players.playing(server):
                    await asyncio.sleep(self._rng.uniform(0, 0.05))
                    await self._aim(server, number, unclosed, fresh := [])
                    server.kill()
                await jobs
                parked += fresh
                self.landed[await self._place_of_kill(store, fresh)] += 1
                server.start()
            with contextlib.closing(await Wire.open(server.address)) as wire:
                for number in range(1 + times // 100):  # While they run, they hide seeds 1 and 2.
                    await wire.play([f"admin {ADMIN}", f"tournament close t{number}"])
                for game in parked:
                    assert (await wire.ok(f"journal {game}"))["moves"] == "d"
            await players.find_their_moves(server)
            in_deals = await _find_moves(server, entrant)
            print(f"An entrant sent {entrant.turns:,} turns, in {len(entrant.told):,} deals.")
            assert "ERROR" not in server.log, server.log
        _run("check", store)
        return players.acknowledged + len(parked) + in_deals

    async def during_migration(self, times: int) -> None:
        store = None
        for number in range(times):
            if store is None:
                store = await self._released_sample()
                journals = _run("export", store)
            flags = ["--store", store, "--port", "0", "--metrics-port", "0", *stored.KEEP_GAMES]
            command = [*BUSYACES, "serve", *map(str, flags)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                is_seen = await self._sees_migration(store)
                time.sleep(self._rng.uniform(0, 0.01))
                process.kill()
            while self._postgres and await _value(store, _MIGRATION_LOCKS):
                await asyncio.sleep(0.01)
            is_done = await self._schema_of(store) > 1
            self.landed["a migration" if is_seen and not is_done else "start-up"] += 1
            if is_done or number == times - 1:
                _run("check", store)
                assert _run("export", store) == journals
                self._bench.server(*stored.KEEP_GAMES, store=store).kill()
                _run("check", store)
                store = None

    async def _aim(self, server: Spawned, number: int, unclosed: list[str], fresh: list) -> None:
        if number % 10 == 3 and not self._postgres:
            for games in await asyncio.gather(*(_park(server, _PARKED // 50) for _ in range(50))):
                fresh += games
            server.process.terminate()  # A server folds its log as it stops.
            while server.process.poll() is None and not await _folded(server.store, fresh):
                await asyncio.sleep(0.001)
        elif number % 50 == 7 and unclosed:
            with contextlib.closing(await Wire.open(server.address)) as wire:
                await wire.ok(f"admin {ADMIN}")
                name = unclosed.pop()
                wire.send(f"tournament close {name}")
                sql = f"SELECT count(closed) FROM tournaments WHERE name = '{name}'"
                await until(lambda: _value(server.store, sql))

    async def _place_of_kill(self, store: str, parked: list[str]) -> str:
        if parked and await _folded(store, parked) and await _value(store, _is_logged(parked[0])):
            return "a fold"
        sql = "SELECT count(*) FROM tournaments WHERE closed IS NOT NULL AND digest IS NULL"
        return "a close" if await _value(store, sql) else "other play"

    async def _sees_migration(self, store: str) -> bool:
        """Waits until its transaction is open, or has committed."""
        deadline = time.monotonic() + 60
        pg = self._postgres and await asyncpg.connect(store)
        try:
            while await pg.fetchval(_IS_UNMIGRATED) if pg else await self._schema_of(store) == 1:
                if await pg.fetchval(_MIGRATION_LOCKS) if pg else _is_being_written(store):
                    return True
                assert time.monotonic() < deadline, "the server never migrated"
                await asyncio.sleep(0.005)
            return False
        finally:
            if pg:
                await pg.close()

    async def _schema_of(self, store: str) -> int:
        sql = "SELECT max(version) FROM migrations" if self._postgres else "PRAGMA user_version"
        return await _value(store, sql)

    async def _released_sample(self) -> str:
        """With more games, so that its migration lasts long enough to be hit."""
        store = self._new_store()
        (stored.load_postgres if self._postgres else stored.copy_sqlite)(store)
        await _value(store, _ENLARGE, "rw")
        return store

    def _new_store(self) -> str:
        self._stores += 1
        if self._postgres:
            return self._postgres.new_database()
        return str(self._bench.folder / f"killed-{self._stores}.db")


async def _invite(server: Spawned) -> Entrant:
    async with Client(server.address) as admin:
        await admin.admin(ADMIN)
        await admin.request("tournament create cup kind=blind deals=100000 clock=86400")
        token = (await admin.request("tournament invite cup ada"))["token"]
    return Entrant("ada", token, by_turns=True)


async def _job(server: Spawned, entrant: Entrant, deals: list[int], job: int) -> None:
    """Play until the server is gone. `deals` has the one that each job has got to."""
    try:
        async with Client(server.address, patience=0) as client:
            await client.login(entrant.name, entrant.token)
            while True:
                await entrant.play(client, deals[job])
                deals[job] += _JOBS
    except ConnectionError:
        pass
    except Refusal as refusal:
        if refusal.code != "unavailable":  # A server says this as it stops.
            raise


async def _find_moves(server: Spawned, entrant: Entrant) -> int:
    async with Client(server.address) as client:
        await client.login(entrant.name, entrant.token)
        for told in entrant.told.values():
            moves = (await client.journal(told.game)).moves
            told.catch_up(len(moves))
            assert moves == told.moves
    assert entrant.turns, "the entrant never sent a turn"
    return sum(len(told.moves) for told in entrant.told.values())


async def _park(server: Spawned, count: int) -> list[str]:
    """Games with one acknowledged move each, which waits in the move log."""
    with contextlib.closing(await Wire.open(server.address)) as wire:
        await wire.ok("set detail=brief")
        games = []
        for _ in range(count):
            games.append((await wire.ok("new 2"))["game"])
            await wire.ok("d")
        return games


async def _folded(store: str, games: list[str]) -> int:
    some = "', '".join(games[::20])
    return await _value(store, f"SELECT count(*) FROM games WHERE n > 0 AND id IN ('{some}')")


def _is_logged(game: str) -> str:
    return f"SELECT count(*) FROM log WHERE instr(batch, CAST('{game}' AS blob))"


def _is_being_written(store: str) -> bool:
    with contextlib.closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version")  # This waits for any recovery of the -wal.
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


async def _value(store: str, sql: str, mode: str = "ro") -> int:
    """Read-only on SQLite, so that the `-wal` stays as the crash left it."""
    if "://" in store:
        pg = await asyncpg.connect(store)
        try:
            return await pg.fetchval(sql)
        finally:
            await pg.close()
    uri = f"file:{store}?mode={mode}"
    with contextlib.closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
        return (connection.execute(sql).fetchone() or [0])[0]


def _run(command: str, store: str) -> str:
    done = subprocess.run([*BUSYACES, command, "--store", store], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stdout[-2000:]}{done.stderr}")
    return done.stdout
