"""Whole games and their parts, on the full screen against real servers."""

import asyncio
import re
from pathlib import Path

import pytest
from textual import events

from busyaces import Game, read_journals, verify_journal
from busyaces.game.moves import MOVES
from busyaces.game.seeds import daily_seed
from busyaces.game.typed_moves.places import places_of
from busyaces_client import built_in
from busyaces_client.terminal.auto_moves import finishing_moves
from busyaces_client.terminal.play_session import PlayOptions, open_session
from tests.terminal.positions import losing_game, winning_moves
from tests.terminal.screens.driver import playing
from tests.wire import ADMIN, until


async def moves_of(screen):
    return (await screen.session.client.journal()).moves


def typed(moves):
    return "".join(move + "\n" for move in moves)


@pytest.mark.parametrize(("example", "variant"), [("deal-1", "classic"), ("deal-1-soft", "soft")])
async def test_a_whole_game_by_keys(example, variant):
    moves = winning_moves(example)
    async with playing(seed="1", variant=variant) as screen:
        screen.type(typed(moves))
        await screen.sees("You won!")
        assert "Played 1, won 1, streak 1" in screen.text
        assert f"Shortest win: {len(moves)} moves" in screen.text
        screen.type("s\n")
        await screen.sees("Saved the journal as deal-1.aces")
        screen.type("q")
        await screen.leaves()
    [journal] = read_journals(Path("deal-1.aces").read_bytes())
    assert journal.moves == moves
    assert verify_journal(journal, require_win=True).valid


async def test_a_whole_game_by_mouse():
    moves = winning_moves()
    async with playing(size=(160, 50), seed="1") as screen:
        places = screen.places()
        for index, move in enumerate(moves):
            source, target = (places[place] for place in places_of(MOVES[move]))
            if move == "d":
                screen.click(source)
            elif index % 2:
                screen.drag(source, target)
            else:
                screen.click(source)
                screen.click(target)
        await screen.sees("You won!")
        assert await moves_of(screen) == moves
        screen.click(screen.find("This deal again"))
        await screen.sees(r"Moves 0\b")


async def test_a_picked_card_lights_its_targets_and_a_second_click_sends_it():
    async with playing(seed="1") as screen:
        screen.click(screen.find("J♦", below=7))
        await screen.sees(r"\[10\] +▼11 +12")
        screen.click(screen.find("J♦", below=7))
        await screen.sees("J♦ from column 10 to column 11")
        screen.click(screen.find("3♦", below=7), button=3)
        await screen.sees("3♦ from column 1 to column 10")
        screen.click(screen.find("undo"))
        await screen.sees("Took back 3♦")


async def test_arrows_and_enter():
    async with playing(seed="1") as screen:
        screen.press("right", "right")
        await screen.sees("»2«")
        screen.press("enter")
        await screen.sees(r"\[2\].*»11«")
        screen.press("enter")
        await screen.sees("5♥ from column 2 to column 11")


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
    async with playing(seed="1") as screen:
        screen.type(keys)
        await screen.sees(re.escape(cause))
        assert cause in screen.lines[-2]
        assert screen.session.position.n == 0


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
    async with playing(seed="1") as screen:
        screen.type(typed(before))
        await screen.sees(rf"Moves {n}\b")
        start = screen.session.position.tableau
        screen.type(f"{run.source}-{run.target}\n")
        await screen.sees(rf"Moves {n + 3}\b")
        end = screen.session.position.tableau
        assert end[run.target - 1] == start[run.target - 1] + start[run.source - 1][-2:]
        screen.type("u")
        await screen.sees(rf"Moves {n + 6}\b")
        assert screen.session.position.tableau == start
        screen.type("y")
        await screen.sees(rf"Moves {n + 9}\b")
        assert screen.session.position.tableau == end


async def test_space_plays_what_it_announces_and_finishes_the_game():
    moves, game = winning_moves(), Game(1)
    while not finishing_moves(game.view()):
        game.play(moves[game.n])
    async with playing(seed="1") as screen:
        screen.app.post_message(events.Paste(" ".join(moves[: game.n])))
        await screen.sees("space finish")
        assert screen.session.position.score < 104
        screen.type(" ")
        await screen.sees("You won!")
        screen.type("r")
        await screen.sees("space draw")
        screen.type(" ")
        await screen.sees("Drew 6♣")


async def test_a_hint_is_shown_and_enter_plays_it():
    async with playing(seed="2") as screen:
        screen.type("h")
        move = (await screen.sees(r"Hint: (\S+),"))[1]
        assert screen.session.position.n == 0
        screen.type("\n")
        await screen.sees(r"Moves 1\b")
        assert await moves_of(screen) == [move]


