"""Whole games and their parts, on the full screen against real servers."""

import asyncio
import re
from pathlib import Path

import pytest
from textual import events

from busyaces import Game, read_journals, verify_journal
from busyaces.game.moves import MOVES
from busyaces_client.terminal.places import ends, finish
from busyaces_client.terminal.play_session import Wish, daily_seed, sit_down
from tests.terminal.positions import losing_game, winning_moves
from tests.terminal.screens.driver import playing
from tests.wire import ADMIN, until


async def moves_of(seat):
    return (await seat.sitting.client.journal()).moves


def typed(moves):
    return "".join(move + "\n" for move in moves)


@pytest.mark.parametrize(("example", "variant"), [("deal-1", "classic"), ("deal-1-soft", "soft")])
async def test_a_whole_game_by_keys(example, variant):
    moves = winning_moves(example)
    async with playing(seed="1", variant=variant) as seat:
        seat.type(typed(moves))
        await seat.sees("You won!")
        assert "Played 1, won 1, streak 1" in seat.text
        assert f"Shortest win: {len(moves)} moves" in seat.text
        seat.type("s\n")
        await seat.sees("Saved the journal as deal-1.aces")
        seat.type("q")
        await seat.leaves()
    [journal] = read_journals(Path("deal-1.aces").read_bytes())
    assert journal.moves == moves
    assert verify_journal(journal, require_win=True).valid


async def test_a_whole_game_by_mouse():
    moves = winning_moves()
    async with playing(size=(160, 50), seed="1") as seat:
        places = seat.places()
        for index, move in enumerate(moves):
            source, target = (places[place] for place in ends(MOVES[move]))
            if move == "d":
                seat.click(source)
            elif index % 2:
                seat.drag(source, target)
            else:
                seat.click(source)
                seat.click(target)
        await seat.sees("You won!")
        assert await moves_of(seat) == moves
        seat.click(seat.find("This deal again"))
        await seat.sees(r"Moves 0\b")


async def test_a_picked_card_lights_its_targets_and_a_second_click_sends_it():
    async with playing(seed="1") as seat:
        seat.click(seat.find("J♦", below=7))
        await seat.sees(r"\[10\] +▼11 +12")
        seat.click(seat.find("J♦", below=7))
        await seat.sees("J♦ from column 10 to column 11")
        seat.click(seat.find("3♦", below=7), button=3)
        await seat.sees("3♦ from column 1 to column 10")
        seat.click(seat.find("undo"))
        await seat.sees("Took back 3♦")


async def test_arrows_and_enter():
    async with playing(seed="1") as seat:
        seat.press("right", "right")
        await seat.sees("»2«")
        seat.press("enter")
        await seat.sees(r"\[2\].*»11«")
        seat.press("enter")
        await seat.sees("5♥ from column 2 to column 11")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("2-3\n", "5♥ cannot go on J♣: columns build down in the same suit."),
        ("3-13\n", "'3-13' is not a move: columns are numbered 1 to 12."),
        ("f-3\n", "a card never comes back from a foundation"),
        ("w-3\n", "The waste is empty"),
        ("u", "There is no move to take back."),
        ("[", "The key [ does nothing here."),
    ],
)
async def test_a_mistyped_move_gets_one_line_and_changes_nothing(keys, cause):
    async with playing(seed="1") as seat:
        seat.type(keys)
        await seat.sees(re.escape(cause))
        assert cause in seat.lines[-2]
        assert seat.sitting.position.n == 0


def first_run(moves):
    """The moves up to where a run can go onto a card, and that run's move."""
    game = Game(1)
    for n, text in enumerate(moves):
        view = game.view()
        for move in view._replace(variant="soft").legal():
            if move.count == 2 and view.tops[move.target] and 0 in view.tops[1:]:
                return moves[:n], move
        game.play(text)
    raise AssertionError("the game has no run")


async def test_a_run_goes_as_single_moves_and_comes_back_with_one_undo():
    before, run = first_run(winning_moves())
    n = len(before)
    async with playing(seed="1") as seat:
        seat.type(typed(before))
        await seat.sees(rf"Moves {n}\b")
        start = seat.sitting.position.tableau
        seat.type(f"{run.source}-{run.target}\n")
        await seat.sees(rf"Moves {n + 3}\b")
        end = seat.sitting.position.tableau
        assert end[run.target - 1] == start[run.target - 1] + start[run.source - 1][-2:]
        seat.type("u")
        await seat.sees(rf"Moves {n + 6}\b")
        assert seat.sitting.position.tableau == start
        seat.type("y")
        await seat.sees(rf"Moves {n + 9}\b")
        assert seat.sitting.position.tableau == end


async def test_space_plays_what_it_announces_and_finishes_the_game():
    moves, game = winning_moves(), Game(1)
    while not finish(game.view()):
        game.play(moves[game.n])
    async with playing(seed="1") as seat:
        seat.app.post_message(events.Paste(" ".join(moves[: game.n])))
        await seat.sees("space finish")
        assert seat.sitting.position.score < 104
        seat.type(" ")
        await seat.sees("You won!")
        seat.type("r")
        await seat.sees("space draw")
        seat.type(" ")
        await seat.sees("Drew 6♣")


