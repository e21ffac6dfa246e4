"""What a tournament is waiting for reaches the client as fields, whatever the message says."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from busyaces import Refusal
from busyaces_client.bots.waiting import Waiting
from busyaces_client.sdk.internal import InternalClient
from tests.wire import ADMIN

LATER = "2999-01-31T18:00:00Z"


@asynccontextmanager
async def client_of(*replies):
    """A client whose server gives those replies in turn, with messages that tell nothing."""

    async def answer(reader, writer):
        writer.write(b"hello protocol=1\n")
        for reply in ({"type": "ok"}, *replies):
            await reader.readline()
            writer.write(json.dumps({"type": "err", "message": "no", **reply}).encode() + b"\n")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with InternalClient(address, patience=0) as client:
            yield client


async def test_the_server_names_an_opening_and_the_next_round(wire):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok(f"tournament create late kind=blind deals=1 entry=anyone opens={LATER}")
    await wire.ok("tournament create cup kind=blind deals=1 entry=anyone rounds=2 every=9999")
    await wire.ok("register ada")
    early = await wire.ask("next late")
    assert (early.code, early["awaits"], early["opens"]) == ("unavailable", "opening", LATER)
    await wire.ok("next cup")
    await wire.ok("resign")
    done, opens = (
        await wire.ask("next cup"),
        (await wire.ok("tournament show cup round=2"))["opens"],
    )
    assert (done.code, done["awaits"], done["opens"]) == ("done", "opening", opens)


async def test_waiting_for_results_takes_no_patience():
    closing = {"code": "unavailable", "awaits": "results"}
    async with client_of(closing, {"type": "ok", "name": "cup"}) as client:
        assert (await client.show_tournament("cup"))["name"] == "cup"


async def test_a_bot_waits_for_deals_and_says_so_once():
    finding, said = {"code": "unavailable", "awaits": "deals"}, []
    async with client_of(finding, finding, {"code": "done", "awaits": "opening"}) as client:
        assert not await Waiting("cup", say=said.append).for_turn(lambda: client.next_now("cup"))
    assert said == [
        "cup is still finding its deals: play starts when they are ready.",
        "No. Run this again then, or add --stay to wait.",
    ]


async def test_a_bot_does_not_wait_for_a_distant_opening():
    async with client_of({"code": "unavailable", "awaits": "opening", "opens": LATER}) as client:
        with pytest.raises(Refusal, match="no, or add --stay to wait"):
            await Waiting("cup", patience=60).for_turn(lambda: client.next_now("cup"))
