"""The `ok` line that follows a move, in every detail and format, written straight from the game.

It is what `encode` gives for the same `GameLine`, and a test holds it to that. Building the struct
and walking its fields would cost twenty times as much as the move itself.

`_move_reply.c` does the same, and is used where it was built. The same test holds the two equal.
"""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType

from busyaces.game.cards import NAMES
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.protocol.position_text import PositionText
from busyaces.protocol.reply_style import Format

try:
    C_MODULE: ModuleType | None = import_module("busyaces.protocol._move_reply")
except ImportError:
    C_MODULE = None

# It takes the game, the moves just made and the last one's card, the time left, why the game ended,
# and whether to list the moves even if there are not several. The time is rounded to a millisecond.
MoveReply = Callable[[Game, Sequence[Move], int, float | None, str | None, bool], str]

_NUMBERS = [str(number) for number in range(MAX_MOVES + 1)]  # This is faster than formatting.


def move_reply(format: Format, *, with_position: bool) -> MoveReply:
    """Get one for each connection, since the one in Python remembers what it last wrote."""
    if C_MODULE is None:
        return _InPython(format == Format.JSON, with_position).line
    return partial(C_MODULE.line, format == Format.JSON, with_position)


def to_millisecond(seconds: float) -> float:
    return int(seconds * 1000 + 0.5) / 1000  # Rounding to digits is slow.


class _InPython:
    __slots__ = ("_is_json", "_position")

    def __init__(self, is_json: bool, with_position: bool) -> None:
        self._is_json = is_json
        self._position = PositionText(is_json) if with_position else None

    def line(
        self,
        game: Game,
        moves: Sequence[Move],
        card: int,
        clock_left: float | None,
        reason: str | None,
        always_lists: bool,
    ) -> str:
        status, move = game.status, moves[-1] if moves else None
        is_listed = always_lists or len(moves) > 1
        n, score = _NUMBERS[game.n], _NUMBERS[game.score]
        word = "playing" if status is PLAYING else status  # An enum is slow to format too.
        position = self._position.fields(game) if self._position else ""
        clock_left = clock_left and to_millisecond(clock_left)
        if self._is_json:
            more = f',"reason":"{reason}"' if reason else ""
            if clock_left is not None:
                more += f',"clock_left":{clock_left!r}'
            if is_listed:
                more += ',"moves":[' + ",".join([f'"{one.text}"' for one in moves]) + "]"
            last = f'"{move.text}","card":"{NAMES[card]}"' if move else 'null,"card":null'
            return (
                f'{{"type":"ok","n":{n},"status":"{word}","score":{score},'
                f'"move":{last}{more}{position}}}\n'
            )
        more = f" reason={reason}" if reason else ""
        if clock_left is not None:
            more += f" clock_left={clock_left!r}".removesuffix(".0")
        if is_listed:
            more += " moves=" + (",".join([one.text for one in moves]) or "-")
        return (
            f"ok n={n} status={word} score={score} "
            f"move={move.text if move else '-'} card={NAMES[card]}{more}{position}\n"
        )
