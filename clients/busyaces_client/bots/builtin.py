"""The built-in bots. Their moves depend only on the position, so runs can be repeated."""

import math
import time
from collections.abc import Callable
from hashlib import blake2b
from importlib import import_module

from busyaces.game.moves import DRAW, FOUNDATION, WASTE, Move
from busyaces.game.view import View
from busyaces_client.bots.interface import Prompt, out_of_time
from busyaces_client.sdk.bot import Bot
from busyaces_client.sdk.position import Position, view_of


def _random(view: View, n: int) -> Move:
    legal = view.legal()
    # The hash includes the move number, so a position that recurs can get another move.
    random_bytes = blake2b(b"%d %b %b" % (n, view.tops, view.waste), digest_size=8)
    return legal[int.from_bytes(random_bytes.digest()) % len(legal)]


def _greedy(view: View, n: int) -> Move | None:
    """In order of choice: score, build from the waste, empty a column, fill a space, draw."""
    legal = view.legal()
    if legal[0].target == FOUNDATION:
        return legal[0]
    builds = [move for move in legal if move is not DRAW and view.tops[move.target]]
    if builds and builds[0].source == WASTE:
        return builds[0]
    if clearing := [move for move in builds if _can_empty(view, move)]:
        # Always shortening the shortest such column means that the bot cannot go in circles.
        return min(clearing, key=lambda m: view.bottoms[m.source] - view.tops[m.source] - m.count)
    return legal[0] if legal[0] is DRAW or legal[0].source == WASTE else None


def _can_empty(view: View, move: Move) -> bool:
    """Whether each card that the move leaves in its column has another column to go to."""
    rest = range(view.tops[move.source] + move.count, view.bottoms[move.source] + 1)
    return all(card + 1 in view.tops for card in rest)


def _expert(view: View, n: int) -> Move | None:
    from busyaces.solver.expert.advisor import advise  # Imported late, since it is slow to load.

    return advise(view).move


# Each takes the position and the number of moves made, and gives a move, or None to resign.
STRATEGIES: dict[str, Callable[[View, int], Move | None]] = {
    "random": _random,
    "greedy": _greedy,
    "expert": _expert,
}


def built_in(name: str) -> Bot:
    """The built-in bot `random`, `greedy` or `expert`."""
    if name not in STRATEGIES:
        raise ValueError(f"the built-in bots are {', '.join(STRATEGIES)}, and not {name!r:.60}")
    return _StrategyBot(name)


class _StrategyBot(Bot):
    def __init__(self, name: str) -> None:
        self._strategy = STRATEGIES[name]

    def choose(self, position: Position) -> str:
        move = self._strategy(view_of(position), position.n)
        return move.text if move else "resign"


class BuiltInBot:
    """One of `STRATEGIES` as a `RunningBot`."""

    def __init__(self, name: str) -> None:
        self._strategy = STRATEGIES[name]
        if name == "expert":
            import_module("busyaces.solver.expert.advisor")  # Loading is not think time.
        self._seconds, self._used = math.inf, 0.0

    def begin_game(self, seconds: float) -> None:
        self._seconds, self._used = seconds, 0.0

    def choose(self, prompt: Prompt) -> Move | None:
        start = time.thread_time()
        move = self._strategy(prompt.view(), prompt.n)
        self._used += time.thread_time() - start
        if self._used > self._seconds:
            raise out_of_time(self._seconds)
        return move

    def think_time(self) -> float:
        return self._used

    def last_lines(self) -> tuple[str, ...]:
        return ()

    def game_over(self, prompt: Prompt) -> None:
        pass

    def interrupt(self) -> None:
        pass

    def stop(self, gently: bool = False) -> None:
        pass
