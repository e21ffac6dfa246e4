"""Replays and watched games on the full screen."""

import asyncio
from functools import partial

from busyaces import Game, Journal, read_journals
from busyaces_client import Client, built_in
from busyaces_client.terminal.replay import Replay
from busyaces_client.terminal.screens.game_lists import (
    LiveGameBrowser,
    replay_from_list,
    replay_one,
)
from tests.terminal.positions import BAD, WIN, winning_moves
from tests.terminal.screens.driver import open_window


def replay_of(text):
    return Replay.of(read_journals(text)[0])


async def test_step_jump_and_autoplay():
    last = len(winning_moves())
    async with open_window(partial(replay_one, replay_of(WIN.read_text()), None)) as screen:
        await screen.sees(f"Move 0/{last}")
        screen.press("left", "right", "down", "left")
        await screen.sees("Move 10/")
        screen.type("g9999\n")
        await screen.sees(f"'9999' is not a move from 0 to {last}")
        screen.press("escape")
        screen.type(f"g{last - 3}\n")
        await screen.sees(f"Move {last - 3}/")
        screen.type(" ")
        await screen.sees(f"Won in {last} moves")
        screen.press("home")
        await screen.sees("The deal.")


async def test_a_list_leads_to_an_invalid_journal_at_its_bad_move_and_back():
    texts = [WIN.read_text(), BAD, "d d"]
    script = partial(
        replay_from_list, "3 journals", ["[b]one", "two", "3"], lambda i: replay_of(texts[i])
    )
    async with open_window(script) as screen:
        await screen.sees(r"\[b\]one")
        screen.press("down", "enter")
        await screen.sees(r"Invalid \(line 6\): move 3: 5♥ cannot go on J♣")
        assert "by [b]eve\\x1b[2J" in screen.lines[0]
        assert "[2]" in screen.text
        screen.press("escape", "down", "enter")
        await screen.sees("there is no seed")
        screen.press("escape")
        await screen.leaves()


async def test_a_watcher_picks_a_game_and_follows_it_through_a_restart(spawn):
    server = spawn()
    browser = LiveGameBrowser(server.address)
    async with (
        Client(server.address) as player,
        browser.client,
        open_window(partial(browser.run, None)) as screen,
    ):
        await screen.sees("Nobody is playing")
        await player.new(1)
        await player.play("d")
        screen.type("r")
        await screen.sees("deal 1 +classic")
        screen.type("\n")
        await screen.sees("watching deal 1.*Move 1/1")
        await player.play("w-11")
        await screen.sees("6♣ from the waste to column 11")
        server.kill()
        await screen.sees("Trying again")
        await asyncio.to_thread(server.start)
        await player.play("u")
        await screen.sees("took back 6♣")
        screen.press("left")
        await screen.sees("Move 2/3")
        await player.play("d")
        await screen.sees("Move 2/4")
        await player.resign()
        screen.press("end")
        await screen.sees("Resigned")
        screen.press("escape")
        await screen.sees("Nobody is playing")


async def test_a_replay_shows_the_chance_and_goes_through_the_mistakes():
    lost = Replay.of(Journal.of(built_in("greedy").play(Game(1))))
    async with open_window(partial(replay_one, lost, None)) as screen:
        screen.press("m")
        await screen.sees("Move 115, w-11, spent a column: 71.8% to 10.9%")
        assert "Chance 10.9%" in screen.lines[0]
        screen.press("m")
        await screen.sees("Move 55, w-5, spent a column")
