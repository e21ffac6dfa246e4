"""`busyaces admin`, against a real server."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.arena.test_best import finish
from tests.wire import ADMIN, until


@pytest.fixture
def node(spawn):
    return spawn()


@pytest.fixture
def admin(cli, node):
    settings = {"BUSYACES_CONNECT": node.address, "BUSYACES_ADMIN_TOKEN": ADMIN}
    # Neither of these may answer for the user.
    settings |= {"BUSYACES_YES": "1", "BUSYACES_DAYS": "0"}
    return lambda line, **options: cli("admin", *line.split(), env=settings, **options)


async def test_seeing_and_banning(admin, node, dial):
    ada = await dial(node)
    await ada.ok("register ada")
    assert admin("who ada").stdout.splitlines()[1].split()[:3] == ["127.0.0.1", "ada", "no"]
    assert "connections: 1" in admin("ban ada --until 2h --reason rude").stdout
    assert "banned" in await ada.line()
    ban = json.loads(admin("bans --json").stdout)
    left = datetime.fromisoformat(ban["until"]) - datetime.now(UTC)
    assert (ban["reason"], round(left / timedelta(hours=1))) == ("rude", 2)
    assert admin("unban ada").returncode == 0
    refused = admin("ban ada --until soon")
    assert (refused.returncode, "such as 30m" in refused.stderr) == (2, True)


async def test_whatever_deletes_shows_the_count_and_asks_first(admin, node, dial):
    ada, guest = await dial(node), await dial(node)
    await ada.ok("register ada")
    games = [await finish(wire, 1, "d") for wire in (ada, ada, guest, guest)]
    ended = datetime.fromisoformat((await guest.ok("journal"))["finished"])
    await until(lambda: datetime.now(UTC) > ended + timedelta(seconds=1))

    async def count():
        return int((await guest.ok("games"))["count"])

    for line, shown, left in (
        (f"game delete {games[3]}", "1 casual game", 3),
        ("player delete ada", "2 casual games", 1),
        ("prune --days 0", "1 casual game", 0),
    ):
        before, silent = await count(), admin(line)
        assert (silent.returncode, shown in silent.stderr) == (2, True)
        assert await count() == before
        assert admin(f"{line} --yes").returncode == 0

        async def is_done(left=left):
            return await count() == left

        await until(is_done)
    assert "Missing option '--days'" in admin("prune").stderr


async def test_a_crash_just_after_a_deletion_is_not_taken_for_damage(node, dial, cli):
    gone, kept = await dial(node), await dial(node)
    dealt = [await wire.ok("new 1") for wire in (gone, kept)]
    for wire in (gone, kept):
        await wire.play(["d", "d"])
    await kept.play([f"admin {ADMIN}", f"game delete {dealt[0]['game']}"])
    node.kill()
    assert cli("check", "--store", node.store).returncode == 0
    node.start()
    wire = await dial(node)
    assert [(row["game"], row["n"]) for row in (await wire.ok("games")).rows] == [
        (dealt[1]["game"], "2")
    ]
    assert "damage" not in node.log
