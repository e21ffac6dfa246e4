"""Putting stored games to a bot again, to see whether it could have played them.

A bot that uses no chance must repeat every move. One that uses chance differs from its stored
games and from itself alike. So it is asked twice, and where one of the three answers is the odd one
out, an unchanged bot makes that the stored one a third of the time.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from busyaces.game.errors import Refusal
from busyaces.game.journal import Journal
from busyaces.game.moves import DRAW, MOVES
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.interface import Forfeit, RunningBot
from busyaces_client.bots.local import prompt_of
from busyaces_client.bots.referee import Caps

_FALSE_ALARM = 1e-4
# A bot may draw lots once as it starts, so that two of its processes agree by luck.
_ALARMS_NEEDED = 3
# A bot that seldom uses chance gets this many games, or passes, in which to show that it does.
_MOST_GAMES, _LEAST_PASSES = 40, 6
_RESIGN, _FORFEIT = "resign", "forfeit"

_Answers = list[list[str]]  # For each game, the answer in each position.


class ReplayTask(NamedTuple):
    bot: BotSpec
    journals: Sequence[Journal]


class _Tally(NamedTuple):
    stored_is_odd: int
    replay_is_odd: int
    uses_chance: bool

    @property
    def is_alarming(self) -> bool:
        n = self.stored_is_odd + self.replay_is_odd
        ways = sum(comb(n, k) << (n - k) for k in range(self.stored_is_odd, n + 1))
        return bool(ways / 3**n < _FALSE_ALARM)


def plays_the_same(move_timeout: float, caps: Caps, task: ReplayTask) -> bool:
    stored = [_stored_answers(journal, caps) for journal in task.journals]

    def ask(number: int) -> _Answers:
        bot = task.bot.make_bot(move_timeout, lambda stderr: None)
        answers = []
        try:
            if number % 2:  # This moves on dice that start from a constant, or from the clock.
                _put_game(bot, caps, task.journals[-1], stored[-1])
            for journal, expected in zip(task.journals, stored, strict=True):
                given, has_timed_out = _put_game(bot, caps, journal, expected)
                answers.append(given)
                if has_timed_out:
                    break
            bot.stop(gently=True)  # It may write its own files as it exits.
        finally:
            bot.stop()
        return answers

    previous, alarms = ask(0), 0
    if previous == stored[: len(previous)]:
        return True
    for number in range(1, max(_LEAST_PASSES, _MOST_GAMES // len(stored))):
        answers = ask(number)
        tally = _tally(stored, previous, answers)
        if tally.uses_chance and not tally.is_alarming:
            return True
        alarms += tally.is_alarming
        if alarms == _ALARMS_NEEDED:
            break
        previous = answers
    return False


def _stored_answers(journal: Journal, caps: Caps) -> list[str]:
    """Running out of time in mid-game may be the machine's doing, and so is no answer."""
    moves, status = journal.moves, journal.headers["status"]
    if status == Status.TIMEOUT and not moves:
        return [_FORFEIT]
    if status != Status.RESIGNED or len(moves) >= caps.moves:
        return moves
    return [*moves, _FORFEIT if "reason" in journal.headers else _RESIGN]


def _put_game(
    bot: RunningBot, caps: Caps, journal: Journal, expected: list[str]
) -> tuple[list[str], bool]:
    """The bot's answers while the game follows the journal, and whether it ran out of time."""
    game = Game(journal.headers["seed"], journal.headers["variant"])
    answers: list[str] = []
    bot.begin_game(caps.seconds)
    try:
        for stored in expected:
            answers.append(_answer(bot, game, stored))
            if stored in MOVES:
                game.advance((MOVES[stored],))
    except Forfeit as forfeit:
        bot.stop()
        # A bot may rightly lose its way in a game that has not followed its own moves.
        if answers == expected[: len(answers)]:
            answers.append(_FORFEIT)
        return answers, forfeit.status is Status.TIMEOUT
    if game.status is PLAYING:
        game.end(Status.RESIGNED)
    bot.game_over(prompt_of(game))
    return answers, False


def _answer(bot: RunningBot, game: Game, stored: str) -> str:
    if (move := bot.choose(prompt_of(game))) is None:
        return _RESIGN
    if move.text != stored:
        try:
            game.copy().advance((move,))
        except Refusal as refusal:
            raise Forfeit(str(refusal)) from None
    return move.text


def _tally(stored: _Answers, first: _Answers, second: _Answers) -> _Tally:
    """Only the first difference between two draws counts, since a plan makes the rest follow."""
    stored_is_odd = replay_is_odd = 0
    uses_chance = False
    for game in zip(stored, first, second, strict=False):
        is_in_step = True
        for was, one, other in zip(*game, strict=False):
            uses_chance |= one != other
            if is_in_step and not was == one == other:
                is_in_step = False
                stored_is_odd += one == other
                replay_is_odd += was in (one, other)
            is_in_step |= was == DRAW.text
    return _Tally(stored_is_odd, replay_is_odd, uses_chance)
