"""The table, drawn in plain text that fits 80 columns after a `# `."""

from itertools import zip_longest

from busyaces.game.cards import DECK_SIZE, NAMES
from busyaces.game.moves import COLUMNS
from busyaces.game.status import PLAYING, Status
from busyaces.game.view import View

_LABEL = 13
_ROOM = 78 - _LABEL
_ENDS: dict[str, str] = {
    Status.WON: "You won! Type new for another game.",
    Status.LOST: "Lost: no move can make progress. Type u to take one back, or new.",
    Status.RESIGNED: "The game was resigned.",
    Status.TIMEOUT: "The game's time ran out.",
}


def draw_table(view: View, n: int, status: str, score: int) -> list[str]:
    waste = [NAMES[card] for card in view.waste]
    waste[-1:] = [f"[{waste[-1]}]" if waste else "(empty)"]
    columns = [column or ("..",) for column in view.tableau()]
    lines = [
        "",
        f"{'Foundations':{_LABEL}}"
        + " ".join(NAMES[top] if top else ".." for top in view.foundations)
        + f"      Score {score}/{DECK_SIZE}   Moves {n}",
        f"{'Stock':{_LABEL}}{view.stock}",
        *_labelled("Waste", waste),
        "",
        "".join(f"{column:>5}" for column in COLUMNS),
        *("".join(f"{card:>5}" for card in row) for row in zip_longest(*columns, fillvalue="")),
        "",
    ]
    if status != PLAYING:
        return [*lines, _ENDS[status]]
    return lines + _labelled("You can play", [move.text for move in view.legal()])


def _labelled(label: str, words: list[str]) -> list[str]:
    rows = [""]
    for word in words:
        if len(rows[-1]) + len(word) > _ROOM:
            rows.append("")
        rows[-1] += word + " "
    return [f"{'' if i else label:{_LABEL}}{row}".rstrip() for i, row in enumerate(rows)]
