"""Busy Aces: the rules, journals and the solver. Only the names listed here are promised."""

from typing import NamedTuple

from busyaces.game.errors import JournalError, Refusal, require_type
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.rules import Game
from busyaces.game.verify import Verdict, verify_journal

__all__ = [
    "Game",
    "Journal",
    "JournalError",
    "Refusal",
    "Verdict",
    "read_journals",
    "solve",
    "verify_journal",
    "write_journal",
]


class Solved(NamedTuple):
    verdict: str  # `winnable`, `unwinnable`, or `unknown` if the time ran out.
    moves: tuple[str, ...]  # A win from where the game stands, if there is one.


def solve(game: Game, seconds: float = 10) -> Solved:
    """Look for a win with the stock in view. The game is left as it is."""
    from busyaces.solver import solve as solver  # Imported late, since it is slow to load.

    require_type(game, Game, "solve needs a game such as busyaces.Game(1)")
    if not seconds > 0:
        raise ValueError(f"seconds must be above 0, not {seconds!r}")
    result = solver.solve(game, seconds)
    return Solved(result.verdict.value, tuple(move.text for move in result.moves))
