"""`busyaces tournament audit` and `report`, which need only a results folder."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.text import counted, needs_extra, printable
from busyaces.tournament.choices import Kind
from busyaces_client.cli.options import json_option
from busyaces_client.cli.output import print_note
from busyaces_client.files.atomic import write_atomically

if TYPE_CHECKING:
    from busyaces_client.results.audit import Audit

_MAX_FAULTS_SHOWN = 50

_folder_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


def _audited(folder: Path) -> "Audit":
    from busyaces_client.results.audit import Audit

    checked = Audit(folder)
    with progress("Replaying", checked.journal_count) as advance:
        checked.run(advance)
    return checked


@click.command()
@_folder_argument
@click.option("--commitment", metavar="HEX", help="The one published before play began.")
@click.option("--digest", metavar="HEX", help="The one published at the close.")
@json_option
def audit(folder: Path, commitment: str | None, digest: str | None, as_json: bool) -> None:
    """Check an export or a run, with no server.

    It derives every seed, replays every journal, and rebuilds the standings and the digest.
    Exits 0 if all agree, and 1 if not.
    """
    from busyaces_client.cli.tournament.standings_output import print_scoreboard

    checked = _audited(folder)
    checked.compare_with_published(commitment, digest)
    manifest, faults = checked.manifest, checked.faults
    unverified_claims = list(checked.unverified_claims())
    if as_json:
        found = {"journals": checked.journal_count, "commitment": manifest.commitment}
        lists = {"faults": [fault._asdict() for fault in faults], "on_trust": unverified_claims}
        summary = {"passed": not faults, **found, "digest": checked.digest, **lists}
        print(json.dumps(summary | {"fault_count": checked.fault_count}))
    elif not faults:
        print_scoreboard(checked.scoreboard, as_json=False)
        print()
    lines = [str(fault) for fault in faults[:_MAX_FAULTS_SHOWN]]
    if more := checked.fault_count - len(lines):
        lines.append(f"... and {more:,} more. --json lists the first {len(faults):,}.")
    lines += [f"On the manifest's word alone: {note}." for note in unverified_claims]
    if manifest.commitment:
        lines.append(f"commitment: {manifest.commitment}")
    lines.append(f"digest: {checked.digest}")
    if faults:
        lines.append(f"The audit FAILED, with {counted(checked.fault_count, 'fault')}.")
    else:
        lines.append(f"The audit passed: {counted(checked.journal_count, 'journal')} replayed.")
        if manifest.kind != Kind.LOCAL and not (digest and (commitment or not manifest.commitment)):
            what = "commitment and the digest" if manifest.commitment else "digest"
            lines.append(f"Now compare the {what} with what the organiser published.")
    print("\n".join(map(printable, lines)), file=sys.stderr if as_json else sys.stdout, flush=True)
    sys.exit(1 if faults else 0)


@click.command()
@_folder_argument
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where to write the page.  [default: DIR/report.html]",
)
def report(folder: Path, out: Path | None) -> None:
    """Write an export or a run up as one HTML page."""
    if not find_spec("matplotlib"):
        raise Failure(needs_extra("the report", "report"))
    checked = _audited(folder)
    from busyaces_client.results.report import page

    out = out or folder
    if out.is_dir():
        out /= "report.html"
        # The folder may be a stranger's, with a pipe or a link under this name.
        write_atomically(out, page(checked).encode())
    else:
        out.write_bytes(page(checked).encode())
    if checked.faults:
        print_note(
            f"Warning: the folder fails its audit, and the page says so. First: {checked.faults[0]}"
        )
    print(printable(str(out)))
