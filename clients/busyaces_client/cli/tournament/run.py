"""`busyaces tournament run`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.text import counted
from busyaces_client.cli.connecting import BOT, SECONDS, say, unwind_on_signals
from busyaces_client.cli.options import SEEDS, jobs_option, json_option, variant_option

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import Entry
    from busyaces_client.results.folder import Result

_MAX_BOTS = 100


@click.command()
@click.option(
    "--bot",
    "bots",
    type=BOT,
    multiple=True,
    required=True,
    help="random, greedy, expert, or NAME=COMMAND. Give it once for each bot.",
)
@click.option("--seeds", type=SEEDS, required=True, help="Such as 1-1000,xmas or @FILE.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for journals, tables and logs.",
)
@variant_option
@jobs_option
@click.option(
    "--move-timeout",
    type=SECONDS,
    default="10",
    show_default=True,
    help="How long a program may think about one move.",
)
@json_option
def run(
    bots: tuple["Entry", ...],
    seeds: list[str],
    out: Path,
    variant: str,
    jobs: int,
    move_timeout: float,
    as_json: bool,
) -> None:
    """Play bots on the same deals, here, and compare them.

    The same command on the same folder resumes the run. Bots are not sandboxed.
    """
    from busyaces_client.cli.tournament.tables import print_outcome
    from busyaces_client.results.outcome import Outcome
    from busyaces_client.runner.run import Run

    name, times = Counter(bot.name for bot in bots).most_common(1)[0]
    if times > 1:
        raise Failure(f"{times} bots are called {name}: tell them apart with --bot NAME=COMMAND")
    if len(bots) > _MAX_BOTS:
        raise Failure(f"a run takes {_MAX_BOTS} bots at most")
    unwind_on_signals()
    contest = Run(out, bots, seeds, variant, move_timeout)
    faulty = set()

    def on_game(advance: Callable[[int], None], game: "Result") -> None:
        advance(1)
        if game.reason and game.player not in faulty:  # At once: it may do so for hours.
            faulty.add(game.player)
            hint = " (does it flush its output?)" * (game.status == "timeout" and not game.moves)
            say(f"{game.player} forfeits deal {game.deal}: {game.reason}{hint}")

    with contest.opened() as done:
        if done:
            say(
                f"Resuming: {done:,} of {counted(contest.size, 'game')} were played already. "
                "If you have changed a bot, choose another --out."
            )
        try:
            with progress("Playing", contest.size, done) as advance:
                contest.play(jobs, partial(on_game, advance))
        except SystemExit:
            say("Stopped. The same command resumes the run.")
            raise
    outcome = Outcome(contest.manifest, contest.results)
    for player in outcome.players:
        if forfeits := outcome.forfeits(player):
            say(
                f"{player} forfeited {counted(len(forfeits), 'game')}: see {contest.log_of(player)}"
            )
    print_outcome(outcome, as_json)
