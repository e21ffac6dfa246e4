"""Closing a tournament whose digest outlasts the client's patience, and deleting one."""

import asyncio
import os

import pytest

from busyaces.arena.tournaments.jobs import TournamentJobs
from busyaces_client.sdk.connection import ConnectionLost
from busyaces_client.sdk.internal import InternalClient
from tests.spawned import BUSYACES
from tests.wire import ADMIN, until


@pytest.fixture
async def digest_may_end(monkeypatch, wire):
    """An event. Until it is set, the digest of the tournament `cup` is still being taken."""
    event = asyncio.Event()
    digest = TournamentJobs._digest

    async def slow_digest(*arguments):
        await event.wait()
        return await digest(*arguments)

    monkeypatch.setattr(TournamentJobs, "_digest", slow_digest)
    monkeypatch.setattr("busyaces.arena.tournaments.jobs._WAIT_SECONDS", 0.01)
    monkeypatch.setattr("busyaces_client.sdk.internal._CLOSE_SECONDS", 0.05)
    monkeypatch.setattr("busyaces_client.sdk.internal._CLOSING_PAUSE", 0)
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("tournament create cup kind=blind deals=1")
    yield event
    event.set()


async def test_closing_uses_up_no_patience(server, digest_may_end):
    waits = []
    async with InternalClient(server.address, patience=0) as client:
        client.on_closing = lambda: waits.append(1)
        await client.admin(ADMIN)
        closing = asyncio.create_task(client.close_tournament("cup"))
        await until(lambda: len(waits) > 10 or closing.done())
        digest_may_end.set()
        assert len((await closing)["digest"]) == 64


async def test_a_server_that_dies_in_a_close_is_not_waited_for(spawn):
    node = spawn()
    async with InternalClient(node.address, patience=0.1) as client:
        node.kill()
        with pytest.raises(ConnectionLost):
            await client.close_tournament("cup")


async def test_each_command_says_once_that_it_waits(server, digest_may_end, tmp_path):
    async def start_and_hear_it_wait(*words):
        flags = ("cup", "--connect", server.address, "--admin-token", ADMIN)
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(
            *BUSYACES, "tournament", *words, *flags, cwd=tmp_path, **pipes
        )
        assert (await process.stderr.readline()).startswith(b"Waiting for the server to finish")
        return process

    processes = [await start_and_hear_it_wait("close")]
    for words in (["show"], ["standings"], ["export", "--out", "out", "--json"]):
        processes.append(await start_and_hear_it_wait(*words))
    digest_may_end.set()
    for process, word in zip(processes, (b"digest", b"digest", b"rank", b"digest"), strict=True):
        out, said = await process.communicate()
        assert (process.returncode, word in out, b"Waiting" in said) == (0, True, False)


@pytest.mark.parametrize("has_changed", [False, True])
async def test_a_yes_deletes_only_what_was_shown(server, wire, has_changed):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("tournament create cup kind=blind deals=1")
    keyboard, terminal = os.openpty()
    line = ("tournament", "delete", "cup", "--connect", server.address, "--admin-token", ADMIN)
    process = await asyncio.create_subprocess_exec(
        *BUSYACES, *line, stdin=terminal, stderr=asyncio.subprocess.PIPE
    )
    await process.stderr.readuntil(b"yes or no")
    if has_changed:
        await wire.ok("tournament invite cup ada")
    os.write(keyboard, b"yes\n")
    _, said = await process.communicate()
    os.close(keyboard)
    os.close(terminal)
    status, words = (2, b"changed while you were asked") if has_changed else (0, b"Deleted cup")
    assert (process.returncode, words in said) == (status, True)
