"""`busyaces debug`."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.verify import verify_journal
from busyaces.text import counted, printable
from busyaces_client.cli.bot_options import BOT, copy_to_stderr, exit_cleanly_on_signals
from busyaces_client.cli.journal_picker import index_option, only_journal, pick_journals
from busyaces_client.cli.options import SEED, VARIANT
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.bots.debugging import Question
    from busyaces_client.results.manifest import Manifest

# A stored journal that is not in its results folder has its clock nowhere but in this reason.
_OUT_OF_TIME = re.compile(r"used up its (\d{1,9}(?:\.\d+)?) s for the game")


@click.command()
@click.argument("spec", metavar="BOT", type=BOT)
@click.argument("file", type=click.Path(dir_okay=False, readable=False))
@index_option
@click.option(
    "--move", type=click.IntRange(1), default=1, metavar="N", help="Begin by asking for move N."
)
@click.option("--seed", type=SEED, help="The seed, for a journal that has none.")
@click.option("--variant", type=VARIANT, help="The variant, for a journal that has none.")
def debug(
    spec: "BotSpec", file: str, index: int | None, move: int, seed: str | None, variant: str | None
) -> None:
    """Feed a journal's positions to a bot again.

    BOT is NAME=COMMAND or NAME=FOLDER. Nothing is timed, and a bot that uses the SDK opens pdb
    where it crashes. Exits 1 if the bot crashes or gives an illegal answer.

    The positions are also in the file $BUSYACES_POSITIONS. A command that names this variable
    keeps the terminal, as a debugger must:

    \b
      busyaces debug a='gdb -ex "run < $BUSYACES_POSITIONS" ./bot' 07.aces
    """
    from busyaces_client.bots.debugging import feed, positions_of, wants_the_terminal
    from busyaces_client.bots.program import describe_exit
    from busyaces_client.runner.bot_setup import ready_bot

    if spec.is_built_in:
        raise Failure(f"{spec.command} is built in: give a program as NAME=COMMAND")
    journal = only_journal(file, pick_journals(file, index))
    if "tournament" in journal.headers and not (seed or "seed" in journal.headers):
        raise Failure(
            f"{file} has no seed, which is secret until the tournament closes: "
            "then use this game's journal from `busyaces tournament export`"
        )
    if fault := verify_journal(journal, seed=seed, variant=variant).error:
        raise Failure(f"{file}: {fault}")
    if move > len(journal.moves) + 1:
        raise Failure(f"{file} has {counted(len(journal.moves), 'move')}, so no move {move}")
    manifest, reason = _manifest_above(file), journal.headers.get("reason", "")
    clock = manifest.seconds_a_game if manifest else None
    if not clock and (used_up := _OUT_OF_TIME.fullmatch(reason)):
        clock = float(used_up[1])
    if clock:
        print_note(f"A journal has no times, so each position has clock_left={clock:g}.")
    positions, questions = positions_of(journal, move, seed, variant, clock)
    exit_cleanly_on_signals()
    has_terminal = wants_the_terminal(spec.command)
    with ready_bot(spec, copy_to_stderr) as ready:
        answers, status = feed(ready.argv, positions, has_terminal)
    if has_terminal:
        sys.exit(1 if status else 0)
    is_sound = _compare(answers, questions)
    if len(answers) < len(questions):
        print(f"move {questions[len(answers)].number}: no answer: {describe_exit(status)}")
        if not (clock or manifest) and "deal" in journal.headers:
            print_note("It got no clock_left: only a journal in its results folder has its clock.")
    elif len(answers) > len(questions):
        print("It printed more lines than there were positions with status=playing.")
    elif status:
        print(f"It crashed after its last answer: {describe_exit(status)}")
    elif is_sound:
        print(f"It answered {counted(len(answers), 'position')} without a fault.")
        if reason:
            print(printable(f"The journal's reason for the end of the game: {reason}"))
        return
    sys.exit(1)


def _manifest_above(file: str) -> "Manifest | None":
    """That of the results folder which holds the journal, if there is one that can be read."""
    from busyaces_client.results.folder import load_manifest
    from busyaces_client.results.manifest import JOURNALS

    # A journal is in journals/PLAYER, or in an attempt's folder there.
    for folder in Path(file).resolve().parents[1:3]:
        if folder.name == JOURNALS:
            with suppress(OSError):
                return load_manifest(folder.parent)
    return None


def _compare(answers: list[bytes], questions: list["Question"]) -> bool:
    """Print the first answer that differs from the journal, and the first that would forfeit."""
    from busyaces_client.bots.interface import Forfeit
    from busyaces_client.bots.program import parse_answer

    has_differed = False
    for answer, (number, legal, played) in zip(answers, questions, strict=False):
        try:
            if (move := parse_answer(answer, number)) and move not in legal:
                raise Forfeit(f"illegal move {move.text}")
        except Forfeit as forfeit:
            print(printable(f"move {number}: {forfeit.reason}"))
            return False
        if played and move is not played and not has_differed:
            has_differed = True
            print(f"move {number}: it answers {move or 'resign'}, but the journal has {played}")
    return True
