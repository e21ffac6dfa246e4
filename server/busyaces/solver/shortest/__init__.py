"""Finding a win in few moves, and a lower bound on the moves of any win, for `solve --shortest`."""
