"""Trying a program's manners as a bot, and saying what to mend."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.text import quoted
from busyaces_client.bots.builtin import BuiltInBot
from busyaces_client.bots.interface import Forfeit, Prompt
from busyaces_client.bots.local import play_out, prompt_of
from busyaces_client.bots.program import ProgramBot, describe_exit
from busyaces_client.bots.referee import Caps

_GAME_CAPS = Caps(moves=2000, seconds=10)
_SILENCE_SECONDS = 0.2
_EXIT_SECONDS = 2
# The seeds on which `greedy` ends a game in each way that the rules decide.
_WON_SEED, _LOST_SEED = 2, 1


class Finding(NamedTuple):
    """These are the fields of `busyaces bot --check --json`."""

    check: str
    passed: bool
    advice: str | None = None
    last_lines: tuple[str, ...] = ()


def check_manners(
    name: str,
    command: Sequence[str],
    timeout: float,
    log: Callable[[bytes], object],
    max_memory: int | None = None,
) -> Iterator[Finding]:
    """Each check starts the program afresh. If it cannot answer at all, the rest are left out."""
    checks: dict[str, Callable[[ProgramBot], str | None]] = {
        "first answer": _first_answer,
        "classic": partial(_whole_game, "classic"),
        "soft": partial(_whole_game, "soft"),
        "other fields": _other_fields,
        "last line": _last_line,
        "end of input": _end_of_input,
    }
    for title, check in checks.items():
        bot = ProgramBot(name, command, timeout, log, max_memory)
        try:
            advice = check(bot)
        except Forfeit as forfeit:
            advice = forfeit.reason
        finally:
            bot.stop()
        yield Finding(title, not advice, advice, bot.last_lines() if advice else ())
        if advice and check is _first_answer:
            return


def _ask(bot: ProgramBot, prompt: Prompt) -> None:
    """Raises `Forfeit` unless the bot answers with a legal move or resigns."""
    if (move := bot.choose(prompt)) and move not in prompt.view().legal():
        raise Forfeit(f"illegal move {move.text}: answer with one of the moves after legal=")


@contextmanager
def _on_forfeit(advice: str) -> Iterator[None]:
    try:
        yield
    except Forfeit as forfeit:
        raise Forfeit(f"{advice} ({forfeit.reason})") from None


def _first_answer(bot: ProgramBot) -> str | None:
    try:
        _ask(bot, prompt_of(Game(1)))
    except Forfeit as forfeit:
        if forfeit.reason == f"crashed: {describe_exit(0)}":
            return (
                "it exited without an answer (exit status 0): read positions until the input "
                "ends. A Python Bot does so once its script ends with YourBot().run()"
            )
        if forfeit.status != Status.TIMEOUT:
            raise
        assert bot.process
        if bot.process.unread():
            return "it does not read its input: read each position as a line from stdin"
        if bot.process.is_in_mid_line:
            return "its answer has no line end: print a newline after each move"
        printed = bot.process.bytes_printed
        process = bot.process
        bot.stop(gently=True)
        if process.bytes_printed > printed:
            return (
                "it answered only once its input had ended: read a line at a time, and flush "
                "stdout after each move, as with print(move, flush=True) or fflush(stdout)"
            )
        return f"{forfeit.reason}: print the move on stdout and flush, or raise --move-timeout"
    return None


def _whole_game(variant: str, bot: ProgramBot) -> str | None:
    game = Game(1, variant)
    report = play_out(game, bot, _GAME_CAPS)
    if not report.reason or report.think_time >= _GAME_CAPS.seconds:
        return None  # A slow bot is not a rude one.
    if game.n >= _GAME_CAPS.moves:
        return f"it is still playing after {game.n:,} moves: resign rather than go in circles"
    hint = ". In soft, legal also has runs such as 3-7x4" if variant == "soft" else ""
    return f"at move {game.n + 1} of deal 1, {report.reason}{hint}"


def _other_fields(bot: ProgramBot) -> str | None:
    prompt = prompt_of(Game(1))

    def line(clock_left: float | None) -> str:
        # No bot is sent `attempt`, so it stands for a field of a later release.
        return prompt.line(59.5).replace(" n=", " tournament=cup attempt=1 deal=1 n=", 1)

    with _on_forfeit("find fields by name and ignore the rest, since tournaments add some"):
        _ask(bot, Prompt(prompt.n, prompt.status, prompt.view, line))
    return None


def _last_line(bot: ProgramBot) -> str | None:
    _ask(bot, prompt_of(Game(1)))
    process = bot.process
    assert process
    for game in _ended_games():
        bot.game_over(prompt_of(game))
        is_silent = bot.stays_silent(_SILENCE_SECONDS)
        after = f"the line with status={game.status}"
        if process.lines:
            said = quoted(process.lines[0].decode(errors="replace"))
            return f"it printed {said} after {after}: answer only when status=playing"
        if process.ended:
            return f"it exited at {after}: go on reading, since the next game follows"
        if not is_silent:
            return f"it did not read {after}: go on reading after a game ends"
        with _on_forfeit(f"a new game begins after {after}, so forget the old one"):
            _ask(bot, prompt_of(Game(1)))
    return None


def _ended_games() -> Iterator[Game]:
    for status in (Status.RESIGNED, Status.TIMEOUT):
        game = Game(1)
        game.end(status)
        yield game
    for seed in (_WON_SEED, _LOST_SEED):
        game = Game(seed)
        play_out(game, BuiltInBot("greedy"))
        yield game


def _end_of_input(bot: ProgramBot) -> str | None:
    game = Game(1)
    _ask(bot, prompt_of(game))
    game.end(Status.RESIGNED)
    bot.game_over(prompt_of(game))
    status = bot.finish(_EXIT_SECONDS)
    if status is None or status == -signal.SIGKILL:
        return f"it was still running {_EXIT_SECONDS} s after its input ended: exit then"
    if status:
        return f"it crashed when its input ended ({describe_exit(status)}): exit with status 0 then"
    return None
