"""`busyaces judge`."""

import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.protocol.columns import aligned
from busyaces.text import counted
from busyaces.values import parse_time
from busyaces_client.cli.options import (
    SEEDS,
    Parsed,
    encoding_option,
    given_encoding,
    json_option,
    variant_option,
)
from busyaces_client.cli.output import print_note
from busyaces_client.cli.roster_options import load_roster, roster_option, team_option

if TYPE_CHECKING:
    from busyaces_client.people.entrants import Entrant
    from busyaces_client.results.judge import Judge, Rejection

_MAX_REJECTIONS_SHOWN = 20
_COLUMNS = ("rank", "player", "played", "wins", "score", "moves")


def _time_in_its_zone(text: str) -> datetime:
    return parse_time(text).astimezone(datetime.fromisoformat(text.upper()).tzinfo)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option(
    "--seeds", type=SEEDS, required=True, help="The published seeds: 1-100,xmas or @FILE."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The results folder to fill.",
)
@roster_option
@team_option
@click.option(
    "--closes",
    type=Parsed("time", _time_in_its_zone),
    metavar="TIME",
    help="Reject what is dated later, such as 2030-01-31T18:00+01:00. Later runs keep it.",
)
@variant_option
@json_option
@encoding_option
def judge(
    paths: tuple[str, ...],
    seeds: list[str],
    out: Path,
    roster: str | None,
    team: str | None,
    closes: datetime | None,
    variant: str,
    as_json: bool,
) -> None:
    """Rank an inbox of solutions, with no server.

    A PATH is a folder or an archive, with a folder, archive, e-mail or journal from each entrant,
    or a download from Canvas, Moodle, Blackboard or Brightspace. Each entrant's best for each seed
    counts. Exits 1 if anything is rejected, and DIR.private/rejected.csv says why. Exits 2 if it is
    not known whose something is, and you answer in DIR.private/entrants.csv.
    """
    from busyaces.atomic import write_atomically
    from busyaces_client.cli.tournament.standings_output import print_standings
    from busyaces_client.people.entrants import settle
    from busyaces_client.results.judge import Judge
    from busyaces_client.results.judge_folder import JudgedFolder
    from busyaces_client.results.writer import writing

    if team and not roster:
        raise Failure("--team names a column of the roster: give --roster too")
    people = load_roster(roster, team=team) if roster else None
    with writing(out, print_note) as writer:
        folder = JudgedFolder(writer, paths, print_note)
        settled = settle(
            paths, out, print_note, roster=people, of_journals=True, encoding=given_encoding()
        )
        closes = closes or _earlier_deadline(folder.deadline_file)
        judging = Judge(seeds, variant)
        for item in settled.passed_over:
            judging.read(None, item.journals(given_encoding()))
        if not settled.entrants:  # The path may be wrong, and a ranking must not be lost to that.
            _print_rejections(judging.rejected)
            raise Failure(f"found no entrant in {', '.join(paths)}, so {out} is left as it was")
        _judge_hand_ins(judging, settled.entrants, closes)
        standings = folder.save([entrant.player for entrant in settled.entrants], judging)
        entrants_file = settled.save()
        if closes:
            write_atomically(folder.deadline_file, closes.isoformat().encode(), private=True)
    if as_json:
        print_standings(standings, len(seeds), as_json)
    else:  # Chosen seeds are no random sample, so a win rate's interval would mean nothing.
        rows = [[getattr(standing, name) for name in _COLUMNS] for standing in standings]
        print("\n".join(aligned([_COLUMNS, *rows], text_columns=[1])))
    sys.stdout.flush()
    _print_rejections(judging.rejected)
    _print_namesakes(settled.entrants, entrants_file)
    superseded = sum(1 for _ in judging.superseded())
    where = f": see {folder.rejected_file}" if judging.rejected or superseded else ""
    print_note(
        f"{counted(len(judging.best), 'journal')} counted, {superseded:,} superseded, "
        f"{len(judging.rejected):,} rejected{where}"
    )
    sys.exit(1 if judging.rejected else 0)


def _earlier_deadline(file: Path) -> datetime | None:
    if not file.exists():
        return None
    try:
        closes = _time_in_its_zone(file.read_text().strip())
    except ValueError as error:
        raise Failure(f"{file}: {error}. Give --closes") from None
    print_note(f"The deadline is still {closes.isoformat()}, until --closes gives another.")
    return closes


def _judge_hand_ins(judging: "Judge", entrants: "list[Entrant]", closes: datetime | None) -> None:
    from busyaces_client.people.entrants_file import JUDGED, LATE

    undated = []
    with progress("Judging", len(entrants)) as advance:
        for player, hand_ins in entrants:
            for hand_in in hand_ins:
                if not hand_in.time and not hand_in.serial:
                    undated.append(hand_in.source)
                if closes and (reason := hand_in.why_late(closes)):
                    judging.reject_as_late(player, hand_in.source, reason)
                    hand_in.row.status = LATE
                else:
                    judging.read(player, hand_in.journals(given_encoding()))
                    hand_in.row.status = JUDGED
            advance(1)
    if closes and undated:
        print_note(
            f"No date tells whether {counted(len(undated), 'hand-in')} came in time, "
            f"such as {undated[0]}: all count."
        )


def _print_rejections(rejected: "list[Rejection]") -> None:
    for row in rejected[:_MAX_REJECTIONS_SHOWN]:
        place = f"{row.file}:{row.line}" if row.line else row.file
        print_note(f"{place}: rejected: {row.reason}")
    if len(rejected) > _MAX_REJECTIONS_SHOWN:
        print_note(f"... and {len(rejected) - _MAX_REJECTIONS_SHOWN:,} more")


def _print_namesakes(entrants: "list[Entrant]", entrants_file: Path) -> None:
    """Only the judge can tell whether two senders with much the same name are one person."""
    from busyaces_client.people.names import account_name

    alike: defaultdict[str, set[str]] = defaultdict(set)
    for player, hand_ins in entrants:
        for hand_in in (hand_in for hand_in in hand_ins if not hand_in.platform):
            for name in filter(None, (hand_in.name, hand_in.id.rpartition("@")[0])):
                alike[account_name(name)].add(player)
    for group in sorted({tuple(sorted(group)) for group in alike.values() if len(group) > 1}):
        print_note(f"{' and '.join(group)} have like names but rank apart: see {entrants_file}")
