"""Whether a game can be won by somebody who sees the stock."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.solver import suits
from busyaces.solver.beam import beam
from busyaces.solver.floor import floor, unavoidable
from busyaces.solver.loose import LooseGame
from busyaces.solver.moving import play_line
from busyaces.solver.shortest import play_short
from busyaces.solver.strict import StrictGame
from busyaces.solver.tables import Position, settled, table_of
from busyaces.solver.time_budget import OutOfTime, TimeBudget
from busyaces.text import Word


class Verdict(Word):
    WINNABLE = "winnable"
    UNWINNABLE = "unwinnable"
    UNKNOWN = "unknown"


WINNABLE, UNWINNABLE, UNKNOWN = Verdict.WINNABLE, Verdict.UNWINNABLE, Verdict.UNKNOWN

_ATTEMPT = 5000  # The work in the strict game's shortest attempts.
_ATTEMPTS_A_BEAM = 4
_MAX_WIDTH = 2000


@dataclass(frozen=True, slots=True)
class Solution:
    verdict: Verdict
    moves: tuple[Move, ...] = ()  # From the position that was asked about.
    lower_bound: int | None = None  # With `shortest`: no win from there has fewer moves.


def solve(game: Game, seconds: float, *, shortest: bool = False) -> Solution:
    """Decide a position within `seconds`. A game that was given up counts as still playing.

    With `shortest`, the time that is left goes to finding a win in fewer moves.
    """
    budget = TimeBudget(seconds)
    if game.status == "won":
        return Solution(WINNABLE, (), 0 if shortest else None)
    if game.status == "lost":
        return Solution(UNWINNABLE)
    game = game.copy()
    game.reopen()
    view = game.view()
    loose = LooseGame(bytes(game.stock[::-1]), budget)
    try:
        line = _decide((settled(table_of(view)), view.waste), loose, budget)
        if not line:
            return Solution(UNWINNABLE)
        played = game.copy()
        play_line(played, line)
        moves = _finished(played)[game.n :]
    except OutOfTime:
        return Solution(UNKNOWN)
    except Refusal as refusal:
        if refusal.code != ErrorCode.LIMIT:
            raise
        return Solution(UNKNOWN)  # This win is too long for the game, but another may not be.
    return _shortened(game, moves, loose, budget) if shortest else Solution(WINNABLE, moves)


def _decide(start: Position, loose: LooseGame, budget: TimeBudget) -> list[Position] | None:
    """A winning line, or None on a proof that there is none. The methods take turns."""
    suits.trim()
    if line := beam(start, loose, 0, budget) or beam(start, loose, 1, budget):
        return line
    strict = StrictGame(start, loose, budget)
    for attempt in count(1):
        if not strict.is_spent:
            # Most attempts are short, and each longer length gets as much work in all.
            with budget.share(_ATTEMPT * (attempt & -attempt)):
                strict.attempt()
            if strict.line or strict.is_lost:
                return strict.line
        rounds, rest = divmod(attempt, _ATTEMPTS_A_BEAM)
        if not rest and not rounds & rounds - 1:
            with budget.share(4 * _ATTEMPT * attempt):
                line = beam(start, loose, min(_MAX_WIDTH, 2 * attempt), budget)
            if line:
                return line
        budget.check(0)
    raise AssertionError


def _finished(game: Game) -> tuple[Move, ...]:
    """With stock and waste empty, put the rest up. The rules have then accepted every move."""
    while move := game.view().safe_move():
        game.advance([move])
    assert game.status == "won"
    return tuple(game.history)


def _shortened(
    game: Game, moves: tuple[Move, ...], loose: LooseGame, budget: TimeBudget
) -> Solution:
    least = unavoidable(game.view())
    with suppress(OutOfTime, Refusal):  # The refusal is the limit on a game's moves.
        # A narrow search first: it makes sure of a fair answer, and shows if the deal is tight.
        wary = False
        for share in (0.03, 0.96, 0.9):
            if len(moves) == least:
                break
            played = game.copy()
            if play_short(played, loose, wary, share * budget.left() - 0.05, budget):
                moves = min(moves, _finished(played)[game.n :], key=len)
            else:
                wary = True
            if share < 0.5:
                least = floor(game.view(), loose.stock, budget)
    return Solution(WINNABLE, moves, least)
