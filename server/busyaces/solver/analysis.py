"""Judging each decision of a game by what the player could see.

A move costs what it takes off the expert's chance to win. A draw is judged before its card is seen,
so what the card then does to the chance is luck, and nobody's mistake.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from busyaces.game.cards import rank_of, suit_of
from busyaces.game.moves import DRAW, FOUNDATION, UNDO, WASTE, Move, is_irreversible, standing_moves
from busyaces.game.rules import Game
from busyaces.game.status import DECLARED_ENDS, PLAYING, Status
from busyaces.game.view import View
from busyaces.solver.expert.advisor import (
    advise,
    chance_if_drawing,
    chance_to_win,
    position_of,
)
from busyaces.solver.model.board import SearchPosition, board_of
from busyaces.text import counted

# Chances are given to four places, so a smaller cost could not be shown.
_PLACES = 4
# A lost game in which less than this was given away counts as bad luck.
BAD_LUCK_LOSS = 0.1
# Smaller mistakes count toward the loss, but are within the error of the estimates, so people
# are not shown them one by one.
NOTABLE_COST = 0.01


class MistakeKind(StrEnum):
    DREW_TOO_SOON = "drew_too_soon"
    SPENT_A_COLUMN = "spent_a_column"
    UP_TOO_EARLY = "up_too_early"
    BUILT_BADLY = "built_badly"
    GAVE_UP = "gave_up"

    @property
    def words(self) -> str:
        return {
            "up_too_early": "sent a card up too early",
            "built_badly": "built where it blocks",
        }.get(self, self.replace("_", " "))


@dataclass(frozen=True, slots=True)
class Mistake:
    n: int  # The move's number in the journal. Giving up comes after the last move.
    move: str
    better: tuple[str, ...]  # The expert's moves instead, as far as the first that matters.
    before: float
    after: float
    kind: MistakeKind

    @property
    def cost(self) -> float:
        return self.before - self.after

    def __str__(self) -> str:
        what = "The game was given up"
        if self.kind is not MistakeKind.GAVE_UP:
            what = f"Move {self.n}, {self.move}, {self.kind.words}"
        line = self.better if len(self.better) <= 3 else (self.better[0], "...", self.better[-1])
        return f"{what}: {self.before:.1%} to {self.after:.1%}. Better: {' '.join(line)}."


@dataclass(frozen=True, slots=True)
class Analysis:
    status: Status
    chances: tuple[float, ...]  # The chance to win at the deal, and then after each move.
    mistakes: tuple[Mistake, ...]  # Worst first.

    @property
    def loss(self) -> float:
        """The sum of the chances to win that were given away."""
        return round(sum(mistake.cost for mistake in self.mistakes), _PLACES)

    @property
    def notable(self) -> list[Mistake]:
        return [mistake for mistake in self.mistakes if mistake.cost >= NOTABLE_COST]

    @property
    def is_lost(self) -> bool:
        return self.status not in (Status.WON, Status.PLAYING)

    @property
    def bad_luck(self) -> bool:
        return self.is_lost and self.loss < BAD_LUCK_LOSS

    def shown_at(self, mistake: Mistake) -> int:
        """The move beside which a replay shows the mistake."""
        return min(mistake.n, len(self.chances) - 1)

    def __str__(self) -> str:
        luck = "That was bad luck. " if self.bad_luck else ""
        if not (notable := self.notable):
            return f"{luck}No move cost as much as a point of the chance to win."
        mistakes = counted(len(notable), "mistake")
        return f"{luck}{100 * self.loss:.0f} points of chance were given away, with {mistakes}."


class _Decision(NamedTuple):
    n: int
    view: View  # The position before the move.
    move: Move


def analyse(game: Game) -> Analysis:
    """Judge the moves of a game with a seed. One that was taken back is not held against it."""
    replayed = Game(game.seed, game.variant)
    chances: list[float] = []
    mistakes: list[Mistake] = []
    turn: list[_Decision] = []

    def end_turn(last_chance: float) -> None:
        judged = list(_judge_turn(turn, last_chance))
        for decision, before, mistake in reversed(judged):
            # The moves since the last decision left the chance as it was.
            chances.extend([before] * (decision.n - len(chances)))
            if mistake:
                mistakes.append(mistake)
        turn.clear()

    for n, move in enumerate(game.history, 1):
        view = replayed.view()
        if move is UNDO or _is_decision(view, move):
            turn.append(_Decision(n, view, move))
        if move is DRAW or move is UNDO:
            end_turn(chance_if_drawing(view) if move is DRAW else chance_to_win(view))
        replayed.advance((move,))
    view = replayed.view()
    left = round(chance_to_win(view), _PLACES)
    end_turn(left)
    chances.extend([left] * (game.n + 1 - len(chances)))
    standing = {n for n, _ in standing_moves(game.history)}
    mistakes = [mistake for mistake in mistakes if mistake.n in standing]
    if game.status in DECLARED_ENDS and left:
        better = (advise(view).move.text,)
        mistakes.append(Mistake(game.n + 1, game.status, better, left, 0.0, MistakeKind.GAVE_UP))
    mistakes.sort(key=lambda mistake: -mistake.cost)
    return Analysis(game.status, tuple(chances), tuple(mistakes))


def _judge_turn(
    turn: list[_Decision], last_chance: float
) -> Iterator[tuple[_Decision, float, Mistake | None]]:
    """Each decision with the chance before it, last first.

    No card is turned within a turn, so a chance that the player went on to reach was there all
    along, even if the expert's search missed it.
    """
    after = round(last_chance, _PLACES)
    for decision in reversed(turn):
        before = max(after, round(chance_to_win(decision.view), _PLACES))
        yield decision, before, _mistake(decision, before, after) if before > after else None
        after = before


def _mistake(decision: _Decision, before: float, after: float) -> Mistake | None:
    """None if the expert decides the same, for then only two of its own estimates differ."""
    n, view, move = decision
    line = _experts_line(view)
    reached = _outcome(view, line)
    if reached == _outcome(view, [move]):
        return None
    if line[-1] in view.legal() and _outcome(view, line[-1:]) == reached:
        line = line[-1:]
    better = tuple(step.text for step in line)
    return Mistake(n, move.text, better, before, after, _kind(view, move))


def _is_decision(view: View, move: Move) -> bool:
    """Whether the move could be regretted. Putting up a card that nothing needs cannot."""
    if move is DRAW or not is_irreversible(move):
        return move is DRAW
    card = view.waste[-1] if move.source == WASTE else view.tops[move.source]
    return move.target != FOUNDATION or not board_of(view)[suit_of(card)].is_spare(rank_of(card))


def _experts_line(view: View) -> list[Move]:
    """The expert's moves from here, as far as its first decision or the end of the game."""
    game, line = _game_in(view), []
    while game.status is PLAYING:
        view = game.view()
        line.append(move := advise(view).move)
        if _is_decision(view, move):
            break
        game.advance((move,))
    return line


def _outcome(view: View, line: list[Move]) -> tuple[SearchPosition, bool]:
    """Where the moves lead before any card is turned, and whether they then draw."""
    game = _game_in(view)
    game.advance([move for move in line if move is not DRAW])
    return position_of(game.view()), line[-1] is DRAW


def _game_in(view: View) -> Game:
    return Game.in_position(view, bytearray(view.stock), 0, PLAYING, None)


def _kind(view: View, move: Move) -> MistakeKind:
    if move is DRAW:
        return MistakeKind.DREW_TOO_SOON
    if move.target == FOUNDATION:
        return MistakeKind.UP_TOO_EARLY
    return MistakeKind.BUILT_BADLY if view.tops[move.target] else MistakeKind.SPENT_A_COLUMN
