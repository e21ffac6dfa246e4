"""`busyaces grades`, and the grade sheet of `tournament standings --roster`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.protocol.columns import aligned
from busyaces.text import SHEET_ENCODING, counted, inert, quoted
from busyaces_client.cli.options import Parsed, encoding_option, given_encoding, jobs_option
from busyaces_client.cli.output import make_stdout_private, print_note
from busyaces_client.cli.roster_options import load_roster

if TYPE_CHECKING:
    from busyaces.tournament.ranking import Standing
    from busyaces_client.people.marks import Grade, Scale
    from busyaces_client.people.weeks import Week
    from busyaces_client.sdk.internal import InternalClient

_MAX_FAULTS_SHOWN = 5


def _scale(text: str) -> "Scale":
    from busyaces_client.people.marks import Scale

    return Scale(text)


@click.command()
@click.argument(
    "folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--roster",
    "roster_files",
    metavar="FILE",
    multiple=True,
    help="A class list, a gradebook or a token file. For a server's tournament and a gradebook, "
    "give it twice: the token file first.",
)
@click.option(
    "--into", metavar="COLUMN", help="Write the roster itself, with marks in this column."
)
@click.option(
    "--scale",
    type=Parsed("points", _scale),
    default="0=0,100=100",
    show_default=True,
    help="Win rates in percent and their marks, with straight lines between.",
)
@click.option(
    "--drop",
    type=click.IntRange(min=0),
    default=0,
    metavar="K",
    help="Leave out each person's K worst weeks.",
)
@click.option(
    "--confirm-zeros",
    is_flag=True,
    help="The programs that made no move are at fault, and not this machine. This is remembered.",
)
@click.option(
    "--feedback",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a page for each person there.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="FILE",
    help="The CSV file to write. Only you can read it.",
)
@jobs_option
@encoding_option
def grades(
    folders: tuple[Path, ...],
    roster_files: tuple[str, ...],
    into: str | None,
    scale: "Scale",
    drop: int,
    confirm_zeros: bool,
    feedback: Path | None,
    out: Path,
    jobs: int,
) -> None:
    """Turn results into marks and feedback.

    A DIR is a run, a judged inbox or an export. Several, or the rounds of one, are weeks, and
    the mark is the mean of the weeks' marks. It is blank for whoever could not play through no
    fault of their own. Exits 1 if a folder fails its audit or is unfinished. Exits 2 if it is not
    known whose a hand-in is, and you answer in DIR.private/entrants.csv.
    """
    from busyaces_client.people.feedback import FeedbackPages
    from busyaces_client.people.grade_sheet import marks_sheet
    from busyaces_client.people.gradebook import Gradebook
    from busyaces_client.people.marks import Grade
    from busyaces_client.people.own_files import OwnFiles
    from busyaces_client.people.students import students_of, students_without_roster
    from busyaces_client.people.weeks import UNFINISHED
    from busyaces_client.workers import open_workers

    if into and not roster_files:
        raise Failure("--into names a column of the roster: give --roster too")
    _require_fit_places(folders, out, feedback)
    own_files = OwnFiles()
    own_files.require_free(out, "--out")
    make_stdout_private()
    rosters = [load_roster(file) for file in roster_files]
    try:
        gradebook = Gradebook(rosters[-1], into) if into else None
    except ValueError as error:
        raise Failure(f"{roster_files[-1]}: {error}") from None
    if gradebook:
        _require_scale_for(gradebook.out_of)
    weeks = _audited_weeks(folders)
    if drop >= len(weeks):
        raise Failure(f"--drop {drop} leaves nothing of {counted(len(weeks), 'week')}")
    for week in weeks if confirm_zeros else ():
        week.confirm_zeros()
    students = (
        students_of(rosters, weeks, print_note) if rosters else students_without_roster(weeks)
    )
    if not students:
        raise Failure("there is no entrant to mark")
    marked = [Grade.of(student, scale, drop) for student in students]
    _require_mark_for_no_games(marked, scale)
    pages = FeedbackPages(feedback, marked, scale, own_files) if feedback else None
    notes: list[str] = []  # They follow the table, which would scroll them out of sight.
    if gradebook:
        own_files.write(out, gradebook.with_marks(marked, notes.append))
    else:
        columns = rosters[-1].columns if rosters else ["name", "id"]
        own_files.write(out, marks_sheet(columns, marked, scale))
    _print_grades(marked, out)
    for note in notes:
        print_note(note)
    if pages:
        with open_workers(jobs) as workers, progress("Feedback", pages.steps) as advance:
            pages.write(workers, advance, print_note)
    _tell_of_same_moves(weeks)
    _ask_about_zeros(weeks)
    unfinished = {o.week.results for s in students for o in s.outcomes if o.status == UNFINISHED}
    for folder in sorted(unfinished):
        print_note(f"{folder} is not finished: run its command again to resume it.")
    sys.exit(1 if unfinished else 0)


def _require_fit_places(folders: Sequence[Path], out: Path, feedback: Path | None) -> None:
    for place in filter(None, (out, feedback)):
        for folder in folders:
            if place.resolve().is_relative_to(folder.resolve()):
                raise Failure(f"{place} would name people in {folder}, which is for publishing")
    if not out.parent.is_dir():
        raise Failure(f"there is no folder {out.parent} for --out")
    if out.suffix.lower() in (".xlsx", ".ods"):
        raise Failure(f"--out is written as CSV: call it {out.with_suffix('.csv')}")


def _require_scale_for(out_of: float | None) -> None:
    """The default scale is out of 100."""
    source = click.get_current_context().get_parameter_source("scale")
    if source is click.core.ParameterSource.DEFAULT and out_of not in (None, 100):
        raise Failure(
            f"the column of --into is out of {out_of:g}: give a --scale, such as 0=0,100={out_of:g}"
        )


def _audited_weeks(folders: Sequence[Path]) -> "list[Week]":
    from busyaces_client.people.weeks import is_unfinished, weeks_of
    from busyaces_client.results.audit import Audit

    weeks: list[Week] = []
    for audit in [Audit(folder) for folder in folders]:
        if not is_unfinished(audit):
            with progress(f"Auditing {audit.folder}", audit.journal_count) as advance:
                audit.run(advance)
        if audit.faults:
            for fault in audit.faults[:_MAX_FAULTS_SHOWN]:
                print_note(str(fault))
            faults = counted(audit.fault_count, "fault")
            print_note(f"{audit.folder} fails its audit with {faults}, so no marks are written.")
            sys.exit(1)
        weeks += weeks_of(audit, given_encoding())
        if audit.hosted and audit.rounds and not audit.hosted.closed:
            ended = f"{len(audit.rounds)} of its {audit.hosted.rounds} rounds"
            print_note(f"{audit.folder} is still running, and has only {ended}.")
    (place, times), *_ = Counter(week.audit.folder.resolve() for week in weeks).most_common()
    if times > 1:
        raise Failure(f"{place} is given twice")
    if len({week.name for week in weeks}) < len(weeks):
        for week in weeks:
            week.name = str(week.audit.folder)
    return weeks


def _require_mark_for_no_games(marked: "Sequence[Grade]", scale: "Scale") -> None:
    """With `27=6,80=10`, it would be a guess that handing in nothing earns a 6."""
    from busyaces_client.people.entrants_file import PLAYED

    outcomes = (outcome for grade in marked for outcome in grade.student.outcomes)
    idle = next((o for o in outcomes if o.status != PLAYED and o.win_rate is not None), None)
    if idle and scale.points[0][0]:
        raise Failure(f"--scale gives no mark for {quoted(idle.status)}: begin it with 0=MARK")


def _print_grades(marked: "Sequence[Grade]", out: Path) -> None:
    from busyaces_client.people.marks import written

    weeks = [outcome.week for outcome in marked[0].student.outcomes]
    rows = [["name", "player", "status", *(inert(week.name) for week in weeks), "mark"]]
    late = 0
    for grade in marked:
        student = grade.student
        wins = [
            f"{o.wins}/{o.week.deals}" if o.win_rate is not None else "" for o in student.outcomes
        ]
        wins = [f"({text})" if i in grade.dropped else text for i, text in enumerate(wins)]
        is_late = any(outcome.is_late for outcome in student.outcomes)
        late += is_late
        status = f"{grade.status}, late" if is_late and grade.status != "late" else grade.status
        name = inert(student.person.name or student.person.id)
        rows.append([name, student.player, status, *wins, written(grade.mark)])
    print("\n".join(aligned(rows, text_columns=range(3))), flush=True)
    blank = sum(grade.mark is None for grade in marked)
    print_note(f"Wrote {counted(len(marked) - blank, 'mark')} to {out}.")
    if blank:
        print_note(f"{blank:,} left blank and not 0: the status says why.")
    if late:
        print_note(f"{late:,} handed in late. Nothing is taken off for what was played.")


def _tell_of_same_moves(weeks: "Sequence[Week]") -> None:
    from busyaces_client.bots.local import built_in_bots
    from busyaces_client.people.weeks import is_unfinished
    from busyaces_client.results.same_moves import notes_on_same_moves

    for week in (week for week in weeks if not is_unfinished(week.audit)):
        for note in notes_on_same_moves(week.audit, built_in_bots()):
            print_note(f"{week.name}: {note}")


def _ask_about_zeros(weeks: "Sequence[Week]") -> None:
    from busyaces_client.runner.bot_setup import error_in
    from busyaces_client.runner.logs import log_path

    in_doubt = [(week, player) for week in weeks for player in week.in_doubt()]
    for week, player in in_doubt:
        log = log_path(week.results, player, is_handed_in=True)
        cause = error_in(log.read_text("utf-8", "replace")) if log.is_file() else "it has no log"
        print_note(f"{week.name}: {player} made no move: {cause}")
    if in_doubt:
        print_note(
            f"Is this machine at fault for {counted(len(in_doubt), 'program')} with no move? If it "
            "lacks a library, install that and start again from `tournament run`. To give the rest "
            "the mark of 0%, add --confirm-zeros."
        )


async def print_standings_sheet(
    client: "InternalClient",
    name: str,
    path: str,
    standings: "Sequence[Standing]",
    *,
    running: str | None,
    has_figures: bool,
) -> None:
    """`running` names the round or tournament if it has not ended."""
    from busyaces_client.cli.tournament.removals import removals
    from busyaces_client.people.grade_sheet import standings_sheet

    make_stdout_private()
    roster = load_roster(path)
    if not roster.account_column:
        raise Failure(f"{path} has no account names: give the file that `tournament invite` wrote")
    players = {standing.player for standing in standings}
    removed = await removals(client, name, players)
    sheet = standings_sheet(
        roster, standings, removed, is_running=bool(running), has_figures=has_figures
    )
    if sys.stdout.isatty():
        print(sheet.decode(SHEET_ENCODING), end="")
    else:
        sys.stdout.buffer.write(sheet)
    sys.stdout.flush()
    if running:
        print_note(f"{running} is still running, so this sheet is not final.")
    if any(standing.rank is None for standing in standings):
        print_note("The results are blank, since they are hidden until the deals have closed.")
    if strangers := players - {person.account for person in roster.people}:
        print_note(f"The file lacks {counted(len(strangers), 'entrant')}: see the last rows.")
