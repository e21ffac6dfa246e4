"""`busyaces analyse`."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.game.errors import JournalError
from busyaces.protocol.columns import aligned
from busyaces.text import counted, printable, quoted
from busyaces_client.cli.options import cluster_option, jobs_option, json_option
from busyaces_client.cli.output import print_note
from busyaces_client.files.containers import Found
from busyaces_client.files.journals import FoundFile, can_be_read_again, file_in_folder, find_files

if TYPE_CHECKING:
    from busyaces_client.results.analysis import AnalysedGame, LossSummary

_Task = tuple[Found, bool]  # A journal, and whether its file has others.

_MAX_PLAYERS_IN_DETAIL = 4
_MIN_GAMES_FOR_WORKERS = 4  # Fewer are analysed in less time than workers take to start.


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
@click.option("--player", metavar="NAME", help="Only this player's games.")
@json_option
@jobs_option
@cluster_option
def analyse(
    paths: tuple[str, ...], player: str | None, as_json: bool, jobs: int, cluster: str | None
) -> None:
    """Find the moves that lost games, by what the player could see.

    A PATH is a results folder, or journals as `verify` takes them. Exits 1 if any journal could
    not be analysed, and 2 if none could.
    """
    from busyaces_client.results.analysis import LossSummary
    from busyaces_client.workers import open_workers

    files = [file for path in paths for file in _files(path)]
    total, journals = _journals(files, player)
    summaries: dict[str | None, LossSummary] = defaultdict(LossSummary)
    failures = 0
    jobs = jobs if total >= _MIN_GAMES_FOR_WORKERS else 1
    with (
        open_workers(jobs, cluster=cluster, tell=print_note) as workers,
        progress("Analysing", total) as advance,
    ):
        for game in workers.map(_analysed, journals):
            if isinstance(game, str):
                print_note(game)
                failures += 1
            elif as_json:
                print(_as_json(game))
            else:
                summaries[game.player].add(game)
            advance(1)
    if summaries:
        print(*map(printable, _summary_lines(summaries)), sep="\n")
    sys.exit(2 if failures == total else 1 if failures else 0)


def _files(path: str) -> list[FoundFile]:
    from busyaces_client.results.folder import MANIFEST, ResultsFolder

    if not Path(path, MANIFEST).is_file():
        return find_files([path])
    return [
        file_in_folder(name if isinstance(name, OSError) else str(Path(path, name)))
        for name in ResultsFolder(Path(path)).journal_files()
    ]


def _journals(files: list[FoundFile], player: str | None) -> tuple[int, Iterator[_Task]]:
    """How many there are, and each. Files are read twice and not held, unless they are pipes."""
    piped = {file: list(file.journals()) for file in files if file.size is None}
    players: set[str] = set()
    shared_files: set[str] = set()

    def each() -> Iterator[Found]:
        for file in files:
            for found in piped.get(file) or file.journals():
                if found.index_in_file > 1:
                    shared_files.add(found.file)
                if isinstance(found.journal, JournalError):
                    if found.is_journal:
                        yield found
                    continue
                players.add(name := found.journal.headers.get("player", "").lower())
                if player is None or name == player.lower():
                    yield found

    total = sum(1 for _ in each())
    if player is not None and players and player.lower() not in players:
        known = ", ".join(sorted(filter(None, players))[:20])
        hint = f"the players are {known}" if known else "the journals name no player"
        raise Failure(printable(f"there is no game by {quoted(player)}: {hint}"))
    if not total:
        raise Failure("there is no journal to analyse")
    return total, ((found, found.file in shared_files) for found in each())


def _analysed(task: _Task) -> "AnalysedGame | str":
    """The analysis, or a line that says why there is none."""
    from busyaces_client.results.analysis import analyse_journal

    found, is_shared = task
    index = found.index_in_file if is_shared else None
    try:
        if isinstance(found.journal, JournalError):
            raise found.journal
        return analyse_journal(found.journal, found.file, index)
    except JournalError as error:
        which = f" journal {index}:" if index else ""
        return f"{found.file}:{which} not analysed: {error}"


def _as_json(game: "AnalysedGame") -> str:
    analysis = game.analysis
    mistakes = [
        {
            "n": mistake.n,
            "move": mistake.move,
            "better": mistake.better[0],
            "before": mistake.before,
            "after": mistake.after,
            "kind": mistake.kind,
        }
        for mistake in analysis.mistakes
    ]
    return json.dumps(
        {
            "file": game.file,
            "index": game.index_in_file or 1,
            "seed": game.seed,
            "player": game.player,
            "status": analysis.status,
            "loss": analysis.loss,
            "mistakes": mistakes,
        }
    )


def _summary_lines(summaries: "dict[str | None, LossSummary]") -> Iterator[str]:
    """Players stay in the order in which they were read, since the analysis never ranks."""
    yield from aligned(
        [
            ["player", "games", "won", "lost by mistakes", "lost by bad luck", "loss a game"],
            *(
                [name, s.games, s.wins, s.lost_by_mistakes, s.lost_by_luck, f"{100 * s.loss:.1f}"]
                for name, s in summaries.items()
            ),
        ],
        text_columns=[0],
    )
    yield "The loss is the chance to win that was given away, in points of a hundred."
    if len(summaries) > _MAX_PLAYERS_IN_DETAIL:
        yield "For one player's mistakes, add --player NAME."
        return
    for name, summary in summaries.items():
        if details := [*_details(summary)]:
            yield from ["", *([f"{name}:"] if name else []), *details]


def _details(summary: "LossSummary") -> Iterator[str]:
    kinds = [
        [kind.words, summary.notable_by_kind[kind], f"{100 * loss / summary.games:.1f}"]
        for kind, loss in sorted(summary.loss_by_kind.items(), key=lambda item: -item[1])
    ]
    if kinds:
        heading = ["kind of mistake", "of a point or more", "loss a game"]
        yield from (f"  {line}" for line in aligned([heading, *kinds], text_columns=[0]))
    if summary.worst:
        yield "  The worst mistakes, one a game:"
    for mistake, game in summary.worst:
        yield f"    Seed {game.seed}, {game.analysis.status}. {mistake}"
        if can_be_read_again(game.file):
            yield f"      {game.replay_command(mistake)}"
    if unlucky := summary.first_unlucky:
        yield f"  Lost by bad luck, {counted(summary.lost_by_luck, 'game')}:"
        yield from (f"    {game.file} (seed {game.seed})" for game in unlucky)
        if more := summary.lost_by_luck - len(unlucky):
            yield f"    and {more:,} more"
