"""What fits on the screen, and how it is told apart."""

import re

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.game.typed_moves.places import Spot
from busyaces_client.terminal.screens.layout import draw_scene
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.theme import CardState, Theme
from tests.terminal.positions import table

SUIT = [rank + "H" for rank in "KQJT98765432A"]


def drawn(view, size=(80, 24), theme=None, **scene):
    scene = Scene(view=view, **{"title": "", "figures": [], "keys": []} | scene)
    canvas = draw_scene(scene, theme or Theme(), *size)
    return canvas, ["".join(s.text for s in canvas.segments(y)) for y in range(size[1])]


def shown(cards):
    return [Theme().name(CARDS[card]) for card in cards]


@pytest.mark.parametrize("size", [(80, 24), (80, 28), (111, 31), (112, 32), (150, 42), (300, 90)])
@pytest.mark.parametrize("waste_size", [2, 48, 60, 91])
def test_a_whole_suit_and_a_long_waste_are_all_on_the_screen(size, waste_size):
    waste = ([card for card in CARDS if card not in SUIT] * 2 + SUIT)[:waste_size]
    view = table(" ".join(SUIT), *[""] * 11, waste=" ".join(waste))
    canvas, lines = drawn(view, size, message="A message.", keys=[("q", "quit")])
    assert {len(line) for line in lines} == {size[0]}
    first = next(y for y, line in enumerate(lines) if line.lstrip().startswith("under"))
    labels = next(y for y, line in enumerate(lines) if line.split()[:3] == ["1", "2", "3"])
    under = [re.sub("under|left in|stock", "", line) for line in lines[first:labels]]
    under = ["".join(line.split()) for line in under]
    names = shown(waste[-2::-1])
    fanned = ["".join(name[:-1] for name in names), "".join(name[-1] for name in names)]
    assert "".join(under) == "".join(names) or under[:2] == fanned
    y = labels
    for depth, name in zip(range(13, 0, -1), shown(SUIT), strict=True):
        y = next(y for y in range(y + 1, size[1] - 2) if lines[y].lstrip().startswith(name))
        assert canvas.at(lines[y].index(name), y) == Spot("1", depth)


def test_unseen_counts_the_stock():
    game = Game(1)  # It deals both kings of clubs, a king of hearts and no queen.
    _, lines = drawn(game.view())
    assert [line[-7:].strip() for line in lines[5:7]] == ["left in", "stock"]
    assert [line[-6:] for line in lines[7:10]] == ["  ♣♦♥♠", "K ·212", "Q 2222"]


def test_four_colours_tell_every_suit_apart():
    aces = [CARDS["A" + suit] for suit in "CDHS"]
    assert len({Theme().card_face(ace, CardState.TOP).color for ace in aces}) == 2
    assert len({Theme(four_colours=True).card_face(ace, CardState.TOP).color for ace in aces}) == 4


def test_without_colour_the_marks_still_show_what_is_picked_and_lit():
    theme = Theme(colourless=True)
    canvas, lines = drawn(table("5H", "6H"), theme=theme, picked=Spot("1"), lit=["2"])
    assert lines[7].split()[:3] == ["[1]", "▼2", "3"]
    assert not any(style.color or style.bgcolor for row in canvas.rows for _, style in row)


def test_foreign_text_stays_text_and_keeps_the_grid():
    _, lines = drawn(table(), title="[red]日本\x1b[2J" + "x" * 200, figures=[("Score", "1")])
    assert "[red]日本\\x1b[2J" in lines[0]
    assert lines[0].endswith("… Score 1 ")
    assert len(lines[0]) == 80 - len("日本")
