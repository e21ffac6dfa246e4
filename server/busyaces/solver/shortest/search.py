"""A search for a win in few moves: a beam that is as wide as the time allows.

A position is ranked by its moves to columns so far, plus those that a network predicts are left.
The beam has one layer for each draw, and then one for each length of the waste.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count

from busyaces.game.moves import BETWEEN, DRAW, FOUNDATION, WASTE
from busyaces.game.rules import Game
from busyaces.solver.expert.evaluation import Evaluator
from busyaces.solver.model import suits
from busyaces.solver.model.board import Board, SearchPosition, board_of, empty_columns
from busyaces.solver.model.playback import play_spare, play_step
from busyaces.solver.model.suits import Step
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.shortest.move_costs import column_steps_with_costs, waste_steps_with_costs
from busyaces.solver.shortest.stock_features import MOVE_VALUE, StockFeatures
from busyaces.solver.time_budget import TimeBudget

# A suit's index, the latest step (None for a draw), and the steps before it.
StepChain = tuple[int, Step | None, "StepChain | None"]
# The moves to columns so far, the board and the waste, and the steps that led there.
Candidate = tuple[int, Board, bytes, StepChain | None]

MAX_WIDTH = 8000
_ENDGAME_LAYERS = 8  # The endgame is given as much time as this many draws.


class _WidthControl:
    """Chooses the width of each layer of the beam from the time that the last layers took."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._began = time.monotonic()
        self._spent, self._done = 0.002, 10.0

    def width(self, done: int, layers: int) -> int:
        """The next width, after a layer of `done` positions and with `layers` layers to go."""
        now = time.monotonic()
        self._spent = 0.6 * self._spent + now - self._began
        self._done = 0.6 * self._done + done
        self._began = now
        return max(2, min(MAX_WIDTH, int((self._end - now) / layers * self._done / self._spent)))


class _Frontier:
    """A priority queue of candidates with the same cards drawn, the most promising first."""

    def __init__(self, for_waste: Callable[[bytes], Callable[[Board], int]]) -> None:
        self._for_waste = for_waste
        self._heap: list[tuple[int, int, bool, Candidate]] = []
        self._fewest: dict[SearchPosition, int] = {}
        self._order = count()

    def add(self, candidate: Candidate, may_draw: bool = True) -> None:
        moves, board, waste, _ = candidate
        if moves < self._fewest.get((board, waste), moves + 1):
            self._fewest[board, waste] = moves
            total = moves * MOVE_VALUE + self._for_waste(waste)(board)
            heappush(self._heap, (total, next(self._order), may_draw, candidate))

    def __iter__(self) -> Iterator[tuple[bool, Candidate]]:
        while self._heap:
            _, _, may_draw, candidate = heappop(self._heap)
            if candidate[0] == self._fewest[candidate[1], candidate[2]]:
                yield may_draw, candidate


def play_short_win(
    game: Game, loose: LooseGame, prune_losses: bool, seconds: float, budget: TimeBudget
) -> bool:
    """Play a game until stock and waste are empty, if about `seconds` of search find a way.

    With `prune_losses` it keeps only positions that win the loose game, which is slower.
    """
    view, stock, control = game.view(), loose.stock, _WidthControl(seconds)
    may_win = loose.can_win if prune_losses else loose.meets_deadline

    def evaluator(drawn: int) -> Evaluator:
        seen = loose.deadlines.seen[drawn]
        features = StockFeatures(seen, stock[drawn:])
        return Evaluator(seen, len(stock) - drawn, game.variant == "soft", features)

    start = _without_spares(tuple(suit.with_spares_up() for suit in board_of(view)), view.waste)
    candidates: list[Candidate] = [(0, *start, None)]
    for drawn in range(len(stock)):
        suits.trim_cache()
        width = control.width(len(candidates), len(stock) - drawn + _ENDGAME_LAYERS)
        card = stock[drawn : drawn + 1]
        candidates = _search_turn(
            candidates, evaluator(drawn), card, partial(may_win, drawn + 1), width, budget
        )
    best = _search_endgame(candidates, evaluator(len(stock)), control, budget)
    if best:
        _play(game, best[3])
    return bool(best)


