"""The limits that the docs state, at the limit and just past it.

The numbers are written out here, so that a change to one fails until the docs are changed too.
"""

import pytest

from busyaces import JournalError, read_journals
from busyaces.game.errors import Refusal
from busyaces.game.seeds import parse_seeds
from tests.wire import ADMIN

CREATE = "tournament create t{number} kind="


@pytest.mark.parametrize(
    ("line", "most", "too_much", "code"),
    [
        ("ping{}", " " * (128 * 1024 - 4), " " * (128 * 1024 - 3), "too-long"),
        ("register {}", "a" * 32, "a" * 33, "bad-request"),
        ("new {}", "9" * 20, "9" * 21, "bad-seed"),
        ("new {}", "a" * 64, "a" * 65, "bad-seed"),
        ("verify seed=1 moves={}", "d,u," * 4999 + "d,u", "d,u," * 5000 + "d", "limit"),
        (CREATE + "blind deals={}", 100_000, 100_001, "limit"),
        (CREATE + "open seeds=1-{}", 100_000, 100_001, "limit"),
        (CREATE + "blind deals=1 attempts={}", 1000, 1001, "limit"),
        (CREATE + "blind deals=1 clock={}", 366 * 86_400, 366 * 86_400 + 0.1, "bad-request"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_request(wire, line, most, too_much, code):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok(line.format(most, number=1))
    assert (await wire.ask(line.format(too_much, number=2))).code == code


async def test_32_words_in_a_line(wire):
    at_most, too_many = [await wire.ask("help" + " new" * more) for more in (31, 32)]
    assert "too many words" not in at_most.text
    assert "too many words" in too_many["message"]


async def test_1024_characters_in_a_token(spawn, dial):
    wire = await dial(spawn(admin="a" * 1024))
    await wire.ok("admin " + "a" * 1024)
    assert (await wire.ask("admin " + "a" * 1025)).code == "bad-request"


def test_a_server_refuses_an_admin_token_that_nobody_could_send(cli):
    flags = ("--port", 0, "--metrics-port", 0, "--admin-token", "a" * 1025)
    done = cli("serve", *flags, timeout=20)
    assert (done.returncode, "1,024" in done.stderr) == (2, True)


async def test_100_watched_games(wire):
    games = [(await wire.ok("new"))["game"] for _ in range(101)]
    await wire.play([f"watch {game}" for game in [*games[:100], games[0]]])
    assert (await wire.ask(f"watch {games[100]}")).code == "limit"


def test_100_headers_in_a_journal():
    headers = "".join(f"note{number}: x\n" for number in range(100))
    assert len(read_journals("busyaces: 1\n" + headers)[0].headers) == 100
    with pytest.raises(JournalError, match="100 headers at most"):
        read_journals(headers + "seed: 1\n")


def test_the_length_of_a_header():
    header = "note: ".ljust(2**20, "x")
    assert len(read_journals(header)) == 1
    with pytest.raises(JournalError, match="1,048,576 characters at most"):
        read_journals(header + "x")


def test_a_million_seeds_in_a_list():
    assert len(parse_seeds("1-1000000")) == 1_000_000
    with pytest.raises(Refusal, match="1,000,000 is the most"):
        parse_seeds("1-1000000,xmas")


def test_256_mib_in_a_file(cli, tmp_path):
    with open(tmp_path / "big.aces", "wb") as file:
        file.truncate(256 * 2**20 + 1)
    assert "larger than 256 MiB" in cli("deal", "@big.aces").stderr
