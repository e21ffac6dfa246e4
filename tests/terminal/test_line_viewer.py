"""`busyaces replay` and `busyaces watch` with no terminal."""

import asyncio
import re
import subprocess
from pathlib import Path

import pytest

from tests.conftest import BUSYACES
from tests.terminal.positions import BAD, WIN, winning_moves


def test_a_replay_as_lines(invoke):
    replayed = invoke("replay", WIN)
    told = re.findall(r"^\d+\. (\S+): .* \([\d.]+% to win\)$", replayed.stdout, re.MULTILINE)
    assert (replayed.returncode, told) == (0, winning_moves())
    assert replayed.stdout.endswith(f"Won in {len(told)} moves.\n")


def test_an_invalid_journal_and_a_list_as_lines(invoke):
    Path("two.aces").write_text(WIN.read_text() + BAD)
    listing = invoke("replay", "two.aces")
    assert [line.split()[-1] for line in listing.stdout.splitlines()] == ["won", "invalid", "N."]
    second = invoke("replay", "two.aces", "--index", 2, "--move", 1)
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
def test_what_cannot_be_replayed_gets_one_line(invoke, args, cause):
    failed = invoke("replay", *args)
    [line] = failed.stderr.splitlines()
    assert cause in line
    assert failed.returncode == 2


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
