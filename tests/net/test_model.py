"""Several clients, with drops and restarts, against a plain model of the server."""

import asyncio
import contextlib
import tempfile

import uvloop
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from busyaces.app import ServerOptions, running
from tests.game.plain import PlainGame
from tests.wire import Wire

CLIENT = st.integers(0, 2)
PICK = st.integers(0, 99)


class Modelled:
    def __init__(self, dealt, owner):
        self.id, self.key, self.owner = dealt["game"], dealt["key"], owner
        self.position = PlainGame(dealt["seed"], dealt["variant"])
        self.moves = []
        self.resigned = False

    def play(self, move):
        self.position = self.position.after(move)
        self.moves.append(move)


class Clients(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.store = self.stack.enter_context(tempfile.TemporaryDirectory()) + "/model.db"
        runner = self.stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop))
        self.run = runner.get_loop().run_until_complete
        self.games = []
        self.start()

    def start(self):
        self.running = running(ServerOptions(port=0, metrics_port=None, store=self.store))
        self.server = self.run(self.running.__aenter__())
        self.wires = [self.run(Wire.open(self.server.address)) for _ in range(3)]
        self.seats = [None] * 3

    def stop(self):
        for wire in self.wires:
            wire.close()
        self.run(self.running.__aexit__(None, None, None))

    def refusal(self, client):
        if not (game := self.seats[client]):
            return "no-game"
        return "taken" if game.owner is not self.wires[client] else None

    @initialize()
    def everybody_plays(self):
        for client in range(3):
            self.new(client, client + 1, "classic")

    @rule(client=CLIENT, seed=st.integers(1, 9), variant=st.sampled_from(["classic", "soft"]))
    def new(self, client, seed, variant):
        dealt = self.run(self.wires[client].ok(f"new {seed} {variant}"))
        self.seats[client] = Modelled(dealt, self.wires[client])
        self.games.append(self.seats[client])

    @rule(client=CLIENT, picks=st.lists(st.tuples(PICK, st.booleans()), min_size=1, max_size=8))
    def pipeline(self, client, picks):
        game, expected = self.seats[client], []
        for pick, is_resent in picks:
            move, n, code = "d", 1, self.refusal(client)
            if not code:
                legal = game.position.legal() + ["u"] * bool(game.position.before)
                move = [*legal, "3-3"][pick % (len(legal) + 1)]
                n = len(game.moves) + (not is_resent)
                if is_resent or game.resigned or move == "3-3":
                    code = (
                        "stale" if is_resent else "game-over" if game.resigned else "illegal-move"
                    )
                else:
                    game.play(move)
            self.wires[client].send(f"{move} n={n}")
            expected.append(code)
        assert [self.run(self.wires[client].answer()).code for _ in picks] == expected

    @rule(client=CLIENT)
    def resign(self, client):
        code = self.refusal(client) or ("game-over" if self.seats[client].resigned else None)
        assert self.run(self.wires[client].ask("resign")).code == code
        if not code:
            self.seats[client].resigned = True

    @rule(client=CLIENT, pick=PICK)
    def resume(self, client, pick):
        game = self.seats[client] = self.games[pick % len(self.games)]
        game.owner = self.wires[client]
        found = self.run(game.owner.ok(f"resume {game.id} key={game.key}"))
        columns = "/".join(",".join(column) or "-" for column in game.position.columns)
        assert (found["tableau"], int(found["score"])) == (columns, game.position.score)

    @rule(client=CLIENT)
    def drop_with_a_move_on_its_way(self, client):
        game = None if self.refusal(client) else self.seats[client]
        self.wires[client].send("d")
        self.wires[client].close()
        self.wires[client], self.seats[client] = self.run(Wire.open(self.server.address)), None
        if game:
            game.owner, self.seats[client] = self.wires[client], game
            n = int(self.run(game.owner.ok(f"resume {game.id} key={game.key}"))["n"])
            assert n - len(game.moves) in ((0,) if game.resigned else (0, 1))
            if n > len(game.moves):
                game.play("d")

    @rule()
    def restart(self):
        self.stop()
        self.start()

    def teardown(self):
        with self.stack:
            try:
                for game in self.games:
                    journal = self.run(self.wires[0].ok(f"journal {game.id}"))
                    assert journal["moves"] == (",".join(game.moves) or "-")
                    assert (journal["status"] == "resigned") == game.resigned
            finally:
                self.stop()


TestClients = Clients.TestCase
TestClients.settings = settings(max_examples=30, stateful_step_count=30)
