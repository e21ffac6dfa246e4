"""The `export` command."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from busyaces.atomic import write_atomically
from busyaces.cli.options import Failure, store_option
from busyaces.cli.progress import progress
from busyaces.game.journal import Journal, write_journal
from busyaces.game.journal_files import has_all_of, place_for
from busyaces.text import counted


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
    hides are left out. So are damaged games: it names those, and exits 1. A file in DIR is
    replaced only by more of the same game.
    """
    import asyncio

    asyncio.run(_export({game.lower() for game in games}, store, out))


async def _export(wanted: set[str], store: str, out: Path | None) -> None:
    from busyaces.store.damage import why_damaged
    from busyaces.store.game_lines import stored_journal
    from busyaces.store.maintenance.feedback import Feedback
    from busyaces.store.maintenance.snapshot import snapshot

    feedback = Feedback(sys.stderr, progress)
    missing = set(wanted)
    written = hidden = 0
    async with snapshot(store, feedback.damage) as stored:
        if out:
            out.mkdir(parents=True, exist_ok=True)
        await stored.reader.check_structure()  # Without it, a damaged page could hide games.
        # A bar would get in the way of journals on a terminal or in a pager.
        with progress("Exporting", await stored.count_games() if out else 0) as advance:
            async for page in stored.games():
                for record in page:
                    if wanted and record.id not in wanted:
                        continue
                    if why := why_damaged(record):
                        feedback.damage(f"game {record.id} is damaged: {why}")
                    elif record.hidden:
                        hidden += 1
                    else:
                        _write(stored_journal(record), record.id, out, feedback.note)
                        missing.discard(record.id)
                        written += 1
                advance(len(page))
    left_out = f", and left out {hidden:,} that a running tournament hides" if hidden else ""
    print(f"Wrote {counted(written, 'journal')}{left_out}.", file=sys.stderr)
    if feedback.faults:
        feedback.note("The store is damaged: busyaces check says more.")
        sys.exit(1)
    if missing:
        raise Failure(f"the store has no game {min(missing)} that may be exported")


def _write(journal: Journal, game: str, out: Path | None, tell: Callable[[str], None]) -> None:
    text = write_journal(journal)
    if not out:
        sys.stdout.write(text)
        return
    path, is_wanted = place_for(journal, out / f"{game}.aces", has_all_of)
    if not is_wanted:
        if path.stat().st_size > len(text.encode()):
            tell(f"{path} is kept, since it has more of the game than this store.")
        return
    if path.stem != game:
        tell(f"{game}.aces is kept, since it differs from this store's game, which is in {path}.")
    write_atomically(path, text.encode(), sync=False)
