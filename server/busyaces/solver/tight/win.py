"""The search for a real win, which begins with quick beams. FROZEN: see the package's docstring.

Every order here comes from sorting whole numbers and tuples, or from the order of insertion.
"""

from busyaces.solver.tight import steps
from busyaces.solver.tight.backtracking import Backtracking
from busyaces.solver.tight.loose import FrozenLooseGame
from busyaces.solver.tight.steps import COLUMNS, FrozenBoard, FrozenNode, columns_used
from busyaces.solver.tight.work import WorkLimit

Boards = dict[FrozenBoard, FrozenNode]  # Nodes that have the same waste.

# For each beam: the wastes kept, the boards kept for each, and the price of a column. The prices
# differ so that a wider beam does not repeat a narrower one's mistake.
_BEAMS = ((1, 2, 10), (3, 2, 14), (6, 3, 7), (16, 3, 2), (30, 2, 18))


def find_win(cards: bytes, soft: bool, work: WorkLimit) -> list[tuple[FrozenBoard, bytes]] | None:
    """The boards and wastes from a deal to an empty stock and waste, one step or draw apart."""
    suits = [
        (0, 0, tuple(sorted([(card & 15,) * 2 for card in cards[:COLUMNS] if card >> 4 == suit])))
        for suit in range(4)
    ]
    start = tuple([steps.with_spares_up(suit) for suit in suits])
    stock = cards[COLUMNS:]
    loose = FrozenLooseGame(stock, COLUMNS, work)
    search = _Search(stock, soft, loose, work)
    for beam in _BEAMS:
        if node := search.beam(start, *beam):
            return _path_to(node)
    return _path_to(Backtracking(start, stock, soft, loose, work).find_win()) or None


class _Search:
    def __init__(self, stock: bytes, soft: bool, loose: FrozenLooseGame, work: WorkLimit) -> None:
        self._stock, self._soft, self._work = stock, soft, work
        self._loose = loose

    def beam(
        self, start: FrozenBoard, wastes_kept: int, boards_kept: int, price: int
    ) -> FrozenNode | None:
        wastes: dict[bytes, Boards] = {b"": {start: (start, b"", None)}}
        for drawn in range(len(self._stock)):
            self._dig(wastes, drawn, boards_kept)
            ranked = sorted(wastes.items(), key=lambda item: _cost(item[0], item[1], price))
            wastes = {}
            for waste, boards in ranked:
                after = waste + self._stock[drawn : drawn + 1]
                if len(wastes) < wastes_kept and self._loose.deadline(after)[0] > drawn:
                    wastes[after] = {board: (board, after, node) for board, node in boards.items()}
            if not wastes:
                return None
        self._dig(wastes, len(self._stock), boards_kept)
        return next(iter(wastes[b""].values())) if b"" in wastes else None

    def _dig(self, wastes: dict[bytes, Boards], drawn: int, kept: int) -> None:
        """Add every waste that lifting leads to, and leave each waste with its best boards."""
        for size in range(max(map(len, wastes)), -1, -1):
            for waste in [waste for waste in wastes if len(waste) == size]:
                boards = wastes[waste]
                self._rearrange(boards, waste, kept)
                ranked = sorted(boards, key=_board_order)
                wastes[waste] = {board: boards[board] for board in ranked[:kept]}
                if waste:
                    rest = waste[:-1]
                    for board in ranked:
                        for after in self._after(board, waste[-1] >> 4, waste[-1] & 15):
                            node = after, rest, boards[board]
                            wastes.setdefault(rest, {}).setdefault(after, node)

    def _rearrange(self, boards: Boards, waste: bytes, kept: int) -> None:
        """Add the boards that column steps lead to, until the best few have no new ones."""
        expanded: set[FrozenBoard] = set()
        while fresh := [b for b in sorted(boards, key=_board_order)[:kept] if b not in expanded]:
            for board in fresh:
                expanded.add(board)
                for index in range(4):
                    for after in self._after(board, index, 0):
                        boards.setdefault(after, (after, waste, boards[board]))

    def _after(self, board: FrozenBoard, index: int, rank: int) -> list[FrozenBoard]:
        boards = steps.boards_after(board, index, rank, self._soft)
        self._work.spend(1 + len(boards))
        return boards


def _board_order(board: FrozenBoard) -> tuple[int, int]:
    """Fewer columns first, and then more cards up."""
    a, b, c, d = board
    return columns_used(board), -a[0] - b[0] - c[0] - d[0]


def _cost(waste: bytes, boards: Boards, price: int) -> int:
    """Cards in the waste cost more the lower they are, and the best board's columns cost too."""
    return sum([20 - (card & 15) for card in waste]) + price * columns_used(next(iter(boards)))


def _path_to(node: FrozenNode | None) -> list[tuple[FrozenBoard, bytes]]:
    path = []
    while node:
        board, waste, node = node
        path.append((board, waste))
    return path[::-1]
