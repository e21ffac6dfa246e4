"""Before each draw, this bot searches for the best position that the cards in sight allow."""

import heapq
from functools import lru_cache

from busyaces_client import Bot

RANK = {letter: rank for rank, letter in enumerate("A23456789TJQK", 1)}
ABOVE = {r + s: [up + s for up in RANK if RANK[up] > RANK[r]][:5] for r in RANK for s in "CDHS"}


class Planner(Bot):
    def __init__(self, tries=20):
        self.tries = tries  # The search ends after this many steps that find nothing better.
        self.plan = []

    def choose(self, position):
        if not self.plan or self.plan[0] not in position.legal:
            self.plan = self.search(position)
        return self.plan.pop(0)

    def game_over(self, position):
        self.plan = []

    def search(self, start):
        """The moves to the best position found, looking first at what seems best."""
        if not start.stock and not start.waste:
            return [start.legal[0]]  # Columns alone always come out, and scoring moves come first.
        best, plan = worth(start), []
        queue, seen = [(-best, 0, start, [])], {layout(start)}
        left = self.tries * (1 if start.stock else 10)
        while queue and left:
            left -= 1
            _, _, position, path = heapq.heappop(queue)
            for move in useful_moves(position):
                after = position.after(move)
                if (key := layout(after)) not in seen:
                    seen.add(key)
                    value = worth(after)
                    heapq.heappush(queue, (-value, len(seen), after, [*path, move]))
                    if value > best + 1e-9:
                        best, plan, left = value, [*path, move], max(left, self.tries)
        return [*plan, "d"] if start.stock else plan or ["resign"]


def worth(position):
    """Spaces are good. So are columns that are low, or have only a few cards to wait for."""
    columns = [cards for cards in position.tableau if cards]
    tops = {cards[-1] for cards in columns}
    value = 0.5 * position.score + 2 * (12 - len(columns)) ** 0.5 - waste_cost(position.waste)
    for bottom, *_ in columns:
        gap = next((i for i, card in enumerate(ABOVE[bottom], 1) if card in tops), 6)
        value -= 0.1 * RANK[bottom[0]] + 0.15 * gap
    return value


@lru_cache(4096)
def waste_cost(waste):
    """Low cards are missed most, and more so under a higher card of their suit."""
    if not waste:
        return 0
    rest, (rank, suit) = waste[:-1], waste[-1]
    covered = sum(s == suit and RANK[r] < RANK[rank] for r, s in rest)
    return waste_cost(rest) + 0.2 + 0.3 * (13 - RANK[rank]) + 0.4 * covered


def layout(position):
    """The same for positions that differ only in the order of their columns."""
    return len(position.waste), *sorted(position.tableau)


def useful_moves(position):
    """All but the draw. One space is as good as another, and a lone card needs none."""
    columns = {str(number): cards for number, cards in enumerate(position.tableau, 1)}
    space = next((number for number, cards in columns.items() if not cards), None)
    for move in position.legal:
        source, _, target = move.partition("x")[0].partition("-")
        fills_space = target == space and (source == "w" or len(columns[source]) > 1)
        if target == "f" or columns.get(target) or fills_space:
            yield move


if __name__ == "__main__":
    Planner().run()
