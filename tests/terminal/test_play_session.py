"""What is remembered, and which game is on the table at the start."""

import asyncio
import json
import os
import time
from contextlib import suppress

import pytest
from msgspec.structs import replace

from busyaces import Refusal
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.terminal.play_session import PlayOptions, open_session
from busyaces_client.terminal.saved_state import PlayerResults, StateFile
from tests.terminal.positions import losing_game, winning_moves
from tests.wire import until

VERSION_1 = """{"version": 1, "four_colours": true,
 "venues": {"games.db": {"current": "g1", "tournament": null, "name": "ada", "token": "t1",
   "games": [{"game": "g1", "key": "k1", "seed": "7", "variant": "soft", "tournament": null,
              "n": 3, "score": 1, "lost": false}]}},
 "results": {"soft": {"played": 4, "won": 3, "streak": 1, "best_streak": 2, "best_length": 250}}}"""


async def visit(*moves, **options):
    async with open_session(PlayOptions(**options), 60) as session:
        for move in moves:
            await session.play(move)
    return session


@pytest.mark.parametrize(
    ("options", "resumed"),
    [
        ({}, True),
        ({"seed": "7"}, True),
        ({"variant": "soft"}, True),
        ({"seed": "8"}, False),
        ({"variant": "classic"}, False),
        ({"seed": "7", "variant": "classic"}, False),
        ({"seed": "7", "from_start": True}, False),
    ],
)
async def test_a_saved_game_is_resumed_or_set_aside(options, resumed):
    first = await visit("d", seed="7", variant="soft")
    second = await visit(**options)
    assert (second.position.game == first.position.game) == resumed
    if not resumed:
        assert [saved.game for saved in second.my_games.set_aside()] == [first.position.game]
        assert second.notices == ["Your unfinished game (deal 7) is set aside."]


def untimed(session):
    return replace(session.results(), best_time=None)


async def test_results_count_each_game_once():
    moves = winning_moves()
    await visit("d", seed="9")
    await visit(*moves[:5], seed="1")
    await visit(*moves[5:])
    untouched = await visit()
    assert untouched.position.n == 0
    assert untimed(untouched) == PlayerResults(2, 1, 1, 1, len(moves))
    longer = await visit("d", "u", *moves, seed="1")
    assert untimed(longer) == PlayerResults(3, 2, 2, 2, len(moves))
    lost = await visit(*"d" * 92, seed=losing_game().seed)
    assert untimed(lost) == PlayerResults(4, 2, 0, 2, len(moves))
    assert lost.results("soft") == PlayerResults()
    assert [saved.seed for saved in (await visit()).my_games.set_aside()] == ["9"]


async def test_two_windows_each_have_a_game_and_share_the_results():
    async with open_session(PlayOptions(), 60) as first:
        await first.play("d")
        second = await visit("d", "d")
        await first.play("d")
        assert (await visit()).position.game == second.position.game != first.position.game
    again = await visit()
    assert (again.position.game, again.results().played) == (first.position.game, 2)


async def test_keys_and_tokens_are_for_their_owner_only(server, folder):
    await visit("d", connect=server.address, name="Ada")
    again = await visit(connect=server.address)
    assert (await again.client.journal()).headers["player"] == "ada"
    await visit("d")
    assert [path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o77] == []


async def test_a_name_that_is_taken_needs_its_token(server, wire):
    await wire.ok("register ada")
    with pytest.raises(Refusal, match="set BUSYACES_TOKEN"):
        await visit(connect=server.address, name="ada")


async def test_a_game_that_the_server_forgot_gives_a_new_one_and_says_so(folder):
    first = await visit("d")
    (folder / "games.db").unlink()
    second = await visit()
    assert second.position.game != first.position.game
    assert second.notices[0].startswith("Your saved game cannot be resumed")


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "venues": [', b"\xff\xfe", b"[" * 9999])
async def test_a_damaged_file_is_kept_and_play_goes_on(folder, damage):
    folder.mkdir(parents=True)
    (folder / "state.json").write_bytes(damage)
    session = await visit("d")
    assert "damaged" in session.notices[0]
    assert (folder / "state.damaged-1").read_bytes() == damage
    assert (await visit()).position.n == 1


async def test_a_file_from_a_later_release_is_left_alone(folder):
    folder.mkdir(parents=True)
    (folder / "state.json").write_text('{"version": 2}')
    [notice] = (await visit("d")).notices
    assert "later release" in notice
    assert (folder / "state.json").read_text() == '{"version": 2}'


async def test_a_folder_that_cannot_be_made_does_not_stop_a_remote_game(server, folder):
    folder.parent.mkdir(parents=True)
    folder.write_text("in the way")
    session = await visit("d", connect=server.address)
    assert session.position.n == 1
    assert session.notices[0].startswith("Games and results are not being remembered")


def test_the_first_releases_file_still_opens(folder):
    folder.mkdir(parents=True)
    (folder / "state.json").write_text(VERSION_1)
    state = StateFile(folder, pytest.fail).state
    assert state.results["soft"] == PlayerResults(4, 3, 1, 2, 250)
    assert (state.servers["games.db"].games[0].key, state.servers["games.db"].token) == ("k1", "t1")


async def test_a_position_that_cannot_be_is_not_shown():
    async def lie(reader, writer):
        writer.write(b'hello protocol=1\n{"type": "ok"}\n' + json.dumps(position).encode() + b"\n")
        with suppress(ConnectionError):
            await reader.read()
        writer.close()

    position = {"type": "ok", "n": 0, "status": "playing", "score": 0, "stock": 0, "waste": []}
    position |= {"foundations": [None] * 8, "tableau": [["2C", "KS"]] * 12, "legal": []}
    async with await asyncio.start_server(lie, "127.0.0.1", 0) as liar:
        with pytest.raises(WrongServer, match="the rules do not allow"):
            await visit(connect=f"127.0.0.1:{liar.sockets[0].getsockname()[1]}")


async def test_an_accounts_unfinished_game_follows_it_to_another_machine(server, monkeypatch):
    first = await visit("d", "d", connect=server.address, name="ada")
    monkeypatch.setenv("XDG_DATA_HOME", os.path.abspath("laptop"))
    second = await visit(connect=server.address, name="ada", token=first.account.token)
    assert (second.position.game, second.position.n) == (first.position.game, 2)


async def test_an_abandoned_game_is_dropped_and_not_set_aside(server):
    await visit("d", connect=server.address, seed="7")
    await until(lambda: not server.arena.live_games)
    assert await server.arena.games.abandon(time.time() + 3600, (), time.time()) == 1
    session = await visit(connect=server.address)
    [notice] = session.notices
    assert "left for too long" in notice
    assert session.my_games.set_aside() == []


async def test_a_game_that_was_resigned_goes_back_as_a_new_one_that_sets_no_best_time():
    moves = winning_moves()
    async with open_session(PlayOptions(seed="1"), 60) as session:
        for move in [*moves[:3], "u", *moves[2:9]]:
            await session.play(move)
        await session.resign()
        await session.go_back(6)
        assert (await session.client.journal()).moves == moves[:4]
        for move in moves[4:]:
            await session.play(move)
        assert (session.results().won, session.results().best_time) == (1, None)


async def test_a_second_name_does_not_lose_the_first_ones_token(server):
    for name in ("ada", "bob", "Ada"):
        assert (await visit(connect=server.address, name=name)).account.name == name.lower()
