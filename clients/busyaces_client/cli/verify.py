"""`busyaces verify`."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import click

from busyaces.cli.progress import progress
from busyaces.game.status import Status
from busyaces.game.verify import UNREADABLE, Verdict
from busyaces.text import cell, counted, printable
from busyaces_client.cli.options import (
    SEED,
    SEEDS,
    VARIANT,
    encoding_option,
    given_encoding,
    jobs_option,
    json_option,
)
from busyaces_client.cli.output import print_note
from busyaces_client.files.journals import CONTAINER_SUFFIXES, FoundFile, find_files, verdict_on

_FIELDS = ("valid", "seed", "variant", "player", "status", "score", "n", "undos")
_ERROR_FIELDS = ("code", "n", "line", "message")
_FILES_PER_TASK = 250
_BYTES_PER_TASK = 2**22
_LINES_PER_BATCH = 250
_MIN_FILES_FOR_WORKERS = 2000  # Fewer are verified in less time than workers take to start.

# Turns a file's name, a journal's index in it and its verdict into a line of text or a CSV row.
Formatter = Callable[[str, int, Verdict], Any]


@dataclass
class _Batch:
    """Some of the output, the files that it finishes, and the journals of each category in it."""

    files: int = 0
    lines: list[Any] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


_Verifier = Callable[[list[FoundFile]], Iterator[_Batch]]


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--seed", type=SEED, help="The seed that every journal must have.")
@click.option("--seeds", type=SEEDS, help="The seeds that journals may have: 1-100,xmas or @FILE.")
@click.option("--variant", type=VARIANT, help="The variant that every journal must have.")
@click.option("--require-win", is_flag=True, help="Count a game that is not won as invalid.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
@jobs_option
@encoding_option
def verify(
    paths: tuple[str, ...], as_json: bool, as_csv: bool, jobs: int, **requirements: Any
) -> None:
    """Replay journals and say which are valid.

    A PATH is a file, a folder (its .aces, .txt and .eml files and its zip and tar archives, at
    any depth), or - for stdin. Files that are skipped are named on stderr.
    Exits 0 if all are valid, 1 if any is invalid, and 2 if any cannot be read.
    """
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    if seeds := requirements["seeds"]:
        if requirements["seed"]:
            raise click.UsageError("choose one of --seed and --seeds")
        requirements["seeds"] = frozenset(seeds)
    files = find_files(paths)
    formatter: Formatter = _as_json if as_json else _as_row if as_csv else _as_text
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if as_csv:
        writer.writerow(["file", "index", *_FIELDS, *(f"error_{name}" for name in _ERROR_FIELDS)])
    counts: Counter[str] = Counter()
    batches = _in_batches(
        partial(_verify_files, formatter, requirements, given_encoding()), files, jobs
    )
    with progress("Verifying", len(files)) as advance, closing(batches):
        for batch in batches:
            if as_csv:
                writer.writerows(batch.lines)
            elif batch.lines:
                print("\n".join(batch.lines))
            for note in batch.skipped:
                print_note(note)
            counts += batch.counts
            advance(batch.files)
    if counts.total() > 1 or as_json or as_csv:
        print(_summary(counts), file=sys.stderr if as_json or as_csv else sys.stdout)
    sys.stdout.flush()
    sys.exit(2 if counts[UNREADABLE] else 1 if counts["invalid"] else 0)


def _in_batches(
    verify_files: _Verifier, files: list[FoundFile], jobs: int
) -> Generator[_Batch, None, None]:
    if jobs == 1 or len(files) < _MIN_FILES_FOR_WORKERS:
        yield from verify_files(files)
        return
    from busyaces_client.workers import open_workers

    tasks = list(_tasks(files))
    for_workers = (task for task in tasks if _suits_worker(task[0]))
    with open_workers(jobs) as workers:
        results = workers.map(partial(_all_at_once, verify_files), for_workers)
        for task in tasks:
            yield from next(results) if _suits_worker(task[0]) else verify_files(task)


def _suits_worker(file: FoundFile) -> bool:
    """A worker has none of our pipes, and it holds all the output of a task in memory."""
    is_packed = file.path.lower().endswith(CONTAINER_SUFFIXES)
    return file.size is not None and file.size <= _BYTES_PER_TASK and not is_packed


def _tasks(files: list[FoundFile]) -> Iterator[list[FoundFile]]:
    """The files in order, in groups of which either all suit a worker or none does."""
    for _, alike in groupby(files, _suits_worker):
        task: list[FoundFile] = []
        size = 0
        for file in alike:
            if len(task) == _FILES_PER_TASK or size > _BYTES_PER_TASK:
                yield task
                task, size = [], 0
            task.append(file)
            size += file.size or 0
        yield task


def _all_at_once(verify_files: _Verifier, files: list[FoundFile]) -> list[_Batch]:
    return list(verify_files(files))


def _verify_files(
    formatter: Formatter, requirements: dict[str, Any], encoding: str | None, files: list[FoundFile]
) -> Iterator[_Batch]:
    batch = _Batch()
    for file in files:
        for found in file.journals(encoding):
            if found.is_journal:
                verdict = verdict_on(found.journal, **requirements)
                batch.lines.append(formatter(found.file, found.index_in_file, verdict))
                batch.counts[_category(verdict)] += 1
            else:
                batch.skipped.append(f"{found.file}: skipped: {found.journal}")
            if len(batch.lines) + len(batch.skipped) == _LINES_PER_BATCH:
                yield batch
                batch = _Batch()
        batch.files += 1
    yield batch


def _category(verdict: Verdict) -> str:
    if verdict.error:
        return UNREADABLE if verdict.error.code == UNREADABLE else "invalid"
    return "won" if verdict.status == Status.WON else "valid"


def _summary(counts: Counter[str]) -> str:
    return (
        f"{counted(counts.total(), 'journal')}: {counts['valid'] + counts['won']:,} valid "
        f"({counts['won']:,} won), {counts['invalid']:,} invalid, {counts[UNREADABLE]:,} unreadable"
    )


def _as_text(file: str, index: int, verdict: Verdict) -> str:
    which = f"journal {index}: " if index > 1 else ""
    if error := verdict.error:
        place = f"{file}:{error.line}" if error.line else file
        return printable(f"{place}: {which}{_category(verdict)}: {error}")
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
