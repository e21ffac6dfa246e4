"""A store of a million games beside one of 100,000, and the disk used: python -m bench.scale"""

import asyncio
import contextlib
import os
import random
import sqlite3
import time
from pathlib import Path
from statistics import median

from bench.harness import Bench, benchmark
from busyaces.game.moves import MOVES, pack
from busyaces.game.status import Status
from busyaces.store import game_rows, tokens, totals
from busyaces.store.records import GameRecord
from busyaces.store.sqlite import dialect, file
from tests.spawned import Spawned
from tests.wire import Wire

SIZES = (100_000, 1_000_000)
ENTRANTS, DEALS = 20, 250  # Of each tournament. Half of all games are in tournaments.
KEY = "key"


def fill(bench: Bench, path: Path, size: int) -> list[str]:
    """Writes real games straight into a store, since playing a million would take long."""
    played = []
    for seed, journal in bench.games.items():
        score, status = int(journal.headers["score"]), Status(journal.headers["status"])
        moves = [MOVES[move] for move in journal.moves]
        played.append((seed, score, status, len(moves), pack(moves)))
    casual = []

    def row(i: int) -> tuple[object, ...]:
        seed, score, status, n, moves = played[i // 2 % len(played)]
        game = GameRecord(tokens.new_game_id(), seed, "classic", n=n, status=status, score=score)
        game.moves, game.finished = moves, 0
        if i % 2:
            cup, place = divmod(i // 2, ENTRANTS * DEALS)
            game.tournament, game.player = f"cup{cup}", f"p{place % ENTRANTS}"
            game.attempt, game.deal = 1, place // ENTRANTS + 1
        else:
            game.key_hash = tokens.hashed(KEY)
            casual.append(game.id)
        return game_rows.row_of(game, time.time())

    with contextlib.closing(file.open_to_write(str(path))) as db:
        db.execute("BEGIN")
        db.executemany(dialect.translate(game_rows.INSERT), map(row, range(size)))
        db.execute(
            """INSERT INTO entrants (tournament, player, attempt, removed)
               SELECT DISTINCT tournament, player, 1, 0 FROM games WHERE tournament IS NOT NULL"""
        )
        db.execute(
            """INSERT INTO tournaments (name, kind, variant, entry, deals, attempts, closed, digest)
               SELECT DISTINCT tournament, 'blind', 'classic', 'invite', ?, 1, 0, '-'
               FROM entrants""",
            [DEALS],
        )
        db.execute(totals.REBUILD)
        db.execute("COMMIT")
    return casual


async def request_times(server: Spawned, games: list[str], rng: random.Random) -> dict[str, float]:
    cups = len(games) // (ENTRANTS * DEALS)
    requests = {
        "resume": [f"resume {game} key={KEY}" for game in rng.sample(games, 200)],
        "journal": [f"journal {game}" for game in rng.sample(games, 200)],
        "standings": [f"standings cup{rng.randrange(cups)}" for _ in range(20)],
    }
    times = {}
    with contextlib.closing(await Wire.open(server.address)) as wire:
        for name, lines in requests.items():
            began = time.perf_counter()
            for line in lines:
                await wire.ok(line)
            times[name] = (time.perf_counter() - began) / len(lines)
    return times


def growth(bench: Bench) -> None:
    rng = random.Random(1)
    stores = {
        path: fill(bench, path, size) for size in SIZES if (path := bench.folder / f"{size}.db")
    }
    runs: dict[Path, list[dict[str, float]]] = {path: [] for path in stores}
    for _ in range(5):
        for path, games in stores.items():
            began = time.perf_counter()
            with bench.server(store=path) as server:
                start = {"start": time.perf_counter() - began}
                runs[path].append(start | asyncio.run(request_times(server, games, rng)))
    for name in ("start", "resume", "journal", "standings"):
        small, large = (median(run[name] for run in runs[path]) * 1000 for path in stores)
        bench.judge(f"{name}, {small:.2f} ms and {large:.2f} ms, ratio", large / small, most=2)


def disk(bench: Bench) -> None:
    with bench.server() as server:
        bench.load(server.address, 1000, 20, depth=8)
        server.process.terminate()
        server.process.wait()
    with contextlib.closing(sqlite3.connect(server.store)) as db:
        sql = "SELECT count(*), avg(n) FROM games WHERE status <> 'playing'"
        games, moves = db.execute(sql).fetchone()
    what = f"bytes a finished game, over {games:,} played on the wire with {moves:.0f} moves each"
    bench.judge(what, os.path.getsize(server.store) / games, most=2000)


if __name__ == "__main__":
    with benchmark() as bench:
        growth(bench)
        disk(bench)
