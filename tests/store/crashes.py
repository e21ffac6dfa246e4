"""Players that keep count of what was acknowledged, while their server is killed under them."""

import asyncio
import contextlib
from itertools import pairwise

from tests.wire import Wire, until, winning_moves

MOVES = winning_moves()


class Player:
    """It sends `depth` requests at a time: single moves, or with `by_turns`, whole turns."""

    def __init__(self, depth, by_turns=False):
        self.depth = depth
        self.by_turns = by_turns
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
            assert n == len(MOVES) or self._is_between_requests(n), "a part of a turn was kept"
        else:
            dealt = await wire.ok("new 1")
            self.current, key, n = dealt["game"], dealt["key"], 0
        record = self.games[self.current] = [key, n, n]
        while n < len(MOVES):
            ends = [k for k in range(n + 1, len(MOVES)) if self._is_between_requests(k)]
            ends = [*ends, len(MOVES)][: self.depth]
            record[2] = ends[-1]
            wire.send("\n".join(" ".join(MOVES[a:b]) for a, b in pairwise([n, *ends])))
            for end in ends:
                answer = await wire.answer()
                expected = (MOVES[end - 1], str(end))
                assert (answer.get("move"), answer.get("n")) == expected, answer.line
                self.acknowledged += end - n
                record[1] = n = end
        self.current = None

    def _is_between_requests(self, n):
        return not self.by_turns or n == 0 or MOVES[n - 1] == "d"


class Players:
    def __init__(self):
        self._players = [Player(depth) for depth in (1, 1, 1, 2, 5, 8, 32, 32)]
        self._players += [Player(depth, by_turns=True) for depth in (1, 1, 4)]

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
