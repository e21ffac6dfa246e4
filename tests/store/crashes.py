"""Players that keep count of what was acknowledged, while their server is killed under them."""

import asyncio
import contextlib

from tests.wire import Wire, until, winning_moves

MOVES = winning_moves()


class Player:
    def __init__(self, depth):
        self.depth = depth
        self.games = {}  # For each game: its key, and the moves acknowledged and sent.
        self.current = None
        self.acknowledged = 0

    async def play(self, address):
        wire = await Wire.open(address)
        with contextlib.closing(wire), contextlib.suppress(EOFError):
            await wire.ok("set detail=brief")
            while True:
                await self._play_one(wire)

    async def _play_one(self, wire):
        if self.current:
            key, acknowledged, sent = self.games[self.current]
            n = int((await wire.ok(f"resume {self.current} key={key}"))["n"])
            assert acknowledged <= n <= sent
        else:
            dealt = await wire.ok("new 1")
            self.current, key, n = dealt["game"], dealt["key"], 0
        record = self.games[self.current] = [key, n, n]
        while moves := MOVES[n : n + self.depth]:
            record[2] = n + len(moves)
            wire.send("\n".join(moves))
            for move in moves:
                n += 1
                answer = await wire.answer()
                assert (answer.get("move"), answer.get("n")) == (move, str(n)), answer.line
                record[1] = n
                self.acknowledged += 1
        self.current = None


class Players:
    def __init__(self):
        self._players = [Player(depth) for depth in (1, 1, 1, 2, 5, 8, 32, 32)]

    @property
    def acknowledged(self):
        return sum(player.acknowledged for player in self._players)

    @contextlib.asynccontextmanager
    async def playing(self, server):
        """They are in full swing when the block begins, and it must kill the server."""
        playing = asyncio.gather(*(player.play(server.address) for player in self._players))
        enough = self.acknowledged + 50
        await until(lambda: playing.done() or self.acknowledged > enough)
        yield
        await playing

    async def find_their_moves(self, server):
        with contextlib.closing(await Wire.open(server.address)) as wire:
            for player in self._players:
                for game, (_, acknowledged, sent) in player.games.items():
                    journal = await wire.ok(f"journal {game}")
                    n = int(journal["n"])
                    assert acknowledged <= n <= sent
                    assert journal["moves"] == (",".join(MOVES[:n]) or "-")


async def crash_repeatedly(server, times, rng):
    """Gives the number of acknowledged moves, having found each in its journal."""
    players = Players()
    for _ in range(times):
        async with players.playing(server):
            await asyncio.sleep(rng.uniform(0, 0.3))  # The moment of the crash.
            server.kill()
        server.start()
    await players.find_their_moves(server)
    return players.acknowledged
