"""`busyaces tournament standings --roster`: the organiser's list of people, with their results."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from msgspec import UNSET

from busyaces.cli.options import Failure
from busyaces.text import SHEET_ENCODING, counted
from busyaces.tournament.ranking import Standing
from busyaces_client.cli.options import given_encoding
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.removals import removals
from busyaces_client.files.reading import read_file
from busyaces_client.files.rosters import read_roster
from busyaces_client.files.token_file import (
    MAX_TOKEN_FILE_BYTES,
    Entry,
    Tokens,
    csv_line,
    own_name,
    read_tokens,
)
from busyaces_client.sdk.internal import InternalClient

_FIGURES = ("rank", "played", "wins", "score", "moves", "cost", "retries")
_ONLY_IF_GIVEN = ("cost", "retries")
_TOKEN = re.compile(r"k[0-9a-f]{32}")  # The organiser may have copied one into another column.


def _read_people(path: str) -> Tokens:
    """From a file that `invite` wrote, or from a roster that has account names."""
    data = read_file(path, MAX_TOKEN_FILE_BYTES)
    try:
        tokens = read_tokens(data, given_encoding())
        if tokens and tokens.entries:
            return tokens
        roster = read_roster(data, encoding=given_encoding())
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    if not roster.account_column:
        raise Failure(f"{path} has no account names: give the file that `tournament invite` wrote")
    for line, why in roster.skipped:
        print_note(f"Skipped line {line}, {why}.")
    entries = [Entry(person.account or "", cells=person.cells) for person in roster.people]
    return Tokens(roster.columns, entries, roster.notes)


async def print_grade_sheet(
    client: InternalClient,
    name: str,
    path: str,
    standings: Sequence[Standing],
    *,
    running: str | None,
    has_figures: bool,
) -> None:
    """`running` names the round or tournament if it has not ended."""
    people = _read_people(path)
    for note in people.notes:
        print_note(note)
    removed = await removals(client, name, {standing.player for standing in standings})
    rows = grade_sheet(people, standings, removed, bool(running), has_figures)
    _print_sheet("".join(map(csv_line, rows)))
    if running:
        print_note(f"{running} is still running, so this sheet is not final.")
    if any(standing.rank is None for standing in standings):
        print_note("The results are blank, since they are hidden until the deals have closed.")
    if strangers := {s.player for s in standings} - {entry.player for entry in people.entries}:
        print_note(f"The file lacks {counted(len(strangers), 'entrant')}: see the last rows.")


def _print_sheet(text: str) -> None:
    if sys.stdout.isatty():
        print(text, end="")
    else:
        sys.stdout.buffer.write(text.encode(SHEET_ENCODING))
    sys.stdout.flush()


def grade_sheet(
    people: Tokens,
    standings: Sequence[Standing],
    removed: Mapping[str, str],
    is_running: bool,
    has_figures: bool,
) -> Iterator[list[object]]:
    """The headings, a row for each person in the file's order, and then the other entrants."""
    figures = [
        name
        for name in _FIGURES
        if name not in _ONLY_IF_GIVEN
        or any(getattr(s, name, UNSET) is not UNSET for s in standings)
    ]
    columns = [column for column in people.columns if not re.search(r"(?i)\btokens?\b", column)]
    reserved = ("player", "status", *_FIGURES)
    yield ["player", *(own_name(column, reserved) for column in columns), "status", *figures]
    by_player = {standing.player: standing for standing in standings}
    listed = {entry.player for entry in people.entries}
    # The standings leave out a round until it ends, so no deals there does not mean none played.
    no_deals = "still running" if is_running else "did not play"
    for entry in (*people.entries, *(Entry(p) for p in by_player if p not in listed)):
        if not entry.player and set(entry.cells) == {"note"}:
            continue
        standing = by_player.get(entry.player)
        if standing:
            status = "played" if standing.played else no_deals
        else:
            status = "removed" if entry.player in removed else "not entered"
        own = [_TOKEN.sub("", entry.cells.get(column, "")) for column in columns]
        values = [getattr(standing, name, None) if has_figures else None for name in figures]
        yield [entry.player, *own, status, *(0 if v is UNSET else v for v in values)]
