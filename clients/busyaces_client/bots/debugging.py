"""Feeding a journal's positions to a bot again, in the foreground and with no time limit."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from busyaces.game.journal import Journal
from busyaces.game.moves import Move, parse_move
from busyaces.game.status import DECLARED_ENDS, PLAYING, Status
from busyaces.game.verify import opening
from busyaces.protocol.encode import text_value
from busyaces.protocol.lines import MAX_LINE
from busyaces.text import is_number
from busyaces_client.bots.local import prompt_of
from busyaces_client.bots.process import bot_environment, is_blank_or_comment
from busyaces_client.sdk.bot_streams import POSITIONS_VARIABLE, READY

_DEBUGGER = re.compile(rf"\b{POSITIONS_VARIABLE}\b|(?<!\S)-m\s*(i?pdb|pudb)\b")
_MAX_OUTPUT = 16 << 20


class Question(NamedTuple):
    """A position that wants an answer."""

    number: int  # That of the move to be made.
    legal: list[Move]
    played: Move | None  # None where the journal ends.


def positions_of(
    journal: Journal, first_move: int, seed: str | None, variant: str | None, clock: float | None
) -> tuple[str, list[Question]]:
    """The lines that a bot read in the game of a valid journal, from that move's on.

    A journal has no times, so every position shows the whole `clock`.
    """
    game, headers = opening(journal, seed, variant), journal.headers
    lines, questions = [], []

    def show() -> None:
        line = prompt_of(game).line(clock if clock and game.status is PLAYING else None)
        if "tournament" in headers and is_number(headers.get("deal", "")):
            where = f"tournament={text_value(headers['tournament'])} deal={int(headers['deal'])}"
            line = line.replace(" n=", f" {where} n=", 1)
        lines.append(line)

    for move in (*map(parse_move, journal.moves), None):
        if game.n + 1 >= first_move:
            show()
            if game.status is PLAYING:
                questions.append(Question(game.n + 1, game.view().legal(), move))
        if move:
            game.advance((move,))
    if game.status is PLAYING and headers.get("status") in DECLARED_ENDS:
        game.end(Status(headers["status"]))
        show()
    return "".join(lines), questions


def wants_the_terminal(command: str) -> bool:
    """Whether the command is a debugger's, which gets the positions from their file."""
    return _DEBUGGER.search(command) is not None


def feed(command: Sequence[str], positions: str, give_terminal: bool) -> tuple[list[bytes], int]:
    """Run the command to its end. Returns its answers, unless it had the terminal, and status.

    It has no supervisor and stays in our session, so that it can open the terminal and get Ctrl-C.
    """
    reader, writer = os.pipe()
    with (
        tempfile.NamedTemporaryFile("w+", prefix="busyaces-", suffix=".txt") as file,
        open(reader, "rb") as output,
        open(writer, "wb") as bots_output,
    ):
        file.write(positions)
        file.seek(0)
        streams = (0,) if give_terminal else (file.fileno(), writer)
        environment = bot_environment(*streams) | {POSITIONS_VARIABLE: file.name}
        # A handler, unlike SIG_IGN, is not passed on to the bot.
        previous = signal.signal(signal.SIGINT, lambda number, frame: None)
        stdin, stdout = (None, None) if give_terminal else (file, writer)
        try:
            with subprocess.Popen(command, stdin=stdin, stdout=stdout, env=environment) as bot:
                try:
                    bots_output.close()
                    lines = list(_lines(output))
                    output.close()
                    status = bot.wait()
                finally:
                    bot.kill()
        finally:
            signal.signal(signal.SIGINT, previous)
    start = lines.index(READY) if READY in lines else 0
    return [line for line in lines[start:] if not is_blank_or_comment(line)], status


def _lines(output: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while size < _MAX_OUTPUT and (line := output.readline(MAX_LINE)):
        size += len(line) + 64  # Each line also costs an object.
        yield line.removesuffix(b"\n")
