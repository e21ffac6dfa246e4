"""What a person types into netcat, and what they read there."""

import random
import re

import pytest

from busyaces import Game
from busyaces.arena.scheduler import Share
from busyaces.game.seeds import daily_seed
from busyaces_client.bots.local import built_in_bots
from tests.typist import keystrokes, lines_for
from tests.wire import ADMIN, until, winning_moves


async def test_the_experts_game_takes_under_700_keys(wire):
    game, expert = Game(1), built_in_bots()["expert"]
    while game.status == "playing":
        game.advance([expert(game)])
    lines = lines_for(game)
    await wire.ok("new 1")
    assert (await wire.play(lines))["status"] == "won"
    assert (await wire.ok("journal"))["moves"] == ",".join(move.text for move in game.history)
    assert keystrokes(lines) < 700


async def test_a_line_is_played_whole_or_not_at_all(wire):
    game = (await wire.ok("new 1"))["game"]
    assert (await wire.ask("d d 2-3")).code == "illegal-move"
    assert (await wire.ask("d w n=2")).code == "stale"
    played = await wire.ok(f"d w n=1 game={game}")
    assert (played["n"], played["move"], played["moves"]) == ("2", "w-11", "d,w-11")
    assert list(await wire.ok("undo")) == ["n", "status", "score", "move", "card"]
    assert (await wire.ok("journal"))["moves"] == "d,w-11,u"


@pytest.mark.parametrize("variant", ["classic", "soft"])
async def test_a_turn_is_answered_as_its_moves_are_when_typed(server, dial, variant):
    """Commas send a line through the reader of typed moves, and spaces take the quick route."""
    quick, typed, rng = await dial(server), await dial(server), random.Random(1)
    for wire in (quick, typed):
        await wire.ok("set detail=full")
        await wire.ok(f"new 3 {variant}")
    game, refused = Game(3, variant), 0
    while game.status == "playing" and game.n < 600:
        trial, turn = game.copy(), []
        while len(turn) < 5 and "d" not in turn and (legal := trial.legal()):
            trial.play(move := rng.choice(legal[:3]))
            turn.append(move)
        if rng.random() < 0.3:
            turn.insert(rng.randrange(len(turn)), rng.choice(["w-f", "1-f", "2-3"]))
        ours, theirs = await quick.ask(" ".join(turn)), await typed.ask(", ".join(turn))
        assert ours == theirs
        refused += not ours.ok
        for move in turn if ours.ok else ():
            game.play(move)
    assert refused > 10
    for wire in (quick, typed):
        assert (await wire.ok("journal"))["moves"] == ",".join(map(str, game.history))


async def test_a_whole_pasted_game_wins(wire):
    await wire.ok("new 1")
    assert (await wire.ok(" ".join(winning_moves())))["status"] == "won"


async def test_every_move_that_the_table_lists_can_be_typed(wire):
    listed = set()
    await wire.ok("new 1")
    for move in winning_moves()[:-2]:
        reply = await wire.ok(move)
        advice = " ".join(reply.notes).partition("You can play")[2]
        assert len(advice) < 400
        for text in re.findall(r"(?:run )?\w+-\w+", advice)[-3:]:
            listed.add(text.split()[0] == "run")
            made = (await wire.ok(text)).get("moves", text).count(",") + 1
            await wire.ok(f"undo {made}")
    assert listed == {True, False}


async def test_the_table_names_the_cards_and_one_way_into_a_space(wire):
    await wire.ok("new 1")
    assert (await wire.ok("d d d")).notes[-2:] == [
        "# You can play w-3 (TC on JC), d (draw)",
        "#              or any top card to the empty column 11, as in w-11",
    ]


@pytest.mark.parametrize("leave", ["new 2", "daily", "again", "quit"])
async def test_it_says_how_to_come_back_at_the_start_and_on_leaving(server, wire, dial, leave):
    started = await wire.ok("new 1")
    advice = f"# resume {started['game']} key={started['key']}"
    assert advice in started.notes
    await wire.ok("d")
    assert advice in (await wire.ok(leave)).notes
    assert (await (await dial(server)).ok(advice[2:]))["n"] == "1"


async def test_an_idle_player_is_told_how_to_come_back(spawn, dial):
    wire = await dial(spawn("--idle-seconds", "1"))
    started = await wire.ok("new 1")
    farewell = await wire.answer()
    assert farewell.code == "limit"
    assert farewell.notes[-1] == f"# resume {started['game']} key={started['key']}"


