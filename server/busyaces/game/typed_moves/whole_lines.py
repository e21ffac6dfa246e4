"""Tries a line's moves on a copy of the game, so that all of them can be played, or none."""

from collections.abc import Sequence
from itertools import dropwhile

from busyaces.game.cards import NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import DRAW, MAX_MOVES, MOVES, UNDO, Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.game.typed_moves.meaning import moves_for
from busyaces.game.typed_moves.reading import MAX_LINE_MOVES, TypedMove
from busyaces.text import counted, quoted


def plan_line(
    game: Game, line: Sequence[TypedMove], *, in_tournament: bool = False, send_up: bool = False
) -> list[Move]:
    """Moves that the game will take, or a `Refusal`. The game itself is not changed.

    With `send_up`, the safe cards go to the foundations after each typed move but an undo.
    """
    if in_tournament:
        _require_fair(game, line)
    trial = game.copy()
    asked = 0
    # Sending up must never use the room that a later draw needs: the refusal would tell of a card.
    room = MAX_MOVES - sum(typed.times for typed in line)
    for typed in line:
        done = 0
        try:
            while done < typed.times:
                moves = _moves_once(trial, typed)
                if (asked := asked + len(moves)) > MAX_LINE_MOVES:
                    raise Refusal(ErrorCode.LIMIT, f"a line makes {MAX_LINE_MOVES:,} moves at most")
                trial.advance(moves)
                if send_up and typed.plain is not UNDO:
                    _send_up(trial, room)
                done += 1
        except Refusal as refusal:
            is_whole_line = len(line) == 1 and typed.times == 1
            cause = refusal.message if is_whole_line else _in_a_line(game, trial, typed, refusal)
            if done and refusal.code == ErrorCode.ILLEGAL_MOVE:
                cause = f"nothing was played, as only {done} of {quoted(typed.text)} would work"
            raise Refusal(refusal.code, cause) from None
    return trial.history[game.n :]


def plan_sending_up(game: Game) -> list[Move]:
    """The moves that send the safe cards to the foundations. The game itself is not changed."""
    trial = game.copy()
    _send_up(trial, max(MAX_MOVES, game.n + 1))  # At the limit, the rules must refuse one.
    return trial.history[game.n :]


def _moves_once(game: Game, typed: TypedMove) -> list[Move]:
    if typed.plain:
        return [typed.plain]
    game.require_playing()
    return [MOVES[move] for move in moves_for(game.view(), typed)]


def _send_up(game: Game, most_moves: int) -> None:
    while game.status is PLAYING and game.n < most_moves and (move := game.view().safe_move()):
        game.advance((move,))


def _require_fair(game: Game, line: Sequence[TypedMove]) -> None:
    """A refused line costs nothing, so whether it is refused must not depend on a hidden card."""
    if any(typed.plain is UNDO for typed in line):
        raise Refusal(ErrorCode.DENIED, "there is no undo in a tournament")
    from_first_draw = list(dropwhile(lambda typed: typed.plain is not DRAW, line))
    if any(typed.plain is not DRAW for typed in from_first_draw):
        raise Refusal(
            ErrorCode.DENIED,
            "in a tournament only draws may follow a draw on one line, so nothing was played",
        )
    if sum(typed.times for typed in from_first_draw) > len(game.stock) > 0:
        game.require_playing()
        raise Refusal(
            ErrorCode.ILLEGAL_MOVE,
            f"the stock has only {counted(len(game.stock), 'card')}, so nothing was played",
        )


def _in_a_line(game: Game, trial: Game, typed: TypedMove, refusal: Refusal) -> str:
    drawn = game.stock[len(trial.stock) :]
    # The draws are not made after all, so their cards stay unseen.
    if any(NAMES[card] in refusal.message for card in drawn):
        return f"nothing was played, as {quoted(typed.text)} would not work after the draw"
    return f"nothing was played, because of {quoted(typed.text)}: {refusal}"
