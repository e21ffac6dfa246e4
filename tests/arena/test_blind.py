import asyncio
import hashlib
import hmac

import pytest

from busyaces import Game, Journal, verify_journal, write_journal
from busyaces.protocol.reply_style import Detail, Format


def seed_for(secret, message):
    return "t" + hmac.new(secret.encode(), message.encode(), hashlib.sha256).hexdigest()[:32]


def opening(seed):
    return "/".join(",".join(column) or "-" for column in Game(seed).view().tableau())


async def play_out(seat, position):
    """Draws the stock, sending up what can go, and gives up."""
    seat.session.set_style(Detail.FULL, Format.TEXT)
    while position["status"] == "playing":
        moves = [m for m in position["legal"].split(",") if m == "d" or m.endswith("f")]
        position = await seat.ok(moves[0] if moves else "resign")
    return position


async def test_a_tournament_from_commitment_to_digest(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=2")
    commitment = admin.last["commitment"]
    invited = await admin.ok("tournament invite cup ada")
    nodes.tokens["ada"] = invited["token"]
    ada, bob = await nodes.player("ada"), await nodes.player("bob", nodes.b)
    assert await bob.code("next cup") == "denied"
    assert (await admin.ok("tournament invite cup bob existing=yes"))["existing"] == "yes"
    await admin.ok("tournament invite cup cy")

    openings, score = [], 0
    for deal in "12":
        dealt = await ada.ok("next cup")
        assert (dealt["deal"], dealt["seed"], dealt["key"]) == (deal, "-", "-")
        assert [await ada.code(line) for line in ("u", "hint")] == ["denied"] * 2
        openings.append(dealt["tableau"])
        score += int((await play_out(ada, dealt))["score"])
    assert await ada.code("next cup") == "done"
    assert (await bob.ok("next cup"))["tableau"] == openings[0]
    await bob.ok("d")
    assert [await bob.code(line) for line in ("u", "u n=2", "undo")] == ["denied"] * 3

    closed = await admin.ok("tournament close cup")
    assert hashlib.sha256(closed["secret"].encode()).hexdigest() == commitment
    assert openings == [opening(seed_for(closed["secret"], deal)) for deal in "12"]
    assert [await bob.code(line) for line in ("d", "next cup")] == ["closed"] * 2
    state = await bob.ok("state")
    assert (state["status"], state["seed"]) == ("timeout", seed_for(closed["secret"], "1"))
    assert await admin.code("tournament invite cup dee") == "closed"
    assert await admin.code("login dee x") == "denied"

    anybody = nodes.seat(nodes.b)
    rows = {row["player"]: row for row in (await anybody.ok("standings cup")).rows}
    assert [rows[name]["played"] for name in ("ada", "bob", "cy")] == ["2", "1", "0"]
    assert rows["ada"]["score"] == str(score)
    texts = []
    for row in (await anybody.ok("tournament games cup")).rows:
        fields = await anybody.ok(f"journal {row['game']}")
        moves = fields.pop("moves").split(",")
        assert verify_journal(Journal(fields, moves)).valid
        texts.append(write_journal(Journal(fields, moves)))
    assert len(texts) == 3
    assert hashlib.sha256("".join(texts).encode()).hexdigest() == closed["digest"]
    assert (await admin.ok("tournament close cup")) == closed


async def test_connections_of_one_entrant_never_get_two_tries_at_a_deal(nodes):
    await nodes.admin("tournament create cup kind=blind deals=3 entry=anyone")
    seats = [await nodes.player("ada", node) for node in (nodes.a, nodes.b) * 3]
    for deal in "123":
        dealt = await asyncio.gather(*(seat.ok("next cup") for seat in seats))
        assert {(d["game"], d["deal"]) for d in dealt} == {(dealt[0]["game"], deal)}
        codes = await asyncio.gather(*(seat.code("resign") for seat in seats))
        assert sorted(codes, key=str) == [None] + ["taken"] * 5
    assert len((await seats[0].ok("tournament games cup")).rows) == 3


async def test_private_deals_and_the_latest_attempt_counts(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=2 attempts=2 entry=anyone")
    ada = await nodes.player("ada")
    assert (await ada.ok("enter cup"))["attempt"] == "1"
    await play_out(ada, await ada.ok("next cup"))
    unfinished = (await ada.ok("next cup"))["game"]
    elsewhere = await nodes.player("ada", nodes.b)
    assert [(await elsewhere.ok("enter cup"))["attempt"] for _ in "12"] == ["2", "2"]
    assert await ada.code("d") == "game-over"
    assert (await ada.ok(f"journal {unfinished}"))["reason"] == "new-attempt"
    again = await ada.ok("next cup")
    assert await ada.code("enter cup") == "limit"
    secret = (await admin.ok("tournament close cup"))["secret"]
    assert again["tableau"] == opening(seed_for(secret, "ada:2:1"))
    (row,) = (await ada.ok("standings cup")).rows
    assert (row["played"], row["score"]) == ("1", again["score"])


async def test_a_removed_entrant_is_out_and_comes_back_to_no_second_try(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=2 entry=anyone")
    ada = await nodes.player("ada", nodes.b)
    await ada.ok("next cup")
    await admin.ok("tournament remove cup ada")
    assert [await ada.code(line) for line in ("d", "next cup")] == ["game-over", "denied"]
    assert (await admin.ok("standings cup")).rows == []
    assert await admin.code("tournament remove cup bob") == "not-found"
    await admin.ok("tournament invite cup ada")
    assert (await ada.ok("next cup"))["deal"] == "2"


async def test_moves_that_race_the_close_are_in_the_digest_or_refused(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    seats = [await nodes.player(f"p{i}", nodes.b) for i in range(8)]
    games = [(await seat.ok("next cup"))["game"] for seat in seats]

    async def draw(seat):
        for n in range(90):
            if code := await seat.code("d"):
                assert code == "closed"
                return n
        return 90

    _, *made = await asyncio.gather(admin.ok("tournament close cup"), *map(draw, seats))
    assert [int((await admin.ok(f"journal {game}"))["n"]) for game in games] == made
    assert max(made) < 90


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ("kind=blind", "bad-request", "deals=N"),
        ("kind=blind deals=1 seeds=1", "bad-request", "no seeds"),
        ("kind=blind deals=1 entry=anyone dealing=shared", "bad-request", "dealing=private"),
        ("kind=blind deals=1 attempts=2 dealing=shared", "bad-request", "dealing=private"),
        ("kind=blind deals=1 closes=2020-01-01T00:00Z", "bad-request", "has passed"),
        ("kind=blind deals=1 closes=2040-01-01T00:00", "bad-request", "with a zone"),
        ("kind=open seeds=1 clock=5", "bad-request", "blind tournaments only"),
        ("kind=open seeds=1-99999999999", "limit", "100,000"),
    ],
)
async def test_settings_that_cannot_be(nodes, settings, code, words):
    admin = await nodes.admin()
    refused = await admin.ask(f"tournament create cup {settings}")
    assert (refused.code, words in refused["message"]) == (code, True)
    assert (await admin.ok("tournaments")).rows == []
