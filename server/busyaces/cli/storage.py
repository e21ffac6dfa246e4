"""The operator's commands that check and copy a store: `check`, `backup`, `restore`, `migrate`."""

import click

from busyaces.cli.options import store_option
from busyaces.cli.store_work import TerminalFeedback, contents, run_tidily
from busyaces.text import counted, printable


@click.command()
@store_option
def check(store: str) -> None:
    """Look for damage in a store.

    It runs the database's own check, replays every game, and rebuilds the totals and digests.
    Servers may be running, and nothing is changed. It exits 1 if it finds damage.
    """
    import asyncio

    from busyaces.store.errors import StoreDamaged
    from busyaces.store.maintenance import checking
    from busyaces.store.maintenance.snapshot import snapshot

    feedback = TerminalFeedback(to_stdout=True)

    async def work() -> checking.Checked:
        async with snapshot(store, feedback.damage) as stored:
            return await checking.check(stored, feedback)

    try:
        rows, method = asyncio.run(work())
    except StoreDamaged as error:
        feedback.fail(str(error))
    print(f"Checked {contents(rows)}, with {method}.")
    if feedback.faults:
        feedback.fail(
            f"Found {counted(feedback.faults, 'fault')}. Put an earlier backup in place with "
            "busyaces restore. Or save what is whole with busyaces backup, which also rebuilds "
            "the indexes and totals, and serve that copy."
        )
    print("The store is sound.")


@click.command()
@store_option
@click.option("--out", required=True, metavar="FILE", help="The new SQLite file.")
def backup(store: str, out: str) -> None:
    """Copy a store while it is in use.

    The copy is compared with the original, and checked as check would. From a damaged store it
    saves what it can, and exits 1.
    """
    from busyaces.store.maintenance.copying import back_up

    feedback = TerminalFeedback()
    rows = run_tidily(back_up(store, out, feedback))
    if feedback.faults:
        feedback.fail(
            f"The store is damaged, so keep your earlier backups. What could be read is in {out}: "
            f"{contents(rows)}."
        )
    print(printable(f"Copied and checked {contents(rows)}: {out}"))


@click.command()
@click.argument("backup")
@store_option
def restore(backup: str, store: str) -> None:
    """Put a backup in the place of an SQLite store.

    Stop the server first. The backup is checked, and the old store is kept under another name.
    """
    from busyaces.store.errors import StoreDamaged
    from busyaces.store.maintenance import restoring

    feedback = TerminalFeedback()
    try:
        rows, kept = run_tidily(restoring.restore(backup, store, feedback))
    except StoreDamaged as error:
        feedback.fail(str(error))
    print(printable(f"Restored {contents(rows)}: {store}"))
    if kept:
        print(printable(f"The old store is kept as {kept}"))


@click.command()
@store_option
@click.option("--to", required=True, metavar="URL", help="An empty PostgreSQL database.")
def migrate(store: str, to: str) -> None:
    """Move an SQLite store to PostgreSQL.

    Stop its server first. Everything is copied and checked in one transaction, and the file is
    left as it was.
    """
    from busyaces.store.maintenance.copying import move_to_postgres

    feedback = TerminalFeedback()
    rows = run_tidily(move_to_postgres(store, to, feedback))
    if feedback.faults:
        feedback.fail(f"The store is damaged. What could be read was copied: {contents(rows)}.")
    print(f"Copied and checked {contents(rows)}.")
