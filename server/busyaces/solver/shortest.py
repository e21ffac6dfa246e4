"""Looking for a win in few moves: a beam that is as wide as the time allows.

A position is ranked by its moves to columns so far, plus those that a network expects of the rest.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count

from busyaces.game.moves import BETWEEN, DRAW, FOUNDATION, WASTE
from busyaces.game.rules import Game
from busyaces.solver import suits
from busyaces.solver.foresight import MOVE, Foresight
from busyaces.solver.loose import LooseGame
from busyaces.solver.moving import play_spare, play_step
from busyaces.solver.outlook import Outlook
from busyaces.solver.prices import priced_steps, priced_takes
from busyaces.solver.suits import Step
from busyaces.solver.tables import Position, Table, empties_of, table_of
from busyaces.solver.time_budget import TimeBudget

Path = tuple[int, Step | None, "Path | None"]  # The latest step and its suit. No step is a draw.
Node = tuple[int, Table, bytes, Path | None]  # A position after so many moves to columns.

MAX_WIDTH = 8000
_ENDING_LAYERS = 8  # The time kept for the waste once the stock is out, counted in draws.


class _Pace:
    """Chooses each layer's width from the time that the last ones took."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._began = time.monotonic()
        self._spent, self._done = 0.002, 10.0

    def width(self, done: int, layers: int) -> int:
        """After a layer of `done` positions, with so many layers to go."""
        now = time.monotonic()
        self._spent = 0.6 * self._spent + now - self._began
        self._done = 0.6 * self._done + done
        self._began = now
        return max(2, min(MAX_WIDTH, int((self._end - now) / layers * self._done / self._spent)))


class _Frontier:
    """Positions with the same cards drawn, the most promising first."""

    def __init__(self, judge: Callable[[bytes], Callable[[Table], int]]) -> None:
        self._judge = judge
        self._heap: list[tuple[int, int, bool, Node]] = []
        self._fewest: dict[Position, int] = {}
        self._order = count()

    def add(self, node: Node, may_draw: bool = True) -> None:
        moves, table, waste, _ = node
        if moves < self._fewest.get((table, waste), moves + 1):
            self._fewest[table, waste] = moves
            total = moves * MOVE + self._judge(waste)(table)
            heappush(self._heap, (total, next(self._order), may_draw, node))

    def __iter__(self) -> Iterator[tuple[bool, Node]]:
        while self._heap:
            _, _, may_draw, node = heappop(self._heap)
            if node[0] == self._fewest[node[1], node[2]]:
                yield may_draw, node


def play_short(
    game: Game, loose: LooseGame, wary: bool, seconds: float, budget: TimeBudget
) -> bool:
    """Play a game until stock and waste are empty, if about `seconds` of search find a way.

    A `wary` search keeps only what wins the loose game, which is slower.
    """
    view, stock, pace = game.view(), loose.stock, _Pace(seconds)
    alive = loose.can_win if wary else loose.is_in_time

    def outlook(drawn: int) -> Outlook:
        seen = loose.deadlines.seen[drawn]
        foresight = Foresight(seen, stock[drawn:])
        return Outlook(seen, len(stock) - drawn, game.variant == "soft", foresight)

    start = _drained(tuple(part.cleared() for part in table_of(view)), view.waste)
    nodes: list[Node] = [(0, *start, None)]
    for drawn in range(len(stock)):
        suits.trim()
        width = pace.width(len(nodes), len(stock) - drawn + _ENDING_LAYERS)
        card = stock[drawn : drawn + 1]
        nodes = _turn(nodes, outlook(drawn), card, partial(alive, drawn + 1), width, budget)
    best = _ending(nodes, outlook(len(stock)), pace, budget)
    if best:
        _play(game, best[3])
    return bool(best)


def _turn(
    nodes: list[Node],
    outlook: Outlook,
    card: bytes,
    alive: Callable[[bytes], bool],
    width: int,
    budget: TimeBudget,
) -> list[Node]:
    """The best positions to draw from, with the card drawn."""
    frontier = _Frontier(outlook.judge)
    for node in nodes:
        budget.check()
        frontier.add(node)
    drawn: list[Node] = []
    for expanded, (may_draw, node) in enumerate(frontier):
        budget.check()
        moves, table, waste, path = node
        if may_draw and alive(waste + card):
            drawn.append((moves, *_drained(table, waste + card), (0, None, path)))
        if len(drawn) >= width or expanded > 4 * width + 50:
            break
        # Steps among the columns can always wait, so a draw follows only a lift.
        for after in _onward(node) if waste else ():
            frontier.add(after, len(after[2]) < len(waste))
    return drawn


def _ending(nodes: list[Node], outlook: Outlook, pace: _Pace, budget: TimeBudget) -> Node | None:
    """With the stock out, a layer is a length of the waste."""
    layers: list[list[Node]] = [[] for _ in range(1 + max([0, *(len(n[2]) for n in nodes)]))]
    for node in nodes:
        layers[len(node[2])].append(node)
    done = len(nodes)
    while len(layers) > 1:
        suits.trim()
        width = max(20, pace.width(done, len(layers)))
        frontier = _Frontier(outlook.judge)
        for node in layers.pop():
            budget.check()
            frontier.add(node)
        for done, (_, node) in enumerate(frontier, 1):
            budget.check()
            for after in _onward(node):
                if len(after[2]) == len(layers):
                    frontier.add(after)
                else:
                    layers[len(after[2])].append(after)
            if done >= width:
                break
        outlook.forget()
    return min(layers[0], key=lambda node: node[0], default=None)


def _onward(node: Node) -> Iterator[Node]:
    moves, table, waste, path = node
    own, empties = waste[-1] >> 4, empties_of(table)
    takes = priced_takes(table[own], waste[-1] & 15, empties > 0)
    for price, step in takes:
        after = (*table[:own], step.after, *table[own + 1 :])
        yield moves + price, *_drained(after, waste[:-1]), (own, step, path)
    # Other suits can wait, unless columns are short.
    for index in range(4) if empties <= (2 if len(takes) == 1 else 0) else (own,):
        for price, step in priced_steps(table[index], empties):
            after = (*table[:index], step.after, *table[index + 1 :])
            yield moves + price, *_drained(after, waste), (index, step, path)


def _drained(table: Table, waste: bytes) -> Position:
    """Once the spare cards on top of the waste have gone up."""
    while waste and (part := table[index := waste[-1] >> 4]).is_spare(waste[-1] & 15):
        after = part.takes(waste[-1] & 15)[0].after
        table, waste = (*table[:index], after, *table[index + 1 :]), waste[:-1]
    return table, waste


def _play(game: Game, path: Path | None) -> None:
    steps = []
    while path:
        index, step, path = path
        steps.append((index, step))
    _drain(game)
    for index, step in reversed(steps):
        if step:
            play_step(game, index, step)
        else:
            game.advance([DRAW])
        _drain(game)


def _drain(game: Game) -> None:
    while True:
        play_spare(game)
        view = game.view()
        if _drained(table_of(view), view.waste)[1] == view.waste:
            return
        game.advance([BETWEEN[WASTE][FOUNDATION][0]])
