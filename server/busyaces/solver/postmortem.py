"""Could a game still have been won, and at which move was it lost?

The move is found by bisection, and named only if there is a win just before it and a proof just
after it. Otherwise the answer gives the two moves between which the game was lost.
"""

from dataclasses import dataclass

from busyaces.game.moves import Move, is_irreversible, standing_moves
from busyaces.game.rules import Game
from busyaces.solver.solve import UNKNOWN, UNWINNABLE, WINNABLE, SolveResult, solve
from busyaces.solver.time_budget import TimeBudget
from busyaces.text import counted


@dataclass(frozen=True, slots=True)
class Postmortem:
    """What was proved. Moves are numbered as in the journal, and 0 stands for the deal."""

    end: SolveResult  # The solution of the game's last position.
    open_until: int | None = None  # The last move after which a win is known.
    lost_by: int | None = None  # The first move after which there is proved to be none.
    mistake: Move | None = None  # That move, if it is proved to be the one that lost the game.
    instead: Move | None = None  # The first move of a win from just before it.

    def __str__(self) -> str:
        if self.end.verdict == WINNABLE:
            if not self.end.moves:
                return "The game was won."
            moves, first = counted(len(self.end.moves), "move"), self.end.moves[0]
            return f"The game could still be won from here, in {moves} starting with {first}."
        if self.lost_by == 0:
            return "Nobody could have won this deal."
        if self.mistake:
            return (
                f"The game could be won until move {self.lost_by} ({self.mistake}), which lost it. "
                f"With the stock in view, {self.instead} instead leads to a win."
            )
        if self.open_until is None:
            known = "The time was too short to tell whether this deal can be won."
        elif self.open_until:
            known = f"The game could still be won after move {self.open_until}."
        else:
            known = "This deal can be won."
        if self.lost_by is not None:
            return f"{known} No win was left after move {self.lost_by}."
        if self.open_until is None:
            return known
        return f"{known} The time was too short to tell whether it still can."


def postmortem(game: Game, seconds: float) -> Postmortem:
    """Find the losing move within `seconds`, by bisecting the moves that were not taken back.

    Bisection works because every position before a winnable one is winnable too.
    """
    budget = TimeBudget(seconds)
    end = solve(game, seconds / 3)
    if end.verdict == WINNABLE:
        return Postmortem(end, game.n)
    kept = standing_moves(game.history)
    # Stretch k is the positions between the kth irreversible move and the next.
    irreversible = [i for i, (_, move) in enumerate(kept) if is_irreversible(move)]
    ends = [*irreversible, len(kept)]
    won, lost = -1, len(irreversible) + (end.verdict == UNKNOWN)
    win: tuple[Move, ...] = ()
    tried = {len(irreversible)}
    while (untried := [k for k in range(won + 1, lost) if k not in tried]) and budget.left():
        stretch = untried[len(untried) // 2]
        position = Game(game.seed, game.variant)
        position.advance([move for _, move in kept[: ends[stretch]]])
        solution = solve(position, budget.left() / min(3, len(untried)))
        tried.add(stretch)
        if solution.verdict == WINNABLE:
            won, win = stretch, solution.moves
        elif solution.verdict == UNWINNABLE:
            lost = stretch
    numbers = [0, *(n for n, _ in kept)]
    open_until = numbers[ends[won]] if won >= 0 else None
    if lost > len(irreversible):
        return Postmortem(end, open_until)
    lost_by, mistake = kept[irreversible[lost - 1]] if lost else (0, None)
    if lost == won + 1 and mistake:
        return Postmortem(SolveResult(UNWINNABLE), open_until, lost_by, mistake, win[0])
    return Postmortem(SolveResult(UNWINNABLE), open_until, lost_by)
