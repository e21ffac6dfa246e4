def choose(legal):
    """Moves between columns may go in circles, so this makes none."""
    moves = (move for move in legal if move.endswith("-f") or move.startswith(("w", "d")))
    return next(moves, "resign")