async def test_other_deals_and_back_to_the_one_set_aside():
    async with playing(seed="1") as screen:
        screen.type("ddne0\n")
        await screen.sees("0 is not a seed")
        screen.press("backspace")
        screen.type("Xmas\n")
        await screen.sees(r"deal Xmas, classic[\s\S]*\(deal 1\) is set aside")
        screen.type("nvd")
        await screen.sees("deal of 20.*, soft")
        assert screen.session.position.seed.startswith(daily_seed()[:8])
        screen.type("nb\n")
        await screen.sees(r"deal 1, classic .*Moves 2\b")


async def test_after_a_loss_the_solver_answers_and_undo_plays_on(monkeypatch):
    monkeypatch.setattr("busyaces_client.terminal.postmortem.SOLVER_SECONDS", 1)
    async with playing(seed=losing_game().seed) as screen:
        screen.type("d" * 92)
        await screen.sees("Lost: no move can make progress")
        screen.press("escape")
        await screen.sees(r"\n u undo  n new  \? help  q quit  space what next")
        screen.type("l")
        await screen.sees("Where was the game lost")
        await until(lambda: "is looking" not in screen.text)
        assert re.search("won|win|lost|tell", screen.text.partition("lost?")[2]), screen.text
        assert "solver failed" not in screen.text
        screen.press("escape")
        screen.type("u")
        await screen.sees(r"Moves 93\b")
        assert screen.session.position.status == "playing"


async def test_the_game_and_the_colours_are_there_next_time():
    async with playing() as screen:
        screen.type("dddcq")
        await screen.leaves()
        left = screen.session.position
    async with playing() as screen:
        await screen.sees("as you left it")
        assert (screen.session.position.game, screen.session.position.n) == (left.game, 3)
        assert screen.app.four_colours
        screen.type("u")
        await screen.sees("Took back")


async def test_it_follows_a_resize_and_says_when_it_is_too_small():
    async with playing(size=(60, 20), seed="1") as screen:
        assert screen.text.strip() == "Too small: 60x20. Enlarge to 80x24, or use --plain."
        await screen.pilot.resize_terminal(160, 50)
        await screen.sees("foundations")
        await screen.pilot.resize_terminal(80, 24)
        await screen.sees("3♦    5♥    J♣")


async def test_help_has_the_keys_and_the_rules():
    async with playing(seed="1") as screen:
        screen.type("?")
        await screen.sees("Undo, redo")
        screen.press("end")
        await screen.sees("The game is lost when")


async def test_no_move_is_lost_or_doubled_when_the_server_is_killed(spawn):
    server = spawn()
    async with playing(connect=server.address, seed="1") as screen:
        screen.type("d" * 40)
        await until(lambda: screen.session.position.n > 0)
        server.kill()
        await screen.sees("Trying again")
        screen.type("dd")
        await screen.sees("which esc forgets")
        await asyncio.to_thread(server.start)
        screen.type("u")
        await screen.sees("Took back")
        assert await moves_of(screen) == ["d"] * 42 + ["u"]


async def test_a_game_taken_by_another_window_can_be_taken_back(server):
    async with playing(connect=server.address, seed="1") as screen:
        screen.type("d")
        await screen.sees("Drew")
        async with open_session(PlayOptions(connect=server.address), 60) as other:
            await other.play("d")
            await screen.sees("resumed on another connection")
            screen.type("\n")
            await screen.sees(r"Moves 2\b")
        assert screen.session.results().played == 1


async def test_a_tournament_shows_its_clock_and_ends_when_that_runs_out(server, wire):
    await wire.ok(f"admin {ADMIN}")
    await wire.ok("tournament create long kind=blind deals=2 clock=7200")
    await wire.ok("tournament create short kind=blind deals=1 clock=0.5")
    token = (await wire.ok("tournament invite long ada"))["token"]
    await wire.ok("tournament invite short ada")
    async with playing(
        connect=server.address, tournament="long", name="ada", token=token
    ) as screen:
        await screen.sees(r"long, deal 1, classic .*Clock (2:00:00|1:5\d:\d\d)")
        assert "undo" not in screen.lines[-1]
        screen.type("du")
        await until(lambda: "tournament" in "".join(screen.lines[-3:]))
        assert screen.session.position.n == 1
        screen.type("ngy")
        await screen.sees("(?s)Resigned.*Next deal")  # The table says so before the menu opens.
        screen.type("t")
        await screen.sees("long, deal 2")
    async with playing(connect=server.address) as screen:
        await screen.sees("long, deal 2")
    async with playing(connect=server.address, tournament="short") as screen:
        await screen.sees("(?s)Out of time.*Next deal")
        screen.type("t")
        await screen.sees("You have played every deal of short")


async def test_the_end_of_a_casual_game_offers_its_mistakes():
    async with playing(seed="1") as screen:
        for move in built_in("greedy").play(Game(1)).history:
            await screen.session.play(move.text)
        screen.press("escape")
        await screen.sees("Review the mistakes")
        screen.press("m")
        await screen.sees("Move 115, w-11, spent a column")
        screen.press("q")
        await screen.sees("Game over")
