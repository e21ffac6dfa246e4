"""The limits that the docs state, at the limit and just past it.

The numbers are written out here, so that a change to one fails until the docs are changed too.
"""

from contextlib import AsyncExitStack

import pytest

from busyaces import JournalError, read_journals
from busyaces.game.errors import Refusal
from busyaces.game.seeds import parse_seeds
from busyaces_client.terminal.embedded import embedded_server
from busyaces_client.terminal.saved_state import StateFile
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
        (CREATE + "blind deals=1 every=3600 rounds={}", 100, 101, "limit"),
        (CREATE + "blind deals=1 clock={}", 366 * 86_400, 366 * 86_400 + 0.1, "bad-request"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_request(wire, line, most, too_much, code):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok(line.format(most, number=1))
    assert (await wire.ask(line.format(too_much, number=2))).code == code


@pytest.mark.parametrize(
    ("most", "too_much"),
    [("d" + " " * 4094 + "d", "d" + " " * 4095 + "d"), ("d u " * 500, "d u " * 500 + "d")],
    ids=["4 KiB", "1,000 moves"],
)
async def test_a_line_of_moves(wire, most, too_much):
    await wire.ok("new 1")
    await wire.ok(most)
    assert (await wire.ask(too_much)).code == "limit"


async def test_200_characters_in_a_reason(wire):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("ban 10.0.0.1 reason=" + "é" * 200)
    assert (await wire.ask("ban 10.0.0.2 reason=" + "é" * 201)).code == "bad-request"


async def test_10000_tight_deals_in_all_rounds(wire):
    await wire.ok(f"admin {ADMIN}")
    create = "tournament create cup kind=blind pool=tight every=3600 "
    assert (await wire.ask(create + "rounds=73 deals=137")).code == "limit"
    await wire.ok(create + "rounds=100 deals=100")


async def test_32_windows(tmp_path):
    async with AsyncExitStack() as stack:
        stores = [
            (await stack.enter_async_context(embedded_server(tmp_path)))[0] for _ in range(32)
        ]
        assert stores[-1] == "games-32.db"
        with pytest.raises(OSError, match="32 windows"):
            await stack.enter_async_context(embedded_server(tmp_path))


@pytest.mark.parametrize("too_many", [0, 1])
def test_16_mib_of_saved_state(tmp_path, too_many):
    text = '{"version": 1, "four_colours": true'.ljust(16 * 2**20 - 1 + too_many) + "}"
    (tmp_path / "state.json").write_text(text)
    assert StateFile(tmp_path, print).state.four_colours != too_many
    assert (tmp_path / "state.damaged-1").exists() == too_many


@pytest.mark.parametrize(
    ("words", "most", "too_much"),
    [
        (("seeds",), 100_000, 100_001),
        (("seeds", 1, "--prefix"), "a" * 50, "a" * 51),
        (("solve", 1, "--seconds"), 86_400, 86_401),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_argument(cli, words, most, too_much):
    assert [cli(*words, value).returncode for value in (most, too_much)] == [0, 2]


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
