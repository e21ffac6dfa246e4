"""The search of the endgame, when the stock is empty and so no card is hidden."""

from busyaces.solver.model.board import Node, SearchPosition, successors


def _progress(node: Node) -> tuple[bool, int, int]:
    """A sort key: an empty waste first, then more cards up, then a shorter waste."""
    board, waste = node[0]
    return not waste, sum([suit.high + suit.low for suit in board]), -len(waste)


def search_endgame(start: Node, max_positions: int, seen: set[SearchPosition]) -> Node:
    """A node with an empty waste, which is a win, or else the node with the best score.

    It looks at `max_positions` positions at most. It skips those in `seen`, and adds its own.
    """
    best, progress = start, _progress(start)
    nodes = [start]
    while nodes and max_positions and not progress[0]:
        max_positions -= 1
        node = nodes.pop()
        if (reached := _progress(node)) > progress:
            best, progress = node, reached
        for position, _, _ in reversed(list(successors(node[0]))):
            if position not in seen:
                seen.add(position)
                nodes.append((position, node))
    return best
