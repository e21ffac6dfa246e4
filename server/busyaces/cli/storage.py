"""The operator's commands that check and copy a store: `check`, `backup`, `restore`, `migrate`."""

import signal
import sys
from collections import Counter
from collections.abc import Awaitable
from typing import NoReturn, TypeVar

import click
from click.core import ParameterSource

from busyaces.cli.consent import with_consent, yes_option
from busyaces.cli.options import Failure, store_option
from busyaces.cli.progress import progress
from busyaces.store.maintenance.feedback import Feedback
from busyaces.text import counted, printable

T = TypeVar("T")


@click.command()
@click.argument("file", required=False)
@store_option
def check(file: str | None, store: str) -> None:
    """Look for damage in a store, or in the backup FILE.

    It runs the database's own check, replays every game, rebuilds the totals and digests, and
    looks for what rows refer to. Servers may be running, and nothing is changed. It exits 1 if it
    finds damage.
    """
    import asyncio

    from busyaces.store.maintenance import checking
    from busyaces.store.maintenance.snapshot import snapshot

    location = _file_or_option(file, "store")
    feedback = Feedback(sys.stdout, progress)

    async def work() -> checking.Checked:
        async with snapshot(location, feedback.damage) as stored:
            return await checking.check(stored, feedback)

    rows, method = asyncio.run(work())
    print(f"Checked {_contents(rows)}, with {method}.")
    if feedback.faults:
        otherwise = (
            "Or save what is whole with busyaces backup, which also rebuilds the indexes and "
            "totals, and serve that copy."
            if feedback.can_copy_mend
            else "Nothing else brings back what is lost. The rest can be served as it is, but a "
            "tournament that is named above may fail its audit."
        )
        _fail(
            feedback,
            f"Found {counted(feedback.faults, 'fault')}. Put an earlier backup in place with "
            f"busyaces restore. {otherwise}",
        )
    print("The store is sound.")


@click.command()
@click.argument("file", required=False)
@store_option
@click.option("--out", metavar="FILE", help="The new SQLite file, in place of the argument.")
def backup(file: str | None, store: str, out: str | None) -> None:
    """Copy a store, while it is in use, to the new SQLite file FILE.

    The copy is compared with the original, and checked as check would. From a damaged store it
    saves what it can, and exits 1.
    """
    from busyaces.store.maintenance.copying import back_up

    out = _file_or_option(file, "out")
    feedback = Feedback(sys.stderr, progress)
    rows = _run_tidily(back_up(store, out, feedback))
    if feedback.faults:
        _fail(
            feedback,
            f"The store is damaged, so keep your earlier backups. What could be read is in {out}: "
            f"{_contents(rows)}.",
        )
    print(printable(f"Copied and checked {_contents(rows)}: {out}"))


@click.command()
@click.argument("backup", metavar="FILE")
@store_option
@yes_option
def restore(backup: str, store: str, yes: bool) -> None:
    """Put the backup FILE in the place of an SQLite store.

    Stop the server first. The backup is checked, and the old store is kept under another name. It
    asks before it undoes anything that the store has recorded since.
    """
    from busyaces.store.maintenance import restoring

    feedback = Feedback(sys.stderr, progress)
    restored = with_consent(
        lambda force: _run_tidily(restoring.restore(backup, store, feedback, force)), yes
    )
    if not restored:
        _fail(
            feedback,
            f"{backup} is damaged, so nothing was restored: choose another backup, or give serve "
            "a copy of this one under a new name",
        )
    print(printable(f"Restored {_contents(restored.rows)}: {store}"))
    if restored.kept:
        print(printable(f"The old store is kept as {restored.kept}"))
    else:
        print("There was no store there. If the server uses another, restore with that --store.")


@click.command()
@store_option
@click.option("--to", required=True, metavar="URL", help="An empty PostgreSQL database.")
def migrate(store: str, to: str) -> None:
    """Move an SQLite store to PostgreSQL.

    Stop its server first. Everything is copied and checked in one transaction, and the file is
    left as it was.
    """
    from busyaces.store.maintenance.copying import move_to_postgres

    feedback = Feedback(sys.stderr, progress)
    rows = _run_tidily(move_to_postgres(store, to, feedback))
    if feedback.faults:
        _fail(feedback, f"The store is damaged. What could be read was copied: {_contents(rows)}.")
    print(f"Copied and checked {_contents(rows)}.")


def _file_or_option(file: str | None, option: str) -> str:
    """The argument FILE, or else the option that names the same thing."""
    context = click.get_current_context()
    if file is not None and context.get_parameter_source(option) is ParameterSource.COMMANDLINE:
        raise Failure(f"FILE and --{option} name the same thing: give only one of them")
    chosen: str | None = context.params[option] if file is None else file
    if not chosen:
        raise Failure(f"name the file, as in: {context.command_path} monday.db")
    return chosen


def _run_tidily(work: Awaitable[T]) -> T:
    """SIGTERM and SIGHUP cancel the work, as Ctrl-C does, so that it removes its partial files."""
    import asyncio

    async def main() -> T:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As it is under nohup.
                asyncio.get_running_loop().add_signal_handler(number, task.cancel, number)
        return await task

    try:
        return asyncio.run(main())
    except asyncio.CancelledError as cancelled:
        sys.exit(128 + cancelled.args[0])


def _fail(feedback: Feedback, verdict: str) -> NoReturn:
    feedback.note(verdict)
    sys.exit(1)


def _contents(rows: Counter[str]) -> str:
    return ", ".join(counted(rows[f"{noun}s"], noun) for noun in ("game", "player", "tournament"))
