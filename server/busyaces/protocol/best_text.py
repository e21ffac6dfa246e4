"""The reply to `best`, as a table for people."""

from collections.abc import Sequence

from busyaces.protocol.replies import BestRow
from busyaces.text import counted

_SHOWN = 15  # With its heading and notes, the table fits a small terminal.


def best_notes(seed: str, rows: Sequence[BestRow]) -> list[str]:
    how = "A game counts once it has ended, if you were logged in when it was dealt."
    if not rows:
        return [f"Nobody has a result on {seed} yet.", how]
    width = max(len("Player"), *(len(row.player or "") for row in rows[:_SHOWN]))
    return [
        f"The best games on {seed}",
        f"     {'Player':{width}}  Score  Moves",
        *(
            f"{row.rank:>3}  {row.player:{width}}  {row.score:>5}  {row.n:>5}  {_marks(row)}"
            for row in rows[:_SHOWN]
        ),
        how,
        "It is on trust: anybody can look at the deal first, or ask the solver.",
    ]


def _marks(row: BestRow) -> str:
    marks = [counted(n, what) for n, what in ((row.undos, "undo"), (row.hints, "hint")) if n]
    return ", ".join([*marks, *["repeat"] * (row.repeat == "yes")])
