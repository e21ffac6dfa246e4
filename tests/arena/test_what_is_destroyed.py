"""What each request of the admin's may destroy. It must leave everything else as it was."""

import pytest

from busyaces.protocol.commands import COMMANDS, Access
from tests.arena.test_guards import WEEKS, resign
from tests.arena.test_rulings import AT_150, AT_300

# Each query gives things that somebody would miss.
THINGS = {
    "token": "SELECT name, token_hash FROM players",
    "casual game": "SELECT player, seed FROM games WHERE tournament IS NULL",
    "games": "SELECT tournament, id FROM games WHERE tournament IS NOT NULL",
    "game in hand": """SELECT player, id FROM games
                       WHERE tournament IS NOT NULL AND status = 'playing'""",
    "play": "SELECT name FROM tournaments WHERE closed IS NULL",
    "secret": "SELECT name, secret FROM tournaments WHERE secret IS NOT NULL",
    "deadline": "SELECT name, closes FROM tournaments WHERE closes IS NOT NULL",
    "seat": "SELECT player, tournament FROM entrants WHERE removed = 0",
    "attempt": "SELECT player, tournament, attempt FROM entrants",
    "extension": """SELECT player, e.closes FROM entrants e JOIN tournaments t ON name = tournament
                    WHERE e.closes IS NOT NULL AND closed IS NULL""",
    "rulings": "SELECT tournament, number, change FROM rulings",
    "ban": "SELECT target FROM bans WHERE until IS NULL",
}
ROUND_1 = "play cup.1, game in hand ada, game in hand bob, extension bob"
FORCE = "nothing without force=yes"

# A request, what it destroys, and for one that is refused first, what it destroys when forced.
TABLE = [
    ("tournament create vase kind=open seeds=1", ""),
    ("tournament create cup kind=open seeds=1", ""),
    ("tournament invite cup ada", ""),
    ("tournament invite cup eve existing=yes", ""),
    ("tournament remove cup ada", "seat ada, game in hand ada"),
    (f"tournament extend cup ada closes={AT_150}", ""),
    (f"tournament extend cup bob closes={AT_150}", "extension bob"),
    ("tournament retry cup bob", "attempt bob, game in hand bob"),
    ("tournament retry cup ada", FORCE, "attempt ada, game in hand ada"),
    ("tournament activity cup ada", ""),
    (f"tournament set cup closes={AT_150}", "deadline cup.1"),
    ("tournament set spare deals=9", ""),
    ("tournament set spare kind=open seeds=1", ""),
    ("tournament close spare", "play spare"),
    ("tournament close cup round=1", FORCE, ROUND_1),
    ("tournament close cup", FORCE, f"{ROUND_1}, play cup, play cup.2, play cup.3"),
    ("tournament delete spare", "play spare, secret spare"),
    ("player reset ada", "token ada"),
    ("who", ""),
    ("kick ada", ""),
    ("kick 198.51.100.7", ""),
    ("ban ada", ""),
    ("unban 198.51.100.7", "ban 198.51.100.7"),
    ("bans", ""),
    ("player delete ada", "token ada, casual game ada"),
    ("player delete ada preview=yes", ""),
    ("game delete {game}", "casual game eve"),
    ("game delete {game} preview=yes", ""),
    ("game delete {deal}", ""),
    ("prune before=2031-01-01T00:00:00Z", "casual game ada"),
    ("prune before=2031-01-01T00:00:00Z preview=yes", ""),
]


def test_every_request_of_the_admins_has_a_row():
    verbs = {verb for verb, command in COMMANDS.items() if command.access is Access.ADMIN}
    assert {v for v in verbs if not any(f"{row[0]} ".startswith(f"{v} ") for row in TABLE)} == set()


async def things(nodes):
    query = nodes.a.store.database.query
    return {(kind, *row) for kind, sql in THINGS.items() for row in await query(sql)}


@pytest.fixture
async def send(nodes):
    """await send(line) gives what the reply `needs`, and what the request has destroyed."""
    admin = await nodes.admin(WEEKS, "tournament create spare kind=blind deals=1")
    ada, bob = [await nodes.player(name, invited_to="cup") for name in ("ada", "bob")]
    await resign(ada, 1)
    await nodes.admin("tournament retry cup ada", f"tournament extend cup bob closes={AT_300}")
    await admin.ok("ban 198.51.100.7")
    for line in ("new 1", "resign", "next cup"):
        await ada.ok(line)
    deal, game = await bob.ok("next cup"), await (await nodes.player("eve")).ok("new 2")
    nodes.time += 5

    async def send(line):
        before = await things(nodes)
        reply = await admin.ask(line.format(game=game["game"], deal=deal["game"]))
        await nodes.finish_jobs()
        await nodes.a.finish_erasures()
        lost = before - await things(nodes)
        return reply.get("needs"), {f"{kind} {owner}" for kind, owner, *_ in lost}

    return send


async def test_a_request_whose_row_says_nothing_destroys_nothing(send):
    """So they can follow one another on one store."""
    for line in [row[0] for row in TABLE if not row[1]]:
        assert await send(line) == (None, set()), line


@pytest.mark.parametrize("row", [row for row in TABLE if row[1]], ids=lambda row: row[0])
async def test_a_request_destroys_just_what_its_row_says(send, row):
    line, expected, *forced = row
    if forced:
        assert await send(line) == ("force", set())
        line, expected = f"{line} force=yes", forced[0]
    assert await send(line) == (None, set(expected.split(", ")))
