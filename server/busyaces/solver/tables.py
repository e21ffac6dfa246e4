"""The four suits together: everything in a position but the stock and the waste."""

from collections.abc import Iterator

from busyaces.game.cards import rank_of, suit_of
from busyaces.game.moves import COLUMNS
from busyaces.game.view import View
from busyaces.solver.suits import Step, Suit, suit

Table = tuple[Suit, ...]
Position = tuple[Table, bytes]  # With the waste, bottom first.
WIDTH = len(COLUMNS)


def table_of(view: View) -> Table:
    """The table just as it lies."""
    runs: list[list[tuple[int, int]]] = [[], [], [], []]
    for top, bottom in zip(view.tops, view.bottoms, strict=True):
        if top:
            runs[suit_of(top)].append((rank_of(top), rank_of(bottom)))
    ranks = [rank_of(top) for top in view.foundations]
    soft = view.variant == "soft"
    return tuple(
        [suit(ranks[2 * s], ranks[2 * s + 1], tuple(sorted(runs[s])), soft) for s in range(4)]
    )


def empties_of(table: Table) -> int:
    a, b, c, d = table
    return WIDTH - a.columns - b.columns - c.columns - d.columns


def cards_out(table: Table) -> int:
    """The cards on columns and foundations, as `crowding` tallies them."""
    return sum([part.cards << 32 * index for index, part in enumerate(table)])


def settled(table: Table) -> Table:
    """The table with spare cards up, and runs joined as far as the empty columns allow."""
    return _joined(*[part.cleared() for part in table])


def standard(table: Table) -> Table:
    """A settled table with no run's ranks inside another's, as far as the empty columns allow.

    Tables that differ only by moves between columns nearly always have the same standard form.
    """
    empties = empties_of(table)
    for index, part in enumerate(table):
        for step in part.staggerings:
            if step.empties <= empties:
                return standard(replaced(table, index, step.after))
    return table


def replaced(table: Table, index: int, part: Suit) -> Table:
    """A settled table after a step in one suit, settled again."""
    parts = list(table)
    parts[index] = part
    return _joined(*parts)


def _joined(a: Suit, b: Suit, c: Suit, d: Suit) -> Table:
    empties = WIDTH - a.columns - b.columns - c.columns - d.columns
    while True:
        if a.asks <= empties:
            a = a.joined
        elif b.asks <= empties:
            b = b.joined
        elif c.asks <= empties:
            c = c.joined
        elif d.asks <= empties:
            d = d.joined
        else:
            return a, b, c, d
        empties += 1


def next_join(table: Table) -> int | None:
    """The suit in which `settled` makes its first join."""
    empties = empties_of(table)
    return next((index for index, part in enumerate(table) if part.asks <= empties), None)


def taking(table: Table, card: int) -> list[tuple[Table, Step]]:
    """The tables that a card from the waste can lead to."""
    index, empties = card >> 4, empties_of(table)
    steps = table[index].takes(card & 15)
    return [(replaced(table, index, s.after), s) for s in steps if s.empties <= empties]


def steps_in(table: Table, index: int) -> list[tuple[Table, Step]]:
    """The tables that one suit's own steps lead to."""
    steps, empties = table[index].steps, empties_of(table)
    return [(replaced(table, index, s.after), s) for s in steps if s.empties <= empties]


def onward(position: Position) -> Iterator[tuple[Position, int, Step]]:
    """Where each step but the draw leads, with the step and its suit."""
    table, waste = position
    if waste:
        index, rank = divmod(waste[-1], 16)
        for after, step in taking(table, waste[-1]):
            yield (after, waste[:-1]), index, step
        if table[index].is_spare(rank):
            return
    for index, part in enumerate(table):
        if part.steps:
            for after, step in steps_in(table, index):
                yield (after, waste), index, step
