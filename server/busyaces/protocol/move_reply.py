"""The `ok` line that follows a move, in every detail and format, written straight from the game.

It is what `encode` gives for the same `GameLine`, and a test holds it to that. Building the struct
and walking its fields would cost twenty times as much as the move itself.
"""

from collections.abc import Sequence

from busyaces.game.cards import NAMES
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.protocol.position_text import position_text
from busyaces.protocol.reply_style import Format

_NUMBERS = [str(number) for number in range(MAX_MOVES + 1)]  # This is faster than formatting.


class MoveReplies:
    __slots__ = ("_is_json", "_position")

    def __init__(self, format: Format, *, with_position: bool) -> None:
        self._is_json = format == Format.JSON
        self._position = position_text(format) if with_position else None

    def line(
        self,
        game: Game,
        move: Move | None,
        card: int,
        clock_left: float | None = None,
        reason: str | None = None,
        moves: Sequence[Move] | None = None,
    ) -> str:
        status, position = game.status, ""
        n, score = _NUMBERS[game.n], _NUMBERS[game.score]
        word = "playing" if status is PLAYING else status  # An enum is slow to format too.
        if self._position is not None:
            waste, wanted, tops, bottoms = game.piles()
            soft, stock = game.variant == "soft", len(game.stock)
            position = self._position(soft, status is PLAYING, stock, waste, wanted, tops, bottoms)
        if self._is_json:
            more = f',"reason":"{reason}"' if reason else ""
            if clock_left is not None:
                more += f',"clock_left":{clock_left!r}'
            if moves is not None:
                more += ',"moves":[' + ",".join([f'"{one.text}"' for one in moves]) + "]"
            last = f'"{move.text}","card":"{NAMES[card]}"' if move else 'null,"card":null'
            return (
                f'{{"type":"ok","n":{n},"status":"{word}","score":{score},'
                f'"move":{last}{more}{position}}}\n'
            )
        more = f" reason={reason}" if reason else ""
        if clock_left is not None:
            more += f" clock_left={clock_left!r}".removesuffix(".0")
        if moves is not None:
            more += " moves=" + (",".join([one.text for one in moves]) or "-")
        return (
            f"ok n={n} status={word} score={score} "
            f"move={move.text if move else '-'} card={NAMES[card]}{more}{position}\n"
        )
