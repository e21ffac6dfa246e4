"""The full screen with other people: accounts, the best games, and tournaments."""

import pytest

from busyaces_client.terminal.screens.help_page import _HELP
from tests.terminal.positions import winning_moves
from tests.terminal.screens.driver import playing
from tests.wire import ADMIN, until


@pytest.fixture
async def admin(wire):
    await wire.ok(f"admin {ADMIN}")
    return wire


def in_cup(server, **options):
    return playing(connect=server.address, tournament="cup", name="ada", **options)


async def test_leaving_or_giving_up_a_tournaments_deal_asks_first(server, admin):
    await admin.ok("tournament create cup kind=blind deals=2 clock=7200 entry=anyone")
    async with in_cup(server) as screen:
        game = screen.session.position.game
        for keys, warning in (("ng", "ends for good"), ("nn", "runs on"), ("q", "runs on")):
            screen.type(keys)
            await screen.sees(warning)
            screen.type("\n")  # The answer that starts highlighted is no.
            await until(lambda warning=warning: warning not in screen.text)
        screen.type("d")
        await screen.sees(r"Moves 1\b")
        assert (screen.session.position.game, screen.session.position.status) == (game, "playing")


async def test_the_total_and_the_standings_follow_the_deals(server, admin):
    await admin.ok("tournament create cup kind=blind deals=2 entry=anyone")
    async with in_cup(server) as screen:
        first = screen.session.position.score
        screen.type("ngy")
        await screen.sees(f"Total in cup: 1 of 2 deals, 0 won, score {first}")
        screen.type("t")
        await screen.sees("cup, deal 2")
        await screen.sees(rf"Total {first + screen.session.position.score}\b")
        screen.type("b")
        await screen.sees(rf"> +- +ada +1 +0 +{first} [\s\S]*hidden until the close")


async def test_an_open_tournaments_game_is_submitted_without_its_undos(server, admin):
    await admin.ok("tournament create cup kind=open seeds=1-2 entry=anyone")
    moves = winning_moves()
    async with in_cup(server) as screen:
        for move in ["d", "u", *moves]:
            await screen.session.play(move)
        screen.type("\n")
        await screen.sees(f"Submitted {len(moves)} moves to cup")
        screen.type("t")
        await screen.sees("cup, deal 2")
        screen.type("d")
        await screen.sees(r"Moves 1\b")
    [row] = (await admin.ok("standings cup")).rows
    assert (row["played"], row["wins"]) == ("2", "1")


async def test_a_player_registers_and_is_listed_beside_a_friend(server, wire):
    await wire.play(["register bob", "daily", "d", "u", "resign"])
    async with playing(connect=server.address) as screen:
        screen.type("nd")
        await screen.sees("deal of 20")
        screen.type("nabob\n")
        await screen.sees("The name bob is taken")
        screen.press("escape")
        screen.type("ada\n")
        await screen.sees(r"--name ada[\s\S]*\bk\w{20}")
        screen.type("\ndngb")
        await screen.sees(r"> +1 +ada +resigned[\s\S]*2 +bob +resigned.*1 undo[\s\S]*on trust")


@pytest.mark.parametrize("keys", ["3d", "9d", "10d", "kd", "1d", "wd", "12d", "3-d"])
async def test_a_d_that_may_be_a_suit_draws_no_card(keys):
    async with playing(seed="1") as screen:
        screen.type(keys + "c")
        screen.press("escape")
        screen.type("?")
        await screen.sees("Keys and rules")
        assert screen.session.position.stock == 92


async def test_cards_can_be_named():
    async with playing(seed="1") as screen:
        screen.type("3d")
        await screen.sees("3♦ can go to 11")
        screen.type("\n:undo, d, 6c\n")
        await screen.sees(r"Moves 4\b")
        assert (await screen.session.client.journal()).moves == ["1-11", "u", "d", "w-11"]
        screen.type("5h")
        await screen.sees("That card is in 2 and 6")


async def test_the_timer_runs_from_the_first_move_and_a_win_can_be_replayed():
    async with playing(seed="1") as screen:
        await screen.sees("Time 0:00")
        assert screen.session.timer.seconds == 0
        first, *rest = winning_moves()
        screen.type(first)
        await screen.sees("Time 0:0[1-9]")
        for move in rest:
            await screen.session.play(move)
        screen.type("\n")
        await screen.sees(r"Best time: 0:\d\d")
        screen.type("nf")
        await screen.sees(r"deal 1 +classic won +104/104 +\d+ moves +0:\d\d")
        screen.type("\n")
        screen.press("end")
        await screen.sees(f"Move {len(rest) + 1}/")


async def test_the_solver_takes_the_player_back_to_a_position_that_can_be_won():
    async with playing(seed="1") as screen:
        screen.type("d" * 92)
        await screen.sees(r"Moves 92\b")
        screen.type("l")
        lost_by = int((await screen.sees(r"(?:until|after) move (\d+)[\s\S]*Press g"))[1])
        screen.type("g")
        await screen.sees("From here it can be won")
        assert screen.session.position.stock in (92 - lost_by, 93 - lost_by)
        assert set((await screen.session.client.journal()).moves) == {"d", "u"}


async def test_help_explains_the_unseen_counts():
    async with playing(seed="1") as screen:
        screen.type("?")
        await screen.sees("left in stock +A row for each rank")


async def test_no_line_of_keys_wraps_at_80_columns():
    async with playing(seed="1") as screen:
        screen.type("?")
        await screen.sees("large table shows a symbol a card")
    assert max(map(len, _HELP.splitlines())) <= 76  # The border, padding and scroll bar take 4.
