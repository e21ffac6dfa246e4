"""Tournaments with rounds and rulings, on a real server whose date the tests move."""

import contextlib

from busyaces.app import ServerOptions, running
from busyaces.protocol.request_lines import request_line
from busyaces.values import format_time, time_at
from busyaces_client.results.export import export, fetch_results
from busyaces_client.sdk.internal import InternalClient

START = 1_900_000_000  # 2030-03-17T17:46:40Z
REASON = '\'=copied; "all", of | it'


def at(seconds):
    return format_time(time_at(START + seconds))


class Cup:
    def __init__(self, client, database):
        self.database = database
        self.client = client
        self.seconds = 0
        self.tokens = {}

    async def create(self, settings, *players):
        await self.client.request(f"tournament create cup {settings}")
        await self.invite(*players)

    async def invite(self, *players):
        for player in players:
            self.tokens[player] = (await self.client.invite("cup", player)).token

    async def rule(self, verb, *arguments, **fields):
        return await self.client.request(
            request_line(f"tournament {verb}", "cup", *arguments, **fields)
        )

    async def ruled_by_an_earlier_release(self, change):
        """Record a change that would alter the commitment, which release 1.1.0 allowed."""
        sql = """INSERT INTO rulings (tournament, number, time, action, change)
                 SELECT 'cup', count(*) + 1, $1, 'set', $2 FROM rulings"""
        await self.database.write(lambda tx: tx.rows(sql, START + self.seconds, change))

    async def play(self, player, deals, resign=True):
        await self.client.login(player, self.tokens[player])
        for _ in range(deals):
            await self.client.next("cup")
            await self.client.play("d")
            await self.client.auto()
            if resign:
                await self.client.resign()

    async def export(self, folder, round=None):
        results = await fetch_results(self.client, "cup", round)
        return await export(self.client, results, folder, int)


@contextlib.asynccontextmanager
async def cup_on_a_server():
    options = ServerOptions(port=0, metrics_port=0, store=":memory:", admin_token="organiser")
    async with running(options) as server, InternalClient(server.address) as client:
        await client.admin("organiser")
        cup = Cup(client, server.arena.store.database)
        server.arena.clock.now = lambda: START + cup.seconds
        yield cup


async def hold_ruled(folder):
    """ada has a retry, bob an extension that he uses, cy is removed, and dee is let back in."""
    async with cup_on_a_server() as cup:
        await cup.create(
            f"kind=blind deals=9 clock=600 closes={at(100)}", "ada", "bob", "cy", "dee"
        )
        await cup.rule("set", deals=2, opens=at(10), reason="a typo")
        cup.seconds = 10
        await cup.play("ada", 1)
        await cup.play("cy", 2)
        cup.seconds = 20
        await cup.rule("remove", "dee")
        cup.seconds = 30
        await cup.rule("retry", "ada", reason="-")
        await cup.rule("set", clock=900)
        await cup.rule("extend", "bob", closes=at(200), reason="=ill")
        cup.seconds = 50
        await cup.rule("invite", "dee")
        await cup.play("ada", 2)
        await cup.play("dee", 1, resign=False)
        cup.seconds = 150
        await cup.play("bob", 2)
        cup.seconds = 300
        await cup.rule("remove", "cy", reason=REASON)
        await cup.export(folder)


async def hold_rounds(folder):
    """Three rounds of four are held. ada retries in the second, and cy joins in it."""
    async with cup_on_a_server() as cup:
        await cup.create("kind=blind deals=2 rounds=4 every=100 clock=600", "ada", "bob")
        await cup.rule("set", closes=at(220), round=2)
        await cup.rule("set", rank="moves")
        await cup.play("ada", 2)
        await cup.play("bob", 1)
        cup.seconds = 50
        await cup.rule("close", round=1)
        await cup.rule("set", clock=900)
        await cup.invite("cy")
        await cup.play("ada", 1)
        await cup.rule("retry", "ada")
        await cup.rule("extend", "bob", closes=at(240))
        await cup.play("ada", 2)
        await cup.play("cy", 2)
        cup.seconds = 230
        await cup.play("bob", 3)
        cup.seconds = 250
        await cup.rule("close", force="yes")
        await cup.rule("remove", "cy", reason="copied")
        await cup.export(folder)
