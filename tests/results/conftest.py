import asyncio
import shutil

import pytest

from busyaces.app import ServerOptions, running
from busyaces_client.bots.builtin import BuiltInBot
from busyaces_client.bots.jobs import Jobs
from busyaces_client.bots.online import play_blind
from busyaces_client.bots.waiting import Waiting
from busyaces_client.results.export import export, fetch_results
from busyaces_client.sdk.internal import InternalClient
from tests.results.ruled import hold_rounds, hold_ruled


async def _hold_cup(folder):
    settings = ServerOptions(port=0, metrics_port=0, store=":memory:", admin_token="organiser")
    async with running(settings) as server, InternalClient(server.address) as client:
        await client.admin("organiser")
        await client.request("tournament create cup kind=blind deals=3")
        for player in ("ada", "bob", "cy", "idle"):
            await client.login(
                player, (await client.request(f"tournament invite cup {player}"))["token"]
            )
            if player in ("ada", "bob"):
                async with Jobs(client, [BuiltInBot("greedy")]) as jobs:
                    assert len([_ async for _ in play_blind(jobs, Waiting("cup"), 3)]) == 3
            elif player == "cy":
                await client.next("cup")
                await client.play("d")
        await client.request("tournament close cup")
        await export(client, await fetch_results(client, "cup"), folder, lambda steps: None)


@pytest.fixture(scope="session")
def _exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    asyncio.run(_hold_cup(folder))
    return folder


@pytest.fixture
def cup(_exported, tmp_path):
    """A real export: ada and bob played 3 deals, cy one move of the first, and idle nothing."""
    return shutil.copytree(_exported, tmp_path / "cup")


@pytest.fixture(scope="session")
def _ruled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ruled")
    asyncio.run(hold_ruled(folder / "ruled"))
    asyncio.run(hold_rounds(folder / "rounds"))
    return folder


@pytest.fixture
def ruled(_ruled, tmp_path):
    """A real export with a ruling of each kind: see `hold_ruled`."""
    return shutil.copytree(_ruled / "ruled", tmp_path / "ruled")


@pytest.fixture
def rounds(_ruled, tmp_path):
    """A real export with rounds: see `hold_rounds`."""
    return shutil.copytree(_ruled / "rounds", tmp_path / "rounds")
