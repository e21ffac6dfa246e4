"""The search of one turn, which is all the steps that a player takes between two draws."""

from collections.abc import Callable, Iterable, Iterator

from busyaces.solver.model.board import Board, Node, after_column_steps, after_lift

# Given a waste, this returns the function that gives the value of a board with that waste.
ValueForWaste = Callable[[bytes], Callable[[Board], int]]

_MAX_BOARDS_PER_SUIT = 10


def draw_points(
    start: Node, for_waste: ValueForWaste, kept: int, expansions: int, cutoff: int
) -> Iterator[tuple[int, Node]]:
    """The best position to draw from at each depth of the waste, with its value.

    At each depth, column steps are tried from the best `expansions` boards. The best `kept` boards
    that can lift the next card then go one card deeper. The search stops at a depth whose best
    value is more than `cutoff` below the best so far.
    """
    nodes = {start[0][0]: start}
    waste = start[0][1]
    peak = None
    while nodes:
        if waste and next(iter(nodes))[waste[-1] >> 4].is_spare(waste[-1] & 15):
            ranked = list(nodes)
        else:
            value = for_waste(waste)
            ranked = ranked_boards(nodes, waste, value, expansions)
            reached = value(ranked[0])
            if peak is None or reached > peak:
                peak = reached
            elif reached < peak - cutoff:
                return
            yield reached, nodes[ranked[0]]
        nodes = _lift_next(ranked, waste, nodes, kept) if waste else {}
        waste = waste[:-1]


def ranked_boards(
    nodes: dict[Board, Node], waste: bytes, value: Callable[[Board], int], expansions: int
) -> list[Board]:
    """Add what column steps lead to from the best `expansions` boards, and rank all, best first."""
    expanded: set[Board] = set()
    ranked = sorted(nodes, key=value, reverse=True)
    for _ in range(expansions):
        if best := next((board for board in ranked if board not in expanded), None):
            expanded.add(best)
            _expand(best, waste, nodes)
            if len(nodes) > len(ranked):
                ranked = sorted(nodes, key=value, reverse=True)
    return ranked


def _expand(board: Board, waste: bytes, nodes: dict[Board, Node]) -> None:
    """Add the boards that one or more column steps, all in the same suit, lead to."""
    for index in range(4):
        if board[index].column_steps:
            reached = [board]
            for source in reached:
                for after, _ in after_column_steps(source, index):
                    if after not in reached:
                        reached.append(after)
                        nodes.setdefault(after, ((after, waste), nodes[source]))
                if len(reached) >= _MAX_BOARDS_PER_SUIT:
                    break


def _lift_next(
    ranked: Iterable[Board], waste: bytes, nodes: dict[Board, Node], kept: int
) -> dict[Board, Node]:
    """Lift the top waste card from each of the first `kept` boards that have a place for it."""
    deeper: dict[Board, Node] = {}
    for board in ranked:
        if lifts := after_lift(board, waste[-1]):
            for after, _ in lifts:
                deeper.setdefault(after, ((after, waste[:-1]), nodes[board]))
            if not (kept := kept - 1):
                break
    return deeper
