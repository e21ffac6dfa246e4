"""`busyaces tournament audit` and `report`, which need only a results folder."""

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.atomic import write_atomically
from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.text import counted, needs_extra, printable
from busyaces_client.cli.options import json_option
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.results.audit import Audit

_MAX_FAULTS_SHOWN = 50

_folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


def _published_options(function: Callable[..., None]) -> Callable[..., None]:
    for name, when in [
        ("record", "after the latest ruling"),
        ("digest", "at the close"),
        ("commitment", "before play began"),
    ]:
        option = click.option(f"--{name}", metavar="HEX", help=f"The one published {when}.")
        function = option(function)
    return function


def _audited(
    folder: Path, commitment: str | None, digest: str | None, record: str | None
) -> "Audit":
    from busyaces_client.results.audit import Audit

    checked = Audit(folder)
    with progress("Replaying", checked.journal_count) as advance:
        checked.run(advance)
    checked.compare_with_published(commitment, digest, record)
    return checked


@click.command()
@_folder_argument
@_published_options
@json_option
def audit(folder: Path, as_json: bool, **published: str | None) -> None:
    """Check an export or a run, with no server.

    It derives every seed, replays every journal, applies the rulings, and rebuilds the
    standings, the digest and the record. Exits 0 if all agree, and 1 if not. A forged export can
    agree with itself, so it is called verified only if you give the published hashes.
    """
    from busyaces_client.cli.tournament.standings_output import print_scoreboard
    from busyaces_client.results.audit import NO_RECORD

    checked = _audited(folder, **published)
    hashes, faults = checked.hashes, checked.faults
    unverified_claims = list(checked.unverified_claims())
    if as_json:
        found = {"journals": checked.journal_count, "commitment": hashes.get("commitment")}
        lists = {"faults": [fault._asdict() for fault in faults], "on_trust": unverified_claims}
        summary = {"passed": not faults, **found, "digest": hashes.get("digest"), **lists}
        more = {"fault_count": checked.fault_count, "record": hashes.get("record")}
        verdict = {"verdict": checked.verdict, "verified": checked.is_verified}
        print(json.dumps(summary | more | verdict))
    elif not faults:
        print_scoreboard(checked.scoreboard, as_json=False)
        print()
    lines = [str(fault) for fault in faults[:_MAX_FAULTS_SHOWN]]
    if others := checked.fault_count - len(lines):
        lines.append(f"... and {others:,} more. --json lists the first {len(faults):,}.")
    if not faults:
        lines += _summary(checked)
    lines += checked.notes_on_skipped_deals()
    lines += [f"On the manifest's word alone: {note}." for note in unverified_claims]
    if checked.lacks_record:
        lines.append(NO_RECORD)
    lines += [f"{name}: {value}" for name, value in hashes.items()]
    replayed = f"{counted(checked.journal_count, 'journal')} replayed"
    if faults:
        lines.append(f"The audit FAILED, with {counted(checked.fault_count, 'fault')}.")
    elif checked.verdict == "consistent":
        lines.append(f"The folder is consistent, but not verified: {replayed}.")
        if flags := ", ".join(f"--{name}" for name in checked.hashes_to_compare):
            lines.append(f"To verify it, give what the organiser published: {flags}.")
    else:
        lines.append(f"The audit passed: {replayed}.")
    print("\n".join(map(printable, lines)), file=sys.stderr if as_json else sys.stdout, flush=True)
    sys.exit(1 if faults else 0)


def _summary(checked: "Audit") -> list[str]:
    """Which rounds the standings count, and the rulings."""
    from busyaces_client.cli.tournament.standings_output import rounds_note
    from busyaces_client.results.rulings_file import describe

    manifest = checked.manifest
    lines = [f"Ruling {ruling.number}: {describe(ruling)}" for ruling in checked.rulings]
    if manifest.rounds:
        numbers = [one.round or 0 for one in checked.counted_rounds]
        lines.insert(0, rounds_note(numbers, manifest.rounds))
    return lines


@click.command()
@_folder_argument
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the page.  [default: DIR/report.html]",
)
@_published_options
def report(folder: Path, out: Path | None, **published: str | None) -> None:
    """Write an export or a run up as one HTML page, to publish.

    Entrants who made the same moves are named to you alone, and not on the page.
    """
    if not find_spec("matplotlib"):
        raise Failure(needs_extra("the report", "report"))
    from busyaces_client.bots.local import built_in_bots
    from busyaces_client.results.edits import is_other_than_report
    from busyaces_client.results.folder import REPORT
    from busyaces_client.results.report import page
    from busyaces_client.results.same_moves import notes_on_same_moves
    from busyaces_client.results.writer import locked

    named_file = out if out and not out.is_dir() else None
    target = named_file or (out or folder) / REPORT
    # A link under the usual name is replaced, and what it leads to is left alone.
    if (named_file or not target.is_symlink()) and is_other_than_report(target):
        raise Failure(f"{target} is there already, and is not a report: choose another --out")
    # No run may change the results while a page is being made to lie beside them.
    is_beside = folder.is_dir() and target.parent.resolve() == folder.resolve()
    with locked(folder) if is_beside else nullcontext():
        checked = _audited(folder, **published)
        html = page(checked).encode()
        if named_file:
            named_file.write_bytes(html)
        else:
            # The folder may be a stranger's, with a pipe or a link under this name.
            write_atomically(target, html)
        for note in notes_on_same_moves(checked, built_in_bots()):
            print_note(note)
    if checked.faults:
        print_note(
            f"Warning: the folder fails its audit, and the page says so. First: {checked.faults[0]}"
        )
    print(printable(str(target)))
