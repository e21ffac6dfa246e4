"""`busyaces tournament standings --roster`: the organiser's list of people, with their results."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import UNSET

from busyaces.cli.options import Failure
from busyaces.text import counted
from busyaces.tournament.ranking import Standing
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
        tokens = read_tokens(data)
        if tokens and tokens.entries:
            return tokens
        roster = read_roster(data)
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    if not roster.account_column:
        raise Failure(f"{path} has no account names: give the file that `tournament invite` wrote")
    for line, why in roster.skipped:
        print_note(f"Skipped line {line}, {why}.")
    return Tokens(roster.columns, [Entry(p.account or "", cells=p.cells) for p in roster.people])


async def print_grade_sheet(
    client: InternalClient, name: str, path: str, standings: Sequence[Standing]
) -> None:
    people = _read_people(path)
    removed = await removals(client, name, {standing.player for standing in standings})
    print(*map(csv_line, grade_sheet(people, standings, removed)), sep="", end="")
    if any(standing.rank is None for standing in standings):
        print_note("The results are blank, since they are hidden until the deals have closed.")
    if strangers := {s.player for s in standings} - {entry.player for entry in people.entries}:
        print_note(f"The file lacks {counted(len(strangers), 'entrant')}: see the last rows.")


def grade_sheet(
    people: Tokens, standings: Sequence[Standing], removed: Mapping[str, str]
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
    for entry in (*people.entries, *(Entry(p) for p in by_player if p not in listed)):
        if not entry.player and set(entry.cells) == {"note"}:
            continue
        standing = by_player.get(entry.player)
        if standing:
            status = "played" if standing.played else "did not play"
        else:
            status = "removed" if entry.player in removed else "not entered"
        own = [_TOKEN.sub("", entry.cells.get(column, "")) for column in columns]
        values = [getattr(standing, name, None) for name in figures]
        yield [entry.player, *own, status, *(0 if v is UNSET else v for v in values)]
