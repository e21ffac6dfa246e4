"""`busyaces judge`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.text import counted
from busyaces_client.cli.options import SEEDS, encoding_option, json_option, variant_option
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.results.judge import Rejection
    from busyaces_client.results.judge_inbox import Sender

_MAX_REJECTIONS_SHOWN = 20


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
@variant_option
@json_option
@encoding_option
def judge(paths: tuple[str, ...], seeds: list[str], out: Path, variant: str, as_json: bool) -> None:
    """Rank an inbox of solutions, with no server.

    Each folder, .zip or e-mail sender directly under a PATH is an entrant. A loose file belongs to
    the player in its header, or else to its own name. Each entrant's best for each seed counts.
    Exits 1 if anything is rejected, and DIR/rejected.csv says why.
    """
    from busyaces_client.cli.tournament.standings_output import print_standings
    from busyaces_client.results.judge import SUPERSEDED, Judge
    from busyaces_client.results.judge_folder import REJECTED, JudgedFolder
    from busyaces_client.results.judge_inbox import entries_of
    from busyaces_client.results.writer import writing

    warnings: list[str] = []
    with writing(out, print_note) as writer:
        folder = JudgedFolder(writer, paths)
        entries = entries_of(paths, out, warnings.append)
        if not entries:
            raise Failure(f"there is nothing to judge in {', '.join(paths)}")
        judging = Judge(seeds, variant)
        with progress("Judging", len(entries)) as advance:
            for entry in entries:
                judging.read(entry)
                advance(1)
        players = folder.name_players(judging.senders)
        judgement = judging.judgement(players)
        rejected = [row for row in judgement.rejections if row.code != SUPERSEDED]
        if not players:  # The path may be wrong, and an earlier ranking must not be lost to that.
            _print_rejections(rejected)
            raise Failure(f"found no entrant, so {out} is left as it was")
        standings = folder.save(seeds, variant, players, judgement)
    print_standings(standings, len(seeds), as_json)
    sys.stdout.flush()
    _print_rejections(rejected)
    _print_namesakes(players)
    for player, files in judging.maybe_several_people(players).items():
        warnings.append(
            f"Warning: {files[0]} and {files[1]} both count for {player}. "
            "If different people sent them, put each one's files in a folder."
        )
    for warning in warnings:
        print_note(warning)
    superseded = len(judgement.rejections) - len(rejected)
    where = f": see {out / REJECTED}" if judgement.rejections else ""
    print_note(
        f"{counted(len(judgement.best), 'journal')} counted, {superseded:,} superseded, "
        f"{len(rejected):,} rejected{where}"
    )
    sys.exit(1 if rejected else 0)


def _print_rejections(rejected: "list[Rejection]") -> None:
    for row in rejected[:_MAX_REJECTIONS_SHOWN]:
        place = f"{row.file}:{row.line}" if row.line else row.file
        print_note(f"{place}: rejected: {row.reason}")
    if len(rejected) > _MAX_REJECTIONS_SHOWN:
        print_note(f"... and {len(rejected) - _MAX_REJECTIONS_SHOWN:,} more")


def _print_namesakes(players: "dict[Sender, str]") -> None:
    """Only the judge can tell whether two senders with much the same name are one person."""
    from busyaces_client.files.account_names import account_name
    from busyaces_client.results.judge_folder import ENTRANTS, wanted_name

    alike: defaultdict[str, set[str]] = defaultdict(set)
    for sender, player in players.items():
        for name in filter(None, (wanted_name(sender), sender.name)):
            alike[account_name(name)].add(player)
    for group in sorted({tuple(sorted(group)) for group in alike.values() if len(group) > 1}):
        print_note(f"{' and '.join(group)} have like names, and are ranked apart: see {ENTRANTS}")
