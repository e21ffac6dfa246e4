"""A rival, and the organiser too, read all that they can reach of a running blind tournament."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path

from busyaces import Game
from busyaces.tournament.commitments import blind_seed
from tests.wire import ADMIN, http_get, until

CARD = re.compile(r"\b[A2-9TJQK][CDHS]\b")


async def test_nothing_shows_a_seed_a_card_or_a_result_before_the_close(spawn, dial, cli):
    server = spawn()
    admin, ada, rival = [await dial(server) for _ in range(3)]
    await admin.play([f"admin {ADMIN}", "tournament create cup kind=blind deals=3 clock=600"])
    tokens = [(await admin.ok(f"tournament invite cup {p}"))["token"] for p in ("ada", "eve")]
    await rival.ok(f"login eve {tokens[1]}")
    own = [await ada.ok(f"login ada {tokens[0]}")]
    games = []
    for end in ("resign", "d"):
        own += [await ada.ask(line) for line in ("next cup", "d", "d", "state", "journal", end)]
        games.append(own[-2]["game"])
    own += [await ada.ask(line) for line in ("tournament games cup", "games", f"watch {games[0]}")]

    requests = ["games", "games player=ada", "tournaments", "standings cup", "journal", "state"]
    requests += ["tournament show cup", "tournament games cup", "submit cup seed=1 moves=d"]
    for game in games:
        requests += [f"{verb} {game}" for verb in ("journal", "watch", "resume")]
        requests += [f"journal {game} key=-", f"tournament games cup after={game}"]
    seen = [await wire.ask(line) for wire in (rival, admin) for line in requests]
    metrics = (await http_get(server.metrics_address, "/metrics"))[1]
    exported = cli("export", "--store", server.store).stdout
    outside = "\n".join([*(answer.text for answer in seen), metrics, server.log, exported])
    await ada.ok("d")
    await rival.ok("ping")

    secret = (await admin.ok("tournament close cup"))["secret"]
    seeds = [blind_seed(secret, "shared", "", 1, deal) for deal in (1, 2, 3)]
    assert own[2]["card"] == Game(seeds[0]).play("d")
    everything = outside + "".join(answer.text for answer in own)
    assert [word for word in (secret, *seeds, *tokens, ADMIN) if word in everything] == []
    assert not CARD.search(outside)
    assert not rival.events
    for answer in seen:
        for row in (row for row in answer.rows if row.get("player") == "ada"):
            assert row.line == "row rank=- player=ada played=1 wins=- score=- moves=-"
    assert 'finished_total{outcome="resigned"} 0' in metrics
    assert 'finished_total{outcome="sealed"} 1' in metrics
    stored = b"".join(path.read_bytes() for path in Path(server.store).parent.glob("*.db*"))
    assert [token for token in (*tokens, ADMIN) if token.encode() in stored] == []


async def test_rounds_rulings_and_activity_show_nothing_of_what_is_still_being_played(spawn, dial):
    server = spawn()
    admin, ada, rival = [await dial(server) for _ in range(3)]
    await admin.play(
        [f"admin {ADMIN}", "tournament create cup kind=blind deals=2 rounds=3 every=600"]
    )
    for wire, name in ((ada, "ada"), (rival, "eve")):
        token = (await admin.ok(f"tournament invite cup {name}"))["token"]
        await wire.ok(f"login {name} {token}")
    await admin.ok("tournament close cup round=1")
    games = []
    for ruling in ("retry cup ada", "extend cup ada closes=9000-01-01T00:00:00Z"):
        games.append((await ada.ok("next cup"))["game"])
        await ada.play(["d", "d", "resign"])
        await admin.ok(f"tournament {ruling} reason=ill")
    # The round's deadline passes for everybody but ada.
    for seconds in (0.5, 4, 16):  # A time that has passed on its way is refused.
        soon = datetime.fromtimestamp(time.time() + seconds, UTC)
        if (await admin.ask(f"tournament set cup closes={soon.isoformat()}")).ok:
            break

    async def is_in_round_3():
        return (await rival.ok("tournament show cup"))["round"] == "3"

    await until(is_in_round_3)
    games.append((await ada.ok("next cup"))["game"])
    assert (await ada.ok("state"))["round"] == "2"

    requests = ["tournaments", "tournament rulings cup", "tournament activity cup ada"]
    for verb in ("standings", "tournament show", "tournament games"):
        requests += [f"{verb} cup {which}" for which in ("", "round=2", "round=3")]
    for game in games:
        requests += [f"{verb} {game}" for verb in ("journal", "watch", "resume")]
        requests.append(f"tournament games cup after={game}")
    seen = [await wire.ask(line) for wire in (rival, admin) for line in requests]
    outside = "\n".join([*(answer.text for answer in seen), server.log])

    await admin.ok("tournament close cup force=yes")
    secrets = [(await admin.ok(f"tournament show cup round={k}"))["secret"] for k in (2, 3)]
    seeds = [(await rival.ok(f"journal {game}"))["seed"] for game in games]
    assert [word for word in (*secrets, *seeds) if word in outside] == []
    assert not CARD.search(outside)
    rows = [row for answer in seen for row in answer.rows]
    assert sum("dealt" in row for row in rows) == 3
    for row in rows:
        assert not {"n", "seed"} & set(row)
        if row.get("player") == "ada" and "score" in row:
            assert (row["score"], row["moves"]) in (("-", "-"), ("0", "0"))
