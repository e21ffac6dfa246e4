"""The journals that `busyaces bot --out` keeps. No file is ever replaced by another game's."""

import tempfile
from pathlib import Path

from busyaces.atomic import write_atomically
from busyaces.game.journal import Journal, write_journal
from busyaces.game.journal_files import has_all_of, place_for
from busyaces.protocol.replies import TournamentLine


def prepare_folder(folder: Path) -> None:
    """Raises `OSError` now, rather than after a game that can be played only once."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def save_journal(
    folder: Path, journal: Journal, number: int, tournament: TournamentLine | None
) -> Path:
    """The name is the one that the game has in an export, under `journals/PLAYER`.

    Each round has a folder of its own.
    """
    if "round" in journal.headers:
        folder /= f"round-{int(journal.headers['round'])}"
    attempt = int(journal.headers.get("attempt", 0))
    if tournament and attempt and max(tournament.attempts, attempt) > 1:
        folder /= f"attempt-{attempt}"
    folder.mkdir(parents=True, exist_ok=True)
    stem = str(number).zfill(len(str(tournament.deals)) if tournament else 1)
    path, is_wanted = place_for(journal, folder / f"{stem}.aces", has_all_of)
    if is_wanted:
        write_atomically(path, write_journal(journal).encode(), sync=False)
    return path
