"""The solver: whether a game can be won by somebody who sees the stock, and how.

It tries a greedy path, and then the network's path, both without the wastes that are past their
deadline. After that, two methods take turns with growing shares of work: a depth-first search of
the strict game, restarted in random orders, and beams that the network ranks.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.solver.beam import beam_search
from busyaces.solver.model import suits
from busyaces.solver.model.board import SearchPosition, board_of, settled
from busyaces.solver.model.playback import play_path
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.proof.strict_game import StrictGame
from busyaces.solver.shortest.lower_bound import lower_bound, required_moves
from busyaces.solver.shortest.search import play_short_win
from busyaces.solver.time_budget import OutOfTime, TimeBudget
from busyaces.text import Word


class Solvability(Word):
    WINNABLE = "winnable"
    UNWINNABLE = "unwinnable"
    UNKNOWN = "unknown"


WINNABLE, UNWINNABLE, UNKNOWN = Solvability.WINNABLE, Solvability.UNWINNABLE, Solvability.UNKNOWN

_ATTEMPT_WORK = 5000  # The work allowed to the strict game's shortest attempts.
_ATTEMPTS_PER_BEAM = 4
_MAX_WIDTH = 2000


@dataclass(frozen=True, slots=True)
class SolveResult:
    verdict: Solvability
    moves: tuple[Move, ...] = ()  # The win, from the position that was asked about.
    lower_bound: int | None = None  # No win has fewer moves. Only `shortest` computes it.


def solve(game: Game, seconds: float, *, shortest: bool = False) -> SolveResult:
    """Decide a position within `seconds`. A game that was given up counts as still playing.

    With `shortest`, the time that is left goes to finding a win in fewer moves.
    """
    budget = TimeBudget(seconds)
    if game.status == Status.WON:
        return SolveResult(WINNABLE, (), 0 if shortest else None)
    if game.status == Status.LOST:
        return SolveResult(UNWINNABLE)
    game = game.copy()
    game.reopen()
    view = game.view()
    loose = LooseGame(bytes(game.stock[::-1]), budget)
    try:
        path = _decide((settled(board_of(view)), view.waste), loose, budget)
        if not path:
            return SolveResult(UNWINNABLE)
        played = game.copy()
        play_path(played, path)
        moves = _finish(played)[game.n :]
    except OutOfTime:
        return SolveResult(UNKNOWN)
    except Refusal as refusal:
        if refusal.code != ErrorCode.LIMIT:
            raise
        return SolveResult(UNKNOWN)  # This win is too long for the game, but another may not be.
    return _shorten(game, moves, loose, budget) if shortest else SolveResult(WINNABLE, moves)


def _decide(
    start: SearchPosition, loose: LooseGame, budget: TimeBudget
) -> list[SearchPosition] | None:
    """A winning path, or None if there is proved to be none.

    Two quick beams go first. Then the strict game and wider beams take turns, with growing work.
    """
    suits.trim_cache()
    if path := beam_search(start, loose, 0, budget) or beam_search(start, loose, 1, budget):
        return path
    strict = StrictGame(start, loose, budget)
    for attempt in count(1):
        if not strict.is_exhausted:
            # The lengths go 1, 2, 1, 4, 1, 2, 1, 8, so each length gets the same work in total.
            with budget.share(_ATTEMPT_WORK * (attempt & -attempt)):
                strict.attempt()
            if strict.path or strict.is_lost:
                return strict.path
        cycles, rest = divmod(attempt, _ATTEMPTS_PER_BEAM)
        if not rest and not cycles & cycles - 1:  # A beam runs at each power of two.
            with budget.share(4 * _ATTEMPT_WORK * attempt):
                path = beam_search(start, loose, min(_MAX_WIDTH, 2 * attempt), budget)
            if path:
                return path
        budget.check(0)
    raise AssertionError


def _finish(game: Game) -> tuple[Move, ...]:
    """Put the rest up once stock and waste are empty, and return all of the game's moves."""
    while move := game.view().safe_move():
        game.advance([move])
    assert game.status == Status.WON
    return tuple(game.history)


def _shorten(
    game: Game, moves: tuple[Move, ...], loose: LooseGame, budget: TimeBudget
) -> SolveResult:
    """Spend the time that is left on a win shorter than `moves`, and on the lower bound."""
    bound = required_moves(game.view())
    with suppress(OutOfTime, Refusal):  # The refusal is the limit on a game's moves.
        # A quick search goes first. It makes sure of a fair answer, and if it fails, the later
        # searches prune with the loose game.
        prune_losses = False
        for share in (0.03, 0.96, 0.9):
            if len(moves) == bound:
                break
            played = game.copy()
            if play_short_win(played, loose, prune_losses, share * budget.left() - 0.05, budget):
                moves = min(moves, _finish(played)[game.n :], key=len)
            else:
                prune_losses = True
            if share < 0.5:
                bound = lower_bound(game.view(), loose.stock, budget)
    return SolveResult(WINNABLE, moves, bound)