async def test_colour_and_symbols_change_only_the_notes(wire):
    plain = await wire.ok("new 1")
    assert plain.text.isascii()
    assert "\x1b" not in plain.text
    assert (await wire.ok("set symbols=on")).line == "ok detail=board format=text symbols=on"
    assert "   3♦   5♥   J♣" in (await wire.ok("board")).text
    await wire.ok("set colour=on")
    drawn = await wire.ok("d")
    assert "\x1b[1;31m5♥\x1b[0m" in drawn.text
    assert drawn.line == "ok n=1 status=playing score=1 move=d card=6C"
    await wire.ok("set colour=off symbols=off")
    assert (await wire.ok("set")).line == "ok detail=board format=text"
    assert (await wire.ok("board")).text.isascii()


async def test_safe_cards_go_up_only_if_asked_and_an_undo_stays_undone(wire):
    await wire.ok("new 1")
    assert (await wire.ok("draw 40"))["score"] == "1"
    await wire.ok("set auto=on")
    await wire.ok("again")
    while (drawn := await wire.ok("d"))["score"] == "1":
        pass
    assert drawn["moves"].startswith("d,w-f")
    assert int((await wire.ok("u"))["score"]) == int(drawn["score"]) - 1


async def test_again_daily_and_unseen(wire):
    assert {(await wire.ask(line)).code for line in ("again", "unseen", "5h")} == {"no-game"}
    first = await wire.ok("new xmas soft")
    again = await wire.ok("again")
    assert (again["seed"], again["variant"]) == ("xmas", "soft")
    assert again["game"] != first["game"]
    card = (await wire.ok("d"))["card"]
    unseen = await wire.ok("unseen")
    assert len(unseen["unseen"].split(",")) == int(unseen["stock"]) == 91
    assert unseen["unseen"].count(card) < 2
    assert "Not yet seen" in unseen.notes[0]
    before = daily_seed()
    daily = await wire.ok("daily classic")
    assert daily["seed"] in (before, daily_seed())
    assert daily["variant"] == "classic"
    assert (await wire.ok("new daily"))["seed"] == "daily"


async def test_a_tournament_gives_away_neither_its_seed_nor_a_card(wire):
    for line in (f"admin {ADMIN}", "tournament create cup kind=blind deals=1 entry=anyone"):
        await wire.ok(line)
    await wire.ok("register ada")
    await wire.ok("next cup")
    for line in ("again", "d w", "d d u", "undo 2"):
        assert (await wire.ask(line)).code == "denied"
    assert (await wire.ok("d d"))["n"] == "2"


async def test_help_fits_a_screen_and_is_all_for_players(wire):
    notes = (await wire.ok("?")).notes
    assert notes[0] == "# Playing"
    assert len(notes) <= 22
    assert "kick" not in "".join(notes)
    assert "kick" in (await wire.ok("help admin")).text


async def as_a_person(wire, *lines):
    """All that comes back for those lines."""
    wire.send("\n".join([*lines, "set format=text"]))
    text = ""
    while "format=text" not in (line := await wire.line()):
        text += line
    return text


async def test_after_start_nothing_is_wider_than_the_terminal(wire):
    long_error = "tournament games cup page=2"
    typed = ("start", "new 1", "5h", long_error, "hint", "unseen", "state", "d", "help", "games")
    text = await as_a_person(wire, *typed)
    assert max(map(len, (wire.hello + text).splitlines())) <= 80
    assert "\nok seed=1 variant=classic\n" in text
    assert "\nerr: tournament games takes no 'page': the form is tournament games NAME\n " in text
    assert re.search(r"\n# Hint +[-\w]+ \(", text)
    assert "tableau=" not in text


async def test_new_game_is_random_for_a_person_and_a_seed_for_a_program(wire):
    dealt = await wire.ok("new game")
    assert (dealt["seed"], dealt["stock"]) == ("game", "92")
    assert "type new alone" in dealt.text
    text = await as_a_person(wire, "start", "new game", "New Game soft", "new seed=game", "again")
    seeds = re.findall(r"^ok seed=(\w+)", text, re.MULTILINE)
    assert len(set(seeds[:4])) == 4
    assert seeds[3:] == ["game", "game"]


async def test_best_is_about_the_game_in_hand_for_a_person_and_the_day_for_a_program(wire):
    for line in ("register ada", "new xmas", "resign"):
        await wire.ok(line)
    listed = await wire.ok("best")
    assert listed["seed"].startswith("daily-")
    assert listed.notes[-1] == "# For your deal, type best xmas"
    text = await as_a_person(wire, "set format=people", "ping", "best")
    assert "#    1  ada     resigned" in text
    assert "row " not in text


@pytest.mark.parametrize("line", ["draw 4", "d d d d", "d" + " " * 70 + "d"])
async def test_a_long_line_of_moves_waits_its_turn_and_short_ones_do_not(server, wire, dial, line):
    other, share = await dial(server), Share()
    await other.ok("new 1")
    await wire.ok("new 1")
    async with share.turn(server.arena.scheduler.long_play):
        wire.send(line)
        await until(lambda: server.arena.scheduler.long_play._waiting)
        await other.ok("d, 6c")
    assert (await wire.answer()).ok
