"""Replies to moves, in text, written straight from the game.

They are what `encode` gives for the same `GameLine`, and a test holds them to that. Building the
struct and walking its fields costs several times as much as the move itself.
"""

from collections.abc import Sequence
from operator import getitem

from busyaces.game.cards import NAMES
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.view import RUNS

_COLUMNS = [[",".join(run) or "-" for run in runs] for runs in RUNS]
_LISTED = [name + "," for name in NAMES]


def brief_text(game: Game, move: Move, card: int) -> str:
    return (
        f"ok n={game.n} status={game.status} score={game.score} "
        f"move={move.text} card={NAMES[card]}\n"
    )


def brief_texts(n: int, score: int, moves: Sequence[Move], cards: Sequence[int]) -> list[str]:
    """For moves made from that `n` and score, if none was an undo or ended the game."""
    texts = []
    for move, card in zip(moves, cards, strict=False):
        n += 1
        if not move.target:
            score += 1
        texts.append(f"ok n={n} status=playing score={score} move={move.text} card={NAMES[card]}\n")
    return texts


def full_text(game: Game, move: Move, card: int) -> str:
    view = game.view()
    _, stock, waste, foundations, tops, bottoms = view
    columns = "/".join(map(getitem, map(_COLUMNS.__getitem__, bottoms), tops))[2:]
    legal = ",".join([move.text for move in view.legal()]) if game.status == "playing" else "-"
    return (
        f"ok n={game.n} status={game.status} score={game.score} "
        f"move={move.text} card={NAMES[card]} stock={stock} "
        f"waste={waste.decode().translate(_LISTED)[:-1] or '-'} "
        f"foundations={foundations.decode().translate(_LISTED)[:-1]} "
        f"tableau={columns} legal={legal}\n"
    )
