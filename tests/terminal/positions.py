"""Positions and games for these tests."""

from pathlib import Path

from busyaces import Game, read_journals
from busyaces.game.moves import DRAW
from busyaces.game.view import View

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
WIN = EXAMPLES / "deal-1.aces"
BAD = "busyaces: 1\nseed: 1\nplayer: [b]eve\x1b[2J\n\nd w-11\n2-3 d\n"


def table(*columns, waste="", stock=10, foundations=(), variant="classic"):
    """Columns are written bottom first. Those left out hold a king, on which nothing here fits."""
    tableau = [column.split() for column in columns] + [["KC"]] * (12 - len(columns))
    tops = [*foundations, *[None] * (8 - len(foundations))]
    return View.from_names(variant, stock, waste.split(), tops, tableau)


def winning_moves(name="deal-1"):
    return read_journals((EXAMPLES / f"{name}.aces").read_bytes())[0].moves


def losing_game():
    """Drawing the whole stock of this deal, and doing nothing else, loses it."""
    for seed in range(1, 1000):
        game = Game(seed)
        game.advance([DRAW] * 92)
        if game.status == "lost":
            return game
    raise AssertionError("no such deal")
