"""The journals that `busyaces bot --out` keeps. No file is ever replaced by another game's."""

import tempfile
from itertools import count
from pathlib import Path

from busyaces.game.journal import Journal, write_journal
from busyaces.protocol.replies import TournamentLine
from busyaces_client.files.atomic import write_atomically


def prepare_folder(folder: Path) -> None:
    """Raises `OSError` now, rather than after a game that can be played only once."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def save_journal(
    folder: Path, journal: Journal, number: int, tournament: TournamentLine | None
) -> Path:
    """The name is the one that the game has in an export, under `journals/PLAYER`."""
    if tournament and (tournament.attempts or 1) > 1 and "attempt" in journal.headers:
        folder /= f"attempt-{int(journal.headers['attempt'])}"
        folder.mkdir(exist_ok=True)
    stem = str(number).zfill(len(str(tournament.deals)) if tournament else 1)
    data = write_journal(journal).encode()
    paths = (folder / (f"{stem}-{copy}.aces" if copy > 1 else f"{stem}.aces") for copy in count(1))
    path = next(path for path in paths if not path.exists() or path.read_bytes() == data)
    write_atomically(path, data)
    return path
