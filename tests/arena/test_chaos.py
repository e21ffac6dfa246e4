"""Random rulings, deletes, closes and play, all at once on two nodes.

To try more seeds than the suite does: CHAOS_SEEDS=100 pytest tests/arena/test_chaos.py
"""

import asyncio
import os
import random
import re

import pytest

from busyaces.app import ServerOptions, running
from busyaces.tournament.rounds import round_key
from busyaces.values import format_time, time_at
from busyaces_client.results.audit import Audit
from busyaces_client.results.export import export, fetch_results
from busyaces_client.sdk.internal import InternalClient
from tests.store.damage import run
from tests.wire import ADMIN

SEEDS = range(int(os.environ.get("CHAOS_SEEDS", "1")))
STEPS = 60
NAMES = ("ada", "bob", "cy")
KINDS = (
    "kind=blind deals=3 clock=6 entry=anyone attempts=2 closes={later}",
    "kind=blind deals=2 rounds=3 every=12 entry=anyone",
    "kind=open seeds={word},{number} entry=anyone closes={later}",
    "kind=open seeds={word},{number} entry=anyone opens={soon}",
    "kind=blind deals=2 closes={later}",
)
RULINGS = (
    "tournament set {name} closes={later}",
    "tournament set {name} clock=20",
    "tournament set {name} deals=4",
    "tournament set {name} rounds=2 every=9",
    "tournament set {name} entry=anyone variant=soft",
    "tournament set {name} seeds={number},{word}-b,{word}",
    "tournament extend {name} {player} closes={later}",
    "tournament retry {name} {player} force=yes",
    "tournament remove {name} {player}",
    "tournament invite {name} {player} existing=yes",
)
ENDINGS = (
    "tournament close {name} force=yes",
    "tournament close {name} round=1 force=yes",
    "tournament delete {name}",
    "player delete {player}",
    "player delete {player}",
    "game delete {game}",
)
LOOKS = (
    *("journal {game}", "watch {game}", "games", "best {word}", "games player={player}"),
    *("tournament show {name}", "tournament games {name}", "tournament rulings {name}"),
)


