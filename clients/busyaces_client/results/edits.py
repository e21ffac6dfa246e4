"""Finding a user's own work among the files that new results would replace."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec

from busyaces.atomic import write_atomically
from busyaces.text import quoted
from busyaces.tournament.rounds import rounds_that_count
from busyaces_client.results.folder import (
    MANIFEST,
    REPORT,
    RESULTS,
    STANDINGS,
    FolderError,
    GameResult,
    ResultsFolder,
    make_private_folder,
    round_folder,
)
from busyaces_client.results.manifest import HostedManifest
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.tables import (
    NotATable,
    csv_columns,
    heading_of,
    read_csv,
    why_not_standings,
)

_REPORT_HEAD = re.compile(
    rb'<!doctype html>\s<html lang="en">\s(<meta [^>]*>\s)+<title>Busy Aces: '
)


def require_no_edits(folder: ResultsFolder) -> None:
    """Raises `FolderError`. A table without our columns is damaged, and new results mend it."""
    for name, edit in _edits(folder):
        raise FolderError(
            f"{folder.path / name} {edit}, and would be lost: move the file out of the folder"
        )


def keep_edited_standings(folder: Path) -> Path | None:
    """Copy standings.csv aside unless it is shown to follow from results.csv. Gives the copy."""
    if not (folder / STANDINGS).is_file() or _standings_follow(folder):
        return None
    data = (folder / STANDINGS).read_bytes()
    # What lies beside a round's folder is published with the tournament's.
    real = folder.resolve()
    is_round = real.name.startswith("round-") and (real.parent / MANIFEST).exists()
    private = make_private_folder(real.parent if is_round else folder)
    names = (private / f"standings-{number}.csv" for number in count(1))
    copy = next(name for name in names if not name.exists() or name.read_bytes() == data)
    write_atomically(copy, data, private=True)
    return copy


def is_other_than_report(path: Path) -> bool:
    """Whether it is a file with something in it that does not begin as every release's report."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(1000)
    return bool(start) and not _REPORT_HEAD.match(start)


def _edits(folder: ResultsFolder) -> Iterator[tuple[str, str]]:
    """Each file's name, and what is said of it."""
    if not (report := folder.path / REPORT).is_symlink() and is_other_than_report(report):
        yield REPORT, "is not a report"
    for name, ours in ((RESULTS, csv_columns(GameResult)), (STANDINGS, folder.standings_columns)):
        found = heading_of(folder.path / name)
        if set(ours) < set(found):
            added = next(column for column in found if column not in ours)
            yield name, f"has your own column {quoted(added)}"


def _standings_follow(path: Path) -> bool:
    with suppress(NotATable, FolderError, ValueError, OverflowError):
        folder = ResultsFolder(path)
        manifest = folder.manifest
        if isinstance(manifest, HostedManifest) and manifest.rounds:
            counted = rounds_that_count(manifest.count, manifest.ended or [])
            rounds = [_as_listed(ResultsFolder(path / round_folder(k))) for k in counted]
            standings = Scoreboard(manifest, (), path, rounds).standings if rounds else []
        else:
            standings = _as_listed(folder).standings
        return not why_not_standings(path / STANDINGS, folder.standings_columns, standings)
    return False


def _as_listed(folder: ResultsFolder) -> Scoreboard:
    columns = csv_columns(GameResult)
    rows = read_csv(folder.path / RESULTS, columns)
    fields = ({name: text or None for name, text in zip(columns, r, strict=True)} for r in rows)
    results = (msgspec.convert(each, GameResult, strict=False) for each in fields)
    return Scoreboard(folder.manifest, results, folder.path)
