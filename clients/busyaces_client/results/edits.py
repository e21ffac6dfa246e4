"""Finding a user's own work among the files that new results would replace."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from busyaces.text import is_number, quoted
from busyaces.tournament.ranking import Standing
from busyaces.tournament.rounds import rounds_that_count
from busyaces_client.results.folder import (
    REPORT,
    RESULTS,
    STANDINGS,
    FolderError,
    GameResult,
    ResultsFolder,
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
# A spreadsheet saves a name such as `007`, `1e5`, `mar-1` or `true` in its own way.
_VALUE = re.compile(
    r"true|false|(?=.*\d)(?:[\d\We]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)+",
    re.IGNORECASE,
)


def require_no_edits(folder: ResultsFolder) -> None:
    """Raises `FolderError`. A table without our columns is damaged, and new results mend it."""
    for name, edit in _edits(folder):
        raise FolderError(
            f"{folder.path / name} {edit}, and would be lost: move the file out of the folder"
        )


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
        if not set(ours) <= set(found := heading_of(folder.path / name)):
            continue
        if added := [column for column in found if column not in ours]:
            yield name, f"has your own column {quoted(added[0])}"
        elif name == STANDINGS and (difference := _why_not_from_results(folder)):
            yield name, f"does not follow from {RESULTS} ({difference})"


def _why_not_from_results(folder: ResultsFolder) -> str | None:
    """None also unless results.csv has all that the standings were made from."""
    with suppress(NotATable, FolderError, ValueError, OverflowError):
        manifest, columns = folder.manifest, folder.standings_columns
        if isinstance(manifest, HostedManifest) and manifest.rounds:
            counted = rounds_that_count(manifest.count, manifest.ended or [])
            rounds = [_as_listed(ResultsFolder(folder.path / round_folder(k))) for k in counted]
            standings = Scoreboard(manifest, (), folder.path, rounds).standings if rounds else []
        elif manifest.digest:
            standings = _as_listed(folder).standings
        else:  # A run of release 1 that was cut short has the tables of the run before it.
            return None
        table = read_csv(folder.path / STANDINGS, columns)
        rows = [dict(zip(columns, row, strict=True)) for row in table]
        for standing, row in zip(standings, rows, strict=False):
            if _VALUE.fullmatch(standing.player) and _VALUE.fullmatch(row["player"]):
                standing.player = row["player"]
        if not _lacks_games(standings, rows):
            return why_not_standings(folder.path / STANDINGS, columns, standings)
    return None


def _lacks_games(standings: list[Standing], rows: list[dict[str, str]]) -> bool:
    """A server counts a damaged game that it cannot export, and results.csv may have lost rows."""
    played = {row["player"]: int(row["played"]) for row in rows if is_number(row["played"])}
    return any(standing.played < played.get(standing.player, 0) for standing in standings)


def _as_listed(folder: ResultsFolder) -> Scoreboard:
    columns = csv_columns(GameResult)
    rows = read_csv(folder.path / RESULTS, columns)
    fields = ({name: text or None for name, text in zip(columns, r, strict=True)} for r in rows)
    results = (msgspec.convert(each, GameResult, strict=False) for each in fields)
    return Scoreboard(folder.manifest, results, folder.path)
