"""Everything that is worth doing between two draws, judged by what it leaves."""

from collections.abc import Callable, Iterable, Iterator

from busyaces.solver.tables import Position, Table, steps_in, taking

Line = tuple[Position, "Line | None"]  # A position, and the line that led to it.
Judge = Callable[[bytes], Callable[[Table], int]]  # By waste, the value of a table.

_MAX_VARIANTS = 10


def unrolled(line: Line | None) -> list[Position]:
    positions = []
    while line:
        position, line = line
        positions.append(position)
    return positions[::-1]


def stops(
    start: Line, judge: Judge, kept: int, rounds: int, hopeless: int
) -> Iterator[tuple[int, Line]]:
    """The best place to stop and draw at each depth of the waste, with its value.

    At each depth, the best `rounds` tables are varied suit by suit, and the best `kept` of those
    that can take the next card go on, unless they are more than `hopeless` below the best so far.
    """
    lines = {start[0][0]: start}
    waste = start[0][1]
    peak = None
    while lines:
        if waste and next(iter(lines))[waste[-1] >> 4].is_spare(waste[-1] & 15):
            ranked = list(lines)
        else:
            value = judge(waste)
            varied: set[Table] = set()
            ranked = sorted(lines, key=value, reverse=True)
            for _ in range(rounds):
                if best := next((table for table in ranked if table not in varied), None):
                    varied.add(best)
                    _vary(best, waste, lines)
                    if len(lines) > len(ranked):
                        ranked = sorted(lines, key=value, reverse=True)
            reached = value(ranked[0])
            if peak is None or reached > peak:
                peak = reached
            elif reached < peak - hopeless:
                return
            yield reached, lines[ranked[0]]
        lines = _deeper(ranked, waste, lines, kept) if waste else {}
        waste = waste[:-1]


def _vary(table: Table, waste: bytes, lines: dict[Table, Line]) -> None:
    """Add the tables that steps in any one suit lead to. A gain may take several of them."""
    for index in range(4):
        if table[index].steps:
            variants = [table]
            for variant in variants:
                for after, _ in steps_in(variant, index):
                    if after not in variants:
                        variants.append(after)
                        lines.setdefault(after, ((after, waste), lines[variant]))
                if len(variants) >= _MAX_VARIANTS:
                    break


def _deeper(
    ranked: Iterable[Table], waste: bytes, lines: dict[Table, Line], kept: int
) -> dict[Table, Line]:
    deeper: dict[Table, Line] = {}
    for table in ranked:
        if ways := taking(table, waste[-1]):
            for after, _ in ways:
                deeper.setdefault(after, ((after, waste[:-1]), lines[table]))
            if not (kept := kept - 1):
                break
    return deeper
