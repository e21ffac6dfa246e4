"""The operator's commands that work on a store: `export`, `backup` and `migrate`."""

import sys
from collections import Counter
from pathlib import Path

import click

from busyaces.cli.options import Failure, store_option
from busyaces.game.journal import write_journal
from busyaces.text import counted, printable


@click.command()
@click.argument("games", metavar="[GAME]...", nargs=-1)
@store_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write DIR/GAME.aces for each.  [default: all to stdout]",
)
def export(games: tuple[str, ...], store: str, out: Path | None) -> None:
    """Write stored games out as journals.

    All of them, or those named. The server may be running. Games that a running tournament
    hides are left out.
    """
    import asyncio

    asyncio.run(_export({game.lower() for game in games}, store, out))


async def _export(wanted: set[str], store: str, out: Path | None) -> None:
    from busyaces.arena.reply_builders import stored_journal
    from busyaces.store.snapshot import snapshot

    missing = set(wanted)
    written = hidden = 0
    async with snapshot(store) as stored:
        if out:
            out.mkdir(parents=True, exist_ok=True)
        async for record in stored.games():
            if wanted and record.id not in wanted:
                continue
            if record.hidden:
                hidden += 1
                continue
            text = write_journal(stored_journal(record))
            if out:
                (out / f"{record.id}.aces").write_text(text, encoding="utf-8")
            else:
                sys.stdout.write(text)
            missing.discard(record.id)
            written += 1
    left_out = f", and left out {hidden:,} that a running tournament hides" if hidden else ""
    print(f"Wrote {counted(written, 'journal')}{left_out}.", file=sys.stderr)
    if missing:
        raise Failure(f"the store has no game {min(missing)} that may be exported")


@click.command()
@store_option
@click.option("--out", required=True, metavar="FILE", help="The new SQLite file.")
def backup(store: str, out: str) -> None:
    """Copy a store while it is in use.

    The copy is checked against the original. To restore it, run serve --store on it.
    """
    import asyncio

    from busyaces.store.copying import back_up

    print(printable(f"Copied and checked {_told(asyncio.run(back_up(store, out)))}: {out}"))


@click.command()
@store_option
@click.option("--to", required=True, metavar="URL", help="An empty PostgreSQL database.")
def migrate(store: str, to: str) -> None:
    """Move an SQLite store to PostgreSQL.

    Stop its server first. Everything is copied and checked in one transaction, and the file is
    left as it was.
    """
    import asyncio

    from busyaces.store.copying import move_to_postgres

    print(f"Copied and checked {_told(asyncio.run(move_to_postgres(store, to)))}.")


def _told(rows: Counter[str]) -> str:
    return ", ".join(counted(rows[f"{noun}s"], noun) for noun in ("game", "player", "tournament"))
