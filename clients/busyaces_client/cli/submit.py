"""`busyaces submit`."""

import json
import sys
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.moves import parse_move
from busyaces.game.verify import UNREADABLE, JournalFault, Verdict
from busyaces.text import counted, printable
from busyaces.tournament.choices import Kind
from busyaces_client.cli.connecting import (
    NAME,
    connect_option,
    find_login,
    name_option,
    on_server,
    token_option,
)
from busyaces_client.cli.options import SEED, json_option
from busyaces_client.cli.output import print_note
from busyaces_client.files.journals import find_files, verdict_on

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

# The other journals would be refused in the same way, so these end the command.
_FATAL_CODES = (ErrorCode.DENIED, ErrorCode.CLOSED, ErrorCode.UNAVAILABLE)


@click.command()
@click.argument("name", type=NAME)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@connect_option
@name_option
@token_option
@click.option("--seed", type=SEED, help="The seed of journals that name none.")
@json_option
def submit(
    name: str,
    paths: tuple[str, ...],
    connect: str,
    player: str | None,
    token: str | None,
    seed: str | None,
    as_json: bool,
) -> None:
    """Send solutions to an open tournament.

    A FILE is a journal file, a .zip or .eml, a folder of them, or - for stdin. Your best for each
    seed is kept.
    Exits 0 if all are accepted, 1 if any is refused, and 2 if any cannot be read.
    """

    async def send_all(client: "InternalClient") -> int:
        settings = await client.tournament(name)
        if settings.kind != Kind.OPEN:
            raise Failure(f"{name} is blind, and takes no solutions: play it with `busyaces bot`")
        exit_status = 0
        for found in chain.from_iterable(file.journals() for file in find_files(paths)):
            journal = found.journal
            if not found.is_journal:
                print_note(f"{found.file}: skipped: {journal}")
                continue
            verdict = verdict_on(journal, seed=seed, variant=settings.variant)
            kept = False
            if isinstance(journal, Journal) and verdict.valid:
                kept = await _send(client, name, journal, verdict)
            formatter = _as_json if as_json else _as_text
            print(formatter(found.file, found.index_in_file, verdict, kept), flush=True)
            if verdict.error:
                exit_status = max(exit_status, 2 if verdict.error.code == UNREADABLE else 1)
        return exit_status

    login = find_login(connect, player, token, needed=True)
    sys.exit(on_server(connect, send_all, login=login))


async def _send(client: "InternalClient", name: str, journal: Journal, verdict: Verdict) -> bool:
    """Returns whether this is the entrant's new best. A refusal becomes the verdict's error."""
    moves = [parse_move(move).text for move in journal.moves]
    try:
        return await client.submit(name, str(verdict.seed), moves)
    except Refusal as refusal:
        if refusal.code in _FATAL_CODES and not verdict.undos:  # An undo is `denied` too.
            raise
        line = journal.line_of(refusal.n) if refusal.n else None
        message = refusal.message.removeprefix(
            f"move {refusal.n}: "
        )  # A `JournalFault` says that itself.
        verdict.error = JournalFault(refusal.code, refusal.n, line, message)
        return False


def _as_text(file: str, index: int, verdict: Verdict, kept: bool) -> str:
    which = f"journal {index}: " if index > 1 else ""
    if error := verdict.error:
        kind = UNREADABLE if error.code == UNREADABLE else "refused"
        return printable(f"{file}{f':{error.line}' if error.line else ''}: {which}{kind}: {error}")
    moves = counted(verdict.n or 0, "move")
    return printable(
        f"{file}: {which}{'kept' if kept else 'accepted, but no better than your best'}: seed "
        f"{verdict.seed}, {verdict.status}, score {verdict.score}, {moves}"
    )


def _as_json(file: str, index: int, verdict: Verdict, kept: bool) -> str:
    from dataclasses import asdict

    found: dict[str, Any] = {n: getattr(verdict, n) for n in ("seed", "status", "score", "n")}
    found |= {"accepted": not verdict.error, "kept": kept}
    error = verdict.error and asdict(verdict.error)
    return json.dumps({"file": file, "index": index, **found, "error": error})