class Chaos:
    def __init__(self, nodes, seed):
        self.nodes, self.random = nodes, random.Random(seed)
        self.created = {}  # The reply to each `create`. No name is used twice.
        self.hidden_by = {}  # For a game, the tournament or round that hides it.

    def fields(self, name=None):
        name = name or self.random.choice([*self.created])
        return {
            "name": name,
            "word": f"seed-of-{name}",
            "number": self.random.randint(1, 3),
            "player": self.random.choice(NAMES),
            "game": self.random.choice([*self.hidden_by][-12:] or ["g1"]),
            "soon": format_time(time_at(self.nodes.time + 10)),
            "later": format_time(time_at(self.nodes.time + self.random.randint(15, 60))),
        }

    def seat(self):
        return self.nodes.seat(self.random.choice((self.nodes.a, self.nodes.b)))

    async def admin(self, line):
        seat = self.seat()
        await seat.ok(f"admin {ADMIN}")
        return await seat.ask(line)

    async def create(self):
        name = f"t{len(self.created)}"
        settings = KINDS[len(self.created) % len(KINDS)].format(**self.fields(name))
        created = await self.admin(f"tournament create {name} {settings}")
        assert created.ok, created.line
        self.created[name] = created

    async def is_running(self, key):
        """Nothing that has closed opens again, so it then ran all through the last request."""
        t = await self.nodes.a.tournaments.find(key)
        return bool(t and not t.closed)

    async def organise(self):
        await self.admin(self.random.choice(RULINGS).format(**self.fields()))

    async def end_something(self):
        if self.random.random() < 0.3:
            await self.admin(self.random.choice(ENDINGS).format(**self.fields()))
        elif self.random.random() < 0.15:
            await self.create()

    async def keep_house(self):
        await self.nodes.wait(self.random.randint(0, 1))
        for arena in (self.nodes.a, self.nodes.b):
            await arena.expire_clocks()
            await arena.jobs.start_due()
            await arena.finish_erasures()

    async def play(self, player):
        seat, tokens = self.seat(), self.nodes.tokens
        if not (await seat.ask(f"login {player} {tokens.get(player, 'none')}")).ok:
            if not (registered := await seat.ask(f"register {player}")).ok:
                registered = await self.admin(f"player reset {player}")
                await seat.ask(f"login {player} {registered.get('token')}")
            elif rows := (await seat.ask(f"games player={player}")).rows:
                pytest.fail(f"a new account has a game: {rows[0].line}")
            tokens[player] = registered.get("token")
        name, word = map(self.fields().get, ("name", "word"))
        if self.created[name]["kind"] == "open":
            is_public = "seeds" in await seat.ask(f"tournament show {name}")
            if is_public and (dealt := await seat.ask(f"new {word}")).ok:
                self.hidden_by[dealt["game"]] = name
            if is_public and self.random.random() < 0.3:
                await seat.ask(f"submit {name} seed={word} moves=d")
        elif (dealt := await seat.ask(f"next {name}")).ok:
            assert dealt["seed"] == "-" or not await self.is_running(self.key_of(dealt))
            self.hidden_by[dealt["game"]] = self.key_of(dealt)
        for line in self.random.choices(("d", "d", "auto", "resign", f"enter {name}"), k=2):
            await seat.ask(line)
        seat.session.end()

    def key_of(self, game):
        name = game["tournament"]
        return round_key(name, int(game["round"])) if "round" in game else name

    async def pry(self):
        seat, fields = self.seat(), self.fields()
        for line in self.random.sample(LOOKS, 3):
            reply = await seat.ask(line.format(**fields))
            assert reply.code != "bad-request", reply.line
            for shown in (*reply.rows, reply):
                if key := self.hidden_by.get(shown.get("game")):
                    assert not await self.is_running(key), shown.line
            created = self.created[fields["name"]]
            if "commitment" in reply:
                assert created["commitment"] in ("-", reply["commitment"])
            is_early = created.get("opens", "-") > format_time(time_at(self.nodes.time))
            tells = re.search(rf"{fields['word']}\b", reply.text) and line != "best {word}"
            if "secret" in reply or (is_early and tells):
                assert not await self.is_running(fields["name"]), reply.text
        seat.session.end()

    async def run(self):
        async def repeat(act, *args):
            for _ in range(STEPS):
                await act(*args)

        for _ in KINDS:
            await self.create()
        async with asyncio.TaskGroup() as group:
            for act in (self.organise, self.end_something, self.keep_house, self.pry, self.pry):
                group.create_task(repeat(act))
            for player in NAMES:
                group.create_task(repeat(self.play, player))


@pytest.mark.parametrize("seed", SEEDS)
async def test_whatever_happens_at_once_the_results_audit_and_nothing_leaks(nodes, seed, tmp_path):
    chaos = Chaos(nodes, seed)
    await chaos.run()
    assert len(chaos.hidden_by) > 10
    names = [row["name"] for row in (await chaos.admin("tournaments")).rows]
    for name in names:
        assert (await chaos.admin(f"tournament close {name} force=yes")).ok
    await nodes.finish_jobs()
    await nodes.stop()

    checked = await asyncio.to_thread(run, "check", "--store", nodes.place)
    assert checked.exit_code == 0, checked.output
    options = ServerOptions(port=0, metrics_port=None, store=nodes.place)
    async with running(options) as server, InternalClient(server.address) as client:
        for name in names:
            results = await fetch_results(client, name)
            assert (results.manifest.commitment or "-") == chaos.created[name]["commitment"]
            await export(client, results, tmp_path / name, int)
            audit = Audit(tmp_path / name)
            audit.run()
            assert audit.faults == []
    await nodes.start()
