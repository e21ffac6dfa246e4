"""`busyaces verify`."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click

from busyaces.cli.progress import progress
from busyaces.game.errors import JournalError
from busyaces.game.verify import UNREADABLE, Verdict, verify_journal
from busyaces.text import cell, counted, printable
from busyaces_client.cli.options import SEED, VARIANT, jobs_option, json_option
from busyaces_client.files.journals import find_files, journals_in

_FIELDS = ("valid", "seed", "variant", "player", "status", "score", "n", "undos")
_ERROR_FIELDS = ("code", "n", "line", "message")
_FILES_A_TASK = 250
_FILES_WORTH_A_POOL = 2000  # Fewer are done before the processes have started.

Format = Callable[[str, int, Verdict], Any]


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--seed", type=SEED, help="The seed that every journal must have.")
@click.option("--variant", type=VARIANT, help="The variant that every journal must have.")
@click.option("--require-win", is_flag=True, help="Count a game that is not won as invalid.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
@jobs_option
def verify(paths: tuple[str, ...], as_json: bool, as_csv: bool, jobs: int, **demands: Any) -> None:
    """Replay journals and say which are valid.

    A PATH is a file, a folder (its .aces and .txt files, at any depth), or - for stdin.
    Exits 0 if all are valid, 1 if any is invalid, and 2 if any cannot be read.
    """
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    files = find_files(paths)
    form: Format = _as_json if as_json else _as_row if as_csv else _as_text
    table = csv.writer(sys.stdout, lineterminator="\n")
    if as_csv:
        table.writerow(["file", "index", *_FIELDS, *(f"error_{name}" for name in _ERROR_FIELDS)])
    tally: Counter[str] = Counter()
    with progress("Verifying", len(files)) as advance:
        for done, lines, counts in _in_tasks(partial(_judge, form, demands), files, jobs):
            if as_csv:
                table.writerows(lines)
            else:
                print("\n".join(lines))
            tally += counts
            advance(done)
    if tally.total() > 1 or as_json or as_csv:
        print(_summary(tally), file=sys.stderr if as_json or as_csv else sys.stdout)
    sys.stdout.flush()
    sys.exit(2 if tally[UNREADABLE] else 1 if tally["invalid"] else 0)


Judged = tuple[int, list[Any], Counter[str]]


def _in_tasks(
    judge: Callable[[list[str]], Judged], files: list[str], jobs: int
) -> Iterator[Judged]:
    tasks = [files[i : i + _FILES_A_TASK] for i in range(0, len(files), _FILES_A_TASK)]
    if jobs == 1 or len(files) < _FILES_WORTH_A_POOL or "-" in files:
        yield from map(judge, tasks)
        return
    import multiprocessing
    import signal

    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(jobs, signal.signal, ignore_ctrl_c) as pool:
        yield from pool.imap(judge, tasks)


def _judge(form: Format, demands: dict[str, Any], files: list[str]) -> Judged:
    lines = []
    tally: Counter[str] = Counter()
    for file in files:
        for index, journal in enumerate(journals_in(file), 1):
            if isinstance(journal, JournalError):
                verdict = Verdict.unreadable(journal)
            else:
                verdict = verify_journal(journal, **demands)
            lines.append(form(file, index, verdict))
            tally[_kind(verdict)] += 1
    return len(files), lines, tally


def _kind(verdict: Verdict) -> str:
    if verdict.error:
        return UNREADABLE if verdict.error.code == UNREADABLE else "invalid"
    return "won" if verdict.status == "won" else "valid"


def _summary(tally: Counter[str]) -> str:
    return (
        f"{counted(tally.total(), 'journal')}: {tally['valid'] + tally['won']:,} valid "
        f"({tally['won']:,} won), {tally['invalid']:,} invalid, {tally[UNREADABLE]:,} unreadable"
    )


def _as_text(file: str, index: int, verdict: Verdict) -> str:
    which = f"journal {index}: " if index > 1 else ""
    if error := verdict.error:
        place = f"{file}:{error.line}" if error.line else file
        return printable(f"{place}: {which}{_kind(verdict)}: {error}")
    player = f", player {verdict.player}" if verdict.player else ""
    undos = f" with {counted(verdict.undos, 'undo')}" if verdict.undos else ""
    return printable(
        f"{file}: {which}valid: {verdict.status}, score {verdict.score}, "
        f"{counted(verdict.n or 0, 'move')}{undos}, seed {verdict.seed}, {verdict.variant}{player}"
    )


def _as_json(file: str, index: int, verdict: Verdict) -> str:
    error = verdict.error and {name: getattr(verdict.error, name) for name in _ERROR_FIELDS}
    found = {name: getattr(verdict, name) for name in _FIELDS}
    return json.dumps({"file": file, "index": index, **found, "error": error})


def _as_row(file: str, index: int, verdict: Verdict) -> list[str]:
    found = [getattr(verdict, name) for name in _FIELDS[1:]]
    error = [getattr(verdict.error, name, None) for name in _ERROR_FIELDS]
    return [cell(value) for value in (file, index, str(verdict.valid).lower(), *found, *error)]
