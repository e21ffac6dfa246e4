"""The reply to `best`, as a table for people."""

from collections.abc import Sequence

from busyaces.protocol.columns import aligned
from busyaces.protocol.replies import BestRow
from busyaces.text import counted

ON_TRUST = "This list is on trust: anybody can study a deal first, or ask a solver."

_SHOWN = 15  # With its heading and notes, the table fits a small terminal.


def best_notes(seed: str, rows: Sequence[BestRow]) -> list[str]:
    how = "A game counts once it has ended, if you were logged in when it was dealt."
    if not rows:
        return [f"Nobody has a result on {seed} yet.", how]
    return [f"The best games on {seed}", *best_table(rows[:_SHOWN]), how, ON_TRUST]


def best_table(rows: Sequence[BestRow]) -> list[str]:
    """A line of headings, and a line for each row."""
    cells = [(row.rank, row.player, row.status, row.score, row.n, _marks(row)) for row in rows]
    return aligned([("rank", "player", "result", "score", "moves", ""), *cells], (1, 2, 5))


def _marks(row: BestRow) -> str:
    marks = [counted(n, what) for n, what in ((row.undos, "undo"), (row.hints, "hint")) if n]
    return ", ".join([*marks, "repeat"] if row.repeat == "yes" else marks)
