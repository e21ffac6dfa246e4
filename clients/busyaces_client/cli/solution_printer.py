"""The output of `busyaces solve`."""

import json
import sys
from collections import Counter
from typing import Any

from busyaces.game.rules import Game
from busyaces.solver.solve import UNKNOWN, UNWINNABLE, WINNABLE, SolveResult
from busyaces.text import counted


class SolutionPrinter:
    """Prints each solution, and counts the verdicts for the summary."""

    def __init__(self, as_json: bool, shows_moves: bool) -> None:
        self._as_json, self._shows_moves = as_json, shows_moves
        self._verdicts: Counter[str] = Counter()
        self._total_moves = 0

    @property
    def all_winnable(self) -> bool:
        return self._verdicts[WINNABLE] == self._verdicts.total()

    def show(self, game: Game, solution: SolveResult, fields: dict[str, Any]) -> None:
        moves = [move.text for move in solution.moves]
        self._verdicts[solution.verdict] += 1
        self._total_moves += len(moves)
        if self._as_json:
            found = {"seed": game.seed, "variant": game.variant, "verdict": solution.verdict}
            bound = {"lower_bound": solution.lower_bound}
            print(json.dumps({**found, **fields, **bound, "moves": moves}), flush=True)
            return
        line = f"seed {game.seed}{f' after move {game.n}' if game.n else ''}: {solution.verdict}"
        if solution.verdict == WINNABLE:
            line += f" in {counted(len(moves), 'move')}"
        elif solution.verdict == UNKNOWN:
            line += ": try more --seconds"
        if solution.lower_bound:
            line += f" (no win has fewer than {solution.lower_bound})"
        lines = [line, fields.get("postmortem"), " ".join(moves) if self._shows_moves else None]
        print("\n".join(filter(None, lines)), flush=True)

    def show_summary(self) -> None:
        verdicts, wins = self._verdicts, self._verdicts[WINNABLE]
        mean = f" (in {self._total_moves / wins:.1f} moves on average)" if wins else ""
        if verdicts.total() > 1 or self._as_json:
            print(
                f"{counted(verdicts.total(), 'seed')}: {wins:,} winnable{mean}, "
                f"{verdicts[UNWINNABLE]:,} unwinnable, {verdicts[UNKNOWN]:,} unknown",
                file=sys.stderr if self._as_json else sys.stdout,
                flush=True,
            )
