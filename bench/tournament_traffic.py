"""The traffic that the SDK sends: entrants of a blind tournament with a clock, in full JSON."""

import asyncio
import contextlib
import itertools
import subprocess
from pathlib import Path

from msgspec.structs import replace

from bench.harness import Bench, Figures, figures_of
from busyaces import Game
from busyaces.game.cards import NAMES
from busyaces.game.status import Status
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import GameLine
from busyaces.protocol.reply_style import Format
from busyaces.store.maintenance.snapshot import snapshot
from busyaces.tournament.choices import Dealing
from busyaces.tournament.commitments import blind_seed
from busyaces_client.bots.local import built_in_bots
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN, Wire

_LONGEST_TURN = 100
_ANY_CLOCK = 12345.678
_numbers = itertools.count(1)


class Cup:
    """A new tournament on a server that has the admin token, and the greedy bot's games in it."""

    def __init__(
        self, bench: Bench, server: Spawned, entrants: int, seconds: float, turns: bool = False
    ) -> None:
        self._bench, self._server, self._seconds = bench, server, seconds
        self._name = f"cup{next(_numbers)}"
        deals = (
            int((seconds + 1) * (60 if entrants < 10 else 600 / entrants) * (2 if turns else 1)) + 5
        )
        self._greetings, secret = asyncio.run(self._create(entrants, deals))
        seeds = [blind_seed(secret, Dealing.SHARED, "", 1, deal) for deal in range(1, deals + 1)]
        self._script = bench.folder / f"{self._name}.script"
        with self._script.open("w") as script:
            for deal, seed in enumerate(seeds, 1):
                script.writelines(self._game(seed, deal, _LONGEST_TURN if turns else 1))

    def play(self, redis: str | None = None) -> Figures:
        """On its server, which works once, or else with the same requests on Redis."""
        load = self._bench.start_script(
            redis or self._server.address,
            self._script,
            self._greetings,
            self._seconds,
            peer="redis" if redis else "aces",
        )
        return figures_of(load)

    def audit(self) -> None:
        """Close and export it, and raise if the audit finds a fault."""
        out = Path(self._bench.folder, self._name)
        server = ["--connect", self._server.address]
        for words in (
            ["close", self._name, *server, "--admin-token", ADMIN],
            ["export", self._name, *server, "--out", str(out)],
            ["audit", str(out)],
        ):
            command = [*BUSYACES, "tournament", *words]
            subprocess.run(command, check=True, capture_output=True)
        print(f"  the audit passes, with {sum(1 for _ in out.rglob('*.aces')):,} journals")

    async def _create(self, entrants: int, deals: int) -> tuple[list[str], str]:
        name, greetings = self._name, []
        with contextlib.closing(await Wire.open(self._server.address)) as wire:
            await wire.ok(f"admin {ADMIN}")
            await wire.ok(f"tournament create {name} kind=blind deals={deals} clock=600")
            for player in (f"{name}-{number}" for number in range(entrants)):
                token = (await wire.ok(f"tournament invite {name} {player}"))["token"]
                greetings.append(f"set detail=full format=json\tlogin {player} {token}")
        # The right replies can be known beforehand only from the secret, which the store holds.
        async with snapshot(str(self._server.store), print) as store:
            pages = [page async for page in store.rows("tournaments", ("name", "secret"))]
        return greetings, dict(row for page in pages for row in page)[name]

    def _game(self, seed: str, deal: int, most_moves: int) -> list[str]:
        """The replies are built from the struct, and not by the code that the server uses."""
        game, greedy = Game(seed), built_in_bots()["greedy"]

        def step(request: str, **fields: object) -> str:
            line = replace(GameLine.position(game), clock_left=_ANY_CLOCK, **fields)
            return f"{request}\t{encode([line], Format.JSON)}".replace(str(_ANY_CLOCK), "*")

        where = {"tournament": self._name, "attempt": 1, "deal": deal, "variant": game.variant}
        steps = [step(f"next {self._name}", game="*", key=None, seed=None, **where)]
        while game.status == "playing":
            first, turn = game.n + 1, []
            while (
                len(turn) < most_moves
                and "d" not in turn
                and game.legal()
                and (move := greedy(game))
            ):
                card = NAMES[game.advance([move])]
                turn.append(move.text)
            if turn:
                listed = {"moves": turn} if len(turn) > 1 else {}
                request = f"{' '.join(turn)} n={first} game="
                steps.append(step(request, move=turn[-1], card=card, **listed))
            else:
                game.end(Status.RESIGNED)
                steps.append(step("resign game=", move=None, card=None))
        return steps
