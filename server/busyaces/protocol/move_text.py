"""Replies to moves, in text, written straight from the game.

They are what `encode` gives for the same `GameLine`, and a test holds them to that. Building the
struct and walking its fields costs several times as much as the move itself.
"""

from collections.abc import Sequence
from operator import getitem, itemgetter

from busyaces.game.cards import DECK_SIZE, NAMES
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.game.view import RUNS

_COLUMNS = [[",".join(run) or "-" for run in runs] for runs in RUNS]
_RANK_OF = "".join(name[0] for name in NAMES).encode().ljust(256)
_SUIT_OF = "".join(name[-1] for name in NAMES).encode().ljust(256)
# Looking a number's text up is faster than formatting it.
_N = [f"ok n={n} status=" for n in range(MAX_MOVES + 1)]
_SCORE = [f" score={score} move=" for score in range(DECK_SIZE + 1)]
_CARD = [f" card={name}\n" for name in NAMES]


def brief_text(game: Game, move: Move, card: int) -> str:
    return f"{_N[game.n]}{game.status}{_SCORE[game.score]}{move.text}{_CARD[card]}"


def brief_texts(n: int, score: int, moves: Sequence[Move], cards: Sequence[int]) -> list[str]:
    """For moves made from that `n` and score, if none was an undo or ended the game."""
    texts = []
    for move, card in zip(moves, cards, strict=False):
        n += 1
        if not move.target:
            score += 1
        texts.append(f"{_N[n]}playing{_SCORE[score]}{move.text}{_CARD[card]}")
    return texts


def full_text(game: Game, move: Move, card: int) -> str:
    view = game.view()
    _, stock, waste, foundations, tops, bottoms = view
    columns = "/".join(map(getitem, itemgetter(*bottoms)(_COLUMNS), tops))[2:]
    legal = ",".join([move.text for move in view.legal()]) if game.status == PLAYING else "-"
    return (
        f"{brief_text(game, move, card)[:-1]} stock={stock} waste={_listed(waste)} "
        f"foundations={','.join(itemgetter(*foundations)(NAMES))} "
        f"tableau={columns} legal={legal}\n"
    )


def _listed(cards: bytes) -> str:
    text = bytearray(b"??,") * len(cards)
    text[0::3] = cards.translate(_RANK_OF)
    text[1::3] = cards.translate(_SUIT_OF)
    return text[:-1].decode() or "-"