def _search_turn(
    candidates: list[Candidate],
    evaluator: Evaluator,
    card: bytes,
    may_win: Callable[[bytes], bool],
    width: int,
    budget: TimeBudget,
) -> list[Candidate]:
    """The next layer: the best positions to draw from, each after `card` has been drawn."""
    frontier = _Frontier(evaluator.for_waste)
    for candidate in candidates:
        budget.check()
        frontier.add(candidate)
    drawn: list[Candidate] = []
    for expanded, (may_draw, candidate) in enumerate(frontier):
        budget.check()
        moves, board, waste, chain = candidate
        if may_draw and may_win(waste + card):
            drawn.append((moves, *_without_spares(board, waste + card), (0, None, chain)))
        if len(drawn) >= width or expanded > 4 * width + 50:
            break
        # Column steps can always wait until after a draw, so only a lift may come just before one.
        for after in _successors(candidate) if waste else ():
            frontier.add(after, len(after[2]) < len(waste))
    return drawn


def _search_endgame(
    candidates: list[Candidate], evaluator: Evaluator, control: _WidthControl, budget: TimeBudget
) -> Candidate | None:
    """The candidate that empties the waste in the fewest moves, once the stock is empty."""
    layers: list[list[Candidate]] = [
        [] for _ in range(1 + max([0, *(len(n[2]) for n in candidates)]))
    ]
    for candidate in candidates:
        layers[len(candidate[2])].append(candidate)
    done = len(candidates)
    while len(layers) > 1:
        suits.trim_cache()
        width = max(20, control.width(done, len(layers)))
        frontier = _Frontier(evaluator.for_waste)
        for candidate in layers.pop():
            budget.check()
            frontier.add(candidate)
        for done, (_, candidate) in enumerate(frontier, 1):
            budget.check()
            for after in _successors(candidate):
                if len(after[2]) == len(layers):
                    frontier.add(after)
                else:
                    layers[len(after[2])].append(after)
            if done >= width:
                break
        evaluator.clear_cache()
    return min(layers[0], key=lambda candidate: candidate[0], default=None)


def _successors(candidate: Candidate) -> Iterator[Candidate]:
    moves, board, waste, chain = candidate
    own, empties = waste[-1] >> 4, empty_columns(board)
    waste_steps = waste_steps_with_costs(board[own], waste[-1] & 15, empties > 0)
    for cost, step in waste_steps:
        after = (*board[:own], step.after, *board[own + 1 :])
        yield moves + cost, *_without_spares(after, waste[:-1]), (own, step, chain)
    # Steps in other suits can wait, unless there are few empty columns.
    for index in range(4) if empties <= (2 if len(waste_steps) == 1 else 0) else (own,):
        for cost, step in column_steps_with_costs(board[index], empties):
            after = (*board[:index], step.after, *board[index + 1 :])
            yield moves + cost, *_without_spares(after, waste), (index, step, chain)


def _without_spares(board: Board, waste: bytes) -> SearchPosition:
    """The position after the spare cards on top of the waste have gone up."""
    while waste and (suit := board[index := waste[-1] >> 4]).is_spare(waste[-1] & 15):
        after = suit.waste_steps(waste[-1] & 15)[0].after
        board, waste = (*board[:index], after, *board[index + 1 :]), waste[:-1]
    return board, waste


def _play(game: Game, chain: StepChain | None) -> None:
    steps = []
    while chain:
        index, step, chain = chain
        steps.append((index, step))
    _play_all_spares(game)
    for index, step in reversed(steps):
        if step:
            play_step(game, index, step)
        else:
            game.advance([DRAW])
        _play_all_spares(game)


def _play_all_spares(game: Game) -> None:
    while True:
        play_spare(game)
        view = game.view()
        if _without_spares(board_of(view), view.waste)[1] == view.waste:
            return
        game.advance([BETWEEN[WASTE][FOUNDATION][0]])