async def test_a_hint_is_shown_and_enter_plays_it():
    async with playing(seed="2") as seat:
        seat.type("h")
        move = (await seat.sees(r"Hint: (\S+),"))[1]
        assert seat.sitting.position.n == 0
        seat.type("\n")
        await seat.sees(r"Moves 1\b")
        assert await moves_of(seat) == [move]


async def test_other_deals_and_back_to_the_one_set_aside():
    async with playing(seed="1") as seat:
        seat.type("ddne0\n")
        await seat.sees("0 is not a seed")
        seat.press("backspace")
        seat.type("Xmas\n")
        await seat.sees(r"deal Xmas, classic[\s\S]*\(deal 1\) is set aside")
        seat.type("nvd")
        await seat.sees("deal of 20.*, soft")
        assert seat.sitting.position.seed.startswith(daily_seed()[:8])
        seat.type("nb\n")
        await seat.sees(r"deal 1, classic .*Moves 2\b")


async def test_after_a_loss_the_solver_answers_and_undo_plays_on(monkeypatch):
    monkeypatch.setattr("busyaces_client.terminal.postmortem.SECONDS", 1)
    async with playing(seed=losing_game().seed) as seat:
        seat.type("d" * 92)
        await seat.sees("Lost: no move can make progress")
        seat.type("l")
        await seat.sees("Where was the game lost")
        await until(lambda: "is looking" not in seat.text)
        assert re.search("won|win|lost|tell", seat.text.partition("lost?")[2]), seat.text
        assert "solver failed" not in seat.text
        seat.press("escape")
        seat.type("u")
        await seat.sees(r"Moves 93\b")
        assert seat.sitting.position.status == "playing"


async def test_the_game_and_the_colours_are_there_next_time():
    async with playing() as seat:
        seat.type("dddcq")
        await seat.leaves()
        left = seat.sitting.position
    async with playing() as seat:
        await seat.sees("as you left it")
        assert (seat.sitting.position.game, seat.sitting.position.n) == (left.game, 3)
        assert seat.app.four_colours
        seat.type("u")
        await seat.sees("Took back")


async def test_it_follows_a_resize_and_says_when_it_is_too_small():
    async with playing(size=(60, 20), seed="1") as seat:
        assert seat.text.strip() == "Too small: 60x20. Enlarge to 80x24, or use --plain."
        await seat.pilot.resize_terminal(160, 50)
        await seat.sees("foundations")
        await seat.pilot.resize_terminal(80, 24)
        await seat.sees("3♦    5♥    J♣")


async def test_help_has_the_keys_and_the_rules():
    async with playing(seed="1") as seat:
        seat.type("?")
        await seat.sees("Undo, redo")
        seat.press("end")
        await seat.sees("The game is lost when")


async def test_no_move_is_lost_or_doubled_when_the_server_is_killed(spawn):
    server = spawn()
    async with playing(connect=server.address, seed="1") as seat:
        seat.type("d" * 40)
        await until(lambda: seat.sitting.position.n > 0)
        server.kill()
        await seat.sees("Trying again")
        seat.type("dd")
        await seat.sees("which esc forgets")
        await asyncio.to_thread(server.start)
        seat.type("u")
        await seat.sees("Took back")
        assert await moves_of(seat) == ["d"] * 42 + ["u"]


async def test_a_game_taken_by_another_window_can_be_taken_back(server):
    async with playing(connect=server.address, seed="1") as seat:
        seat.type("d")
        await seat.sees("Drew")
        async with sit_down(Wish(connect=server.address), 60) as other:
            await other.play("d")
            await seat.sees("resumed on another connection")
            seat.type("\n")
            await seat.sees(r"Moves 2\b")
        assert seat.sitting.results().played == 1


async def test_a_tournament_shows_its_clock_and_ends_when_that_runs_out(server, wire):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("tournament create long kind=blind deals=2 clock=7200")
    await wire.ok("tournament create short kind=blind deals=1 clock=0.5")
    token = (await wire.ok("tournament invite long ada"))["token"]
    await wire.ok("tournament invite short ada")
    async with playing(connect=server.address, tournament="long", name="ada", token=token) as seat:
        await seat.sees(r"long, deal 1, classic .*Clock (2:00:00|1:5\d:\d\d)")
        assert "undo" not in seat.lines[-1]
        seat.type("du")
        await until(lambda: "tournament" in "".join(seat.lines[-3:]))
        assert seat.sitting.position.n == 1
        seat.type("ng")
        await seat.sees("Resigned")
        seat.type("t")
        await seat.sees("long, deal 2")
    async with playing(connect=server.address) as seat:
        await seat.sees("long, deal 2")
    async with playing(connect=server.address, tournament="short") as seat:
        await seat.sees("Out of time")
        seat.type("t")
        await seat.sees("You have played every deal of short")
