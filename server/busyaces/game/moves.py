"""Every move that can be written, how it is spelled, and how it is stored."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from busyaces.game.cards import KING
from busyaces.game.errors import ErrorCode, Refusal, require_type
from busyaces.text import quoted

COLUMNS = range(1, 13)
WASTE = 0  # As a source.
FOUNDATION = 0  # As a target.
MAX_MOVES = 10_000

_RUN = 0xF0
_RUN_PREFIXES = bytes(range(_RUN + 1, 256))


@dataclass(frozen=True, slots=True, eq=False)
class Move:
    """There is one instance of each move, so moves compare by identity."""

    text: str
    source: int
    target: int
    count: int
    code: bytes  # Databases hold these bytes: they must never change.

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return parse_move, (self.text,)


def _make(source: int, target: int, count: int) -> Move:
    text = f"{source or 'w'}-{target or 'f'}"
    code = bytes([source << 4 | target])
    if count > 1:
        text, code = f"{text}x{count}", bytes([_RUN | count]) + code
    return Move(text, source, target, count, code)


DRAW = Move("d", -1, -1, 0, b"\xd0")
UNDO = Move("u", -1, -1, 0, b"\xe0")

# BETWEEN[source][target][count - 1]
BETWEEN = [
    [
        [_make(source, target, count + 1) for count in range(KING if source and target else 1)]
        for target in (FOUNDATION, *COLUMNS)
    ]
    for source in (WASTE, *COLUMNS)
]
MOVES = {move.text: move for row in BETWEEN for counts in row for move in counts}
MOVES |= {"d": DRAW, "u": UNDO}

_BY_CODE = {int.from_bytes(move.code): move for move in MOVES.values()}
_WORDS = {"draw": "d", "undo": "u"}
# Word processors turn a hyphen into any of these dashes, and x into a times sign.
PLAIN_SIGNS = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212\u00d7", "------x")
_SHAPE = re.compile(r"(w|f|[0-9]+)-(w|f|[0-9]+)(?:x([0-9]+))?")


def parse_move(text: str) -> Move:
    if move := MOVES.get(text):
        return move
    require_type(text, str, "a move is text such as 'd' or 'w-7'")
    plain = text.lower().translate(PLAIN_SIGNS)
    shape = _SHAPE.fullmatch(plain)
    if move := MOVES.get(plain.removesuffix("x1") if shape else _WORDS.get(plain, plain)):
        return move
    raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a move: {_fault(shape)}")


def _fault(shape: re.Match[str] | None) -> str:
    if shape is None:
        return "moves look like d, w-7, 3-7, 3-f and u"
    source, target, _ = shape.groups()
    if source == "f":
        return "a card never comes back from a foundation"
    if target == "w":
        return "only a draw (d) puts a card on the waste"
    if f"{source}-{target}" not in MOVES:
        return "columns are numbered 1 to 12"
    if source == "w" or target == "f":
        return "several cards move together only from column to column"
    return "a run has 1 to 13 cards"


def is_irreversible(move: Move) -> bool:
    """Moves between columns can be played backwards, so only the others ever lose a game."""
    return move is DRAW or move.source == WASTE or move.target == FOUNDATION


def standing_moves(history: Iterable[Move]) -> list[tuple[int, Move]]:
    """The moves that were not taken back, with their numbers."""
    standing: list[tuple[int, Move]] = []
    for n, move in enumerate(history, 1):
        if move is UNDO:
            standing.pop()
        else:
            standing.append((n, move))
    return standing


def pack(moves: Iterable[Move]) -> bytes:
    """One byte a move, and one more for a run. Packed moves can be joined end to end."""
    return b"".join([move.code for move in moves])


def unpack(data: bytes) -> list[Move]:
    codes = iter(data)
    return [_BY_CODE[code << 8 | next(codes) if code > _RUN else code] for code in codes]


def count_packed(data: bytes) -> int:
    return len(data.translate(None, _RUN_PREFIXES))
