"""Replays and watched games, on the full screen and as lines."""

import asyncio
import subprocess
from functools import partial
from pathlib import Path

import pytest

from busyaces import read_journals
from busyaces_client import Client
from busyaces_client.terminal.replay import Reel
from busyaces_client.terminal.screens.game_lists import Watching, replay_any, replay_one
from tests.conftest import BUSYACES
from tests.terminal.positions import EXAMPLES, winning_moves
from tests.terminal.screens.driver import seated

WIN = EXAMPLES / "deal-1.aces"
BAD = "busyaces: 1\nseed: 1\nplayer: [b]eve\x1b[2J\n\nd w-11\n2-3 d\n"


def reel_of(text):
    return Reel.of(read_journals(text)[0])


async def test_step_jump_and_autoplay():
    last = len(winning_moves())
    async with seated(partial(replay_one, reel_of(WIN.read_text()), None)) as seat:
        await seat.sees(f"Move 0/{last}")
        seat.press("left", "right", "down", "left")
        await seat.sees("Move 10/")
        seat.type("g9999\n")
        await seat.sees(f"'9999' is not a move from 0 to {last}")
        seat.press("escape")
        seat.type(f"g{last - 3}\n")
        await seat.sees(f"Move {last - 3}/")
        seat.type(" ")
        await seat.sees(f"Won in {last} moves")
        seat.press("home")
        await seat.sees("The deal.")


async def test_a_list_leads_to_an_invalid_journal_at_its_bad_move_and_back():
    texts = [WIN.read_text(), BAD, "d d"]
    script = partial(replay_any, "3 journals", ["[b]one", "two", "3"], lambda i: reel_of(texts[i]))
    async with seated(script) as seat:
        await seat.sees(r"\[b\]one")
        seat.press("down", "enter")
        await seat.sees(r"Invalid \(line 6\): move 3: 5♥ cannot go on J♣")
        assert "by [b]eve\\x1b[2J" in seat.lines[0]
        assert "[2]" in seat.text
        seat.press("escape", "down", "enter")
        await seat.sees("there is no seed")
        seat.press("escape")
        await seat.leaves()


def test_a_replay_as_lines(cli):
    replayed = cli("replay", WIN)
    told = [line.split()[1][:-1] for line in replayed.stdout.splitlines() if ": " in line]
    assert (replayed.returncode, told) == (0, winning_moves())
    assert replayed.stdout.endswith(f"Won in {len(told)} moves.\n")


def test_an_invalid_journal_and_a_list_as_lines(cli):
    Path("two.aces").write_text(WIN.read_text() + BAD)
    listing = cli("replay", "two.aces")
    assert [line.split()[-1] for line in listing.stdout.splitlines()] == ["won", "invalid", "N."]
    second = cli("replay", "two.aces", "--index", 2, "--move", 1)
    assert "[6C]" in second.stdout
    assert "move 3: 5H cannot go on JC" in second.stdout
    assert (listing.returncode, second.returncode) == (1, 1)
    assert "\x1b" not in listing.stdout + second.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["missing.aces"], "missing.aces: cannot be read"),
        (["-"], "no journal"),
        ([WIN, "--index", 2], "has no journal 2"),
        ([WIN, "--move", 9999], "not 9999"),
    ],
)
def test_what_cannot_be_replayed_gets_one_line(cli, args, cause):
    failed = cli("replay", *args)
    [line] = failed.stderr.splitlines()
    assert cause in line
    assert failed.returncode == 2


async def test_a_watcher_picks_a_game_and_follows_it_through_a_restart(spawn):
    server = spawn()
    watching = Watching(server.address)
    async with (
        Client(server.address) as player,
        watching.client,
        seated(partial(watching.run, None)) as seat,
    ):
        await seat.sees("Nobody is playing")
        await player.new(1)
        await player.play("d")
        seat.type("r")
        await seat.sees("deal 1 +classic")
        seat.type("\n")
        await seat.sees("watching deal 1.*Move 1/1")
        await player.play("w-11")
        await seat.sees("6♣ from the waste to column 11")
        server.kill()
        await seat.sees("Trying again")
        await asyncio.to_thread(server.start)
        await player.play("u")
        await seat.sees("took back 6♣")
        seat.press("left")
        await seat.sees("Move 2/3")
        await player.play("d")
        await seat.sees("Move 2/4")
        await player.resign()
        seat.press("end")
        await seat.sees("Resigned")
        seat.press("escape")
        await seat.sees("Nobody is playing")


async def test_a_watcher_as_lines_gets_each_move_once_and_ends_with_the_game(server, wire, cli):
    async def watch(*args):
        return await asyncio.to_thread(cli, "watch", *args, "--connect", server.address)

    moves = winning_moves()
    game = await wire.ok("new 1")
    await wire.play(moves[:10])
    assert (await watch()).stdout.startswith(game["game"])
    watcher = await asyncio.create_subprocess_exec(
        *BUSYACES, "watch", game["game"], "--connect", server.address, stdout=subprocess.PIPE
    )
    await watcher.stdout.readuntil(b"Moves 10")
    await wire.play(moves[10:])
    out = (await watcher.communicate())[0].decode()
    assert [line.split()[1][:-1] for line in out.splitlines() if ": " in line] == moves[10:]
    assert watcher.returncode == 0
    assert game["key"] not in out
    assert (await watch(game["game"])).stdout.endswith(f"Won in {len(moves)} moves.\n")
    unknown = await watch("nothing")
    assert (unknown.returncode, len(unknown.stderr.splitlines())) == (2, 1)
