"""The board, which is the four suits together, and the positions that steps lead to."""

from collections.abc import Iterator

from busyaces.game.cards import rank_of, suit_of
from busyaces.game.moves import COLUMNS
from busyaces.game.view import View
from busyaces.solver.model.suits import Step, Suit, shared_suit

Board = tuple[Suit, ...]  # The foundations and columns of the four suits.
SearchPosition = tuple[Board, bytes]  # A board and the waste, bottom card first.
Node = tuple[SearchPosition, "Node | None"]  # A position in a search, and the node that led to it.
COLUMN_COUNT = len(COLUMNS)


def path_to(node: Node | None) -> list[SearchPosition]:
    """The positions from the start of a search to this node."""
    positions = []
    while node:
        position, node = node
        positions.append(position)
    return positions[::-1]


def board_of(view: View) -> Board:
    """The board exactly as the view shows it, with no card put up and no runs joined."""
    runs: list[list[tuple[int, int]]] = [[], [], [], []]
    for top, bottom in zip(view.tops, view.bottoms, strict=True):
        if top:
            runs[suit_of(top)].append((rank_of(top), rank_of(bottom)))
    ranks = [rank_of(top) for top in view.foundations]
    soft = view.variant == "soft"
    return tuple(
        [
            shared_suit(ranks[2 * s], ranks[2 * s + 1], tuple(sorted(runs[s])), soft)
            for s in range(4)
        ]
    )


def empty_columns(board: Board) -> int:
    a, b, c, d = board
    return COLUMN_COUNT - a.columns - b.columns - c.columns - d.columns


def cards_out(board: Board) -> int:
    """The card set of all the cards on columns and foundations."""
    return sum([suit.cards << 32 * index for index, suit in enumerate(board)])


def settled(board: Board) -> Board:
    """The board with spare cards up, and runs joined as far as the empty columns allow."""
    return _joined(*[suit.with_spares_up() for suit in board])


def canonical(board: Board) -> Board:
    """A settled board with no run's ranks inside another's, as far as the empty columns allow.

    Boards that differ only by moves between columns nearly always have the same canonical form.
    """
    empties = empty_columns(board)
    for index, suit in enumerate(board):
        for step in suit.unnesting_steps:
            if step.empties <= empties:
                return canonical(with_suit(board, index, step.after))
    return board


def with_suit(board: Board, index: int, suit: Suit) -> Board:
    """A settled board with one suit replaced, and then settled again."""
    suits = list(board)
    suits[index] = suit
    return _joined(*suits)


def _joined(a: Suit, b: Suit, c: Suit, d: Suit) -> Board:
    empties = COLUMN_COUNT - a.columns - b.columns - c.columns - d.columns
    while True:
        if a.empties_to_join <= empties:
            a = a.joined
        elif b.empties_to_join <= empties:
            b = b.joined
        elif c.empties_to_join <= empties:
            c = c.joined
        elif d.empties_to_join <= empties:
            d = d.joined
        else:
            return a, b, c, d
        empties += 1


def next_join(board: Board) -> int | None:
    """The index of the suit in which `settled` makes its first join, if it makes any."""
    empties = empty_columns(board)
    return next(
        (index for index, suit in enumerate(board) if suit.empties_to_join <= empties), None
    )


def after_lift(board: Board, card: int) -> list[tuple[Board, Step]]:
    """Each board that lifting `card` off the waste can lead to, with its step."""
    index, empties = card >> 4, empty_columns(board)
    steps = board[index].waste_steps(card & 15)
    return [(with_suit(board, index, s.after), s) for s in steps if s.empties <= empties]


def after_column_steps(board: Board, index: int) -> list[tuple[Board, Step]]:
    """Each board that a column step in one suit can lead to, with its step."""
    steps, empties = board[index].column_steps, empty_columns(board)
    return [(with_suit(board, index, s.after), s) for s in steps if s.empties <= empties]


def successors(position: SearchPosition) -> Iterator[tuple[SearchPosition, int, Step]]:
    """The position after each step other than a draw, with the suit's index and the step."""
    board, waste = position
    if waste:
        index, rank = divmod(waste[-1], 16)
        for after, step in after_lift(board, waste[-1]):
            yield (after, waste[:-1]), index, step
        if board[index].is_spare(rank):
            return
    for index, suit in enumerate(board):
        if suit.column_steps:
            for after, step in after_column_steps(board, index):
                yield (after, waste), index, step
