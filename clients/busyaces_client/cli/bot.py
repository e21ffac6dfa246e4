"""`busyaces bot`."""

import json
import math
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click
from click.core import ParameterSource

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MAX_MOVES
from busyaces.game.status import Status
from busyaces.text import counted, printable
from busyaces.tournament.choices import MAX_UNFINISHED, Kind
from busyaces_client.cli.bot_options import BOT, SECONDS, copy_to_stderr, exit_cleanly_on_signals
from busyaces_client.cli.connecting import (
    NAME,
    connect_option,
    find_login,
    name_option,
    on_server,
    token_option,
)
from busyaces_client.cli.options import cores, json_option, variant_option
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces.protocol.replies import TournamentLine
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.bots.online import FinishedGame
    from busyaces_client.bots.protocol_check import Finding
    from busyaces_client.sdk.internal import InternalClient
    from busyaces_client.sdk.position import Position

_PRACTICE_GAMES = 10
_WAIT_FOR_START = 10
_CHECK_TIMEOUT = 5
# A blind deal can be played only once, so stop a bot that keeps forfeiting.
_MAX_FORFEITS_IN_A_ROW = 5
_MEND_IT = "mend it, try it with --check, and run this again"


@click.command()
@click.argument("spec", metavar="BOT", type=BOT)
@connect_option
@name_option
@token_option
@click.option("--tournament", type=NAME, help="The tournament to play.")
@click.option("--stay", is_flag=True, help="Wait for each round, until the tournament ends.")
@click.option("--practice", is_flag=True, help="Play casual games on random deals instead.")
@click.option("--check", is_flag=True, help="Only try the program's manners, with no server.")
@click.option(
    "--sandbox/--no-sandbox", help="Confine the program, as `tournament run --bots` does."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep each game's journal in this folder.",
)
@click.option(
    "--games",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"Stop after this many.  [default: all, or {_PRACTICE_GAMES} for practice]",
)
@click.option(
    "--jobs",
    type=click.IntRange(1, MAX_UNFINISHED),
    default=1,
    metavar="N",
    help="Play this many deals at once, each with its own process of the bot.  [default: 1]",
)
@variant_option
@click.option(
    "--move-timeout",
    type=SECONDS,
    default="60",
    help="Resign for a program that is silent for this long.  "
    f"[default: 60, or {_CHECK_TIMEOUT} with --check]",
)
@click.option(
    "--patience",
    type=SECONDS,
    default="600",
    help="How long to wait for a server that went away.  [default: 600, or for ever with --stay]",
)
@json_option
def bot(
    spec: "BotSpec",
    connect: str,
    player: str | None,
    token: str | None,
    tournament: str | None,
    stay: bool,
    practice: bool,
    check: bool,
    sandbox: bool,
    out: Path | None,
    games: int | None,
    jobs: int,
    variant: str,
    move_timeout: float,
    patience: float,
    as_json: bool,
) -> None:
    """Put a bot on a server.

    BOT is random, greedy, expert, NAME=COMMAND or NAME=FOLDER. It plays on through a restart of
    the server, and the same command takes a blind tournament up where it was left.
    """
    from asyncio import CancelledError

    from busyaces_client.bots.jobs import Jobs
    from busyaces_client.bots.online import play_blind, play_open, practise, try_out
    from busyaces_client.bots.own_journals import prepare_folder
    from busyaces_client.bots.referee import NoFirstMove
    from busyaces_client.bots.stalls import StallWatch
    from busyaces_client.bots.waiting import Waiting
    from busyaces_client.runner.bot_setup import ready_bot

    exit_cleanly_on_signals()
    spec = spec._replace(is_confined=sandbox)
    source = click.get_current_context().get_parameter_source
    if check:
        for name in ("tournament", "stay", "practice", "out"):
            if source(name) == ParameterSource.COMMANDLINE:
                raise Failure(f"--check plays on no server: leave out --{name}")
        is_default = source("move_timeout") == ParameterSource.DEFAULT
        sys.exit(0 if _check(spec, _CHECK_TIMEOUT if is_default else move_timeout, as_json) else 1)
    if practice == bool(tournament):
        raise Failure("give one of --tournament NAME and --practice")
    if practice and stay:
        raise Failure("--stay waits for a tournament's rounds: leave it out with --practice")
    if stay and source("patience") == ParameterSource.DEFAULT:
        patience = float("inf")
    login = None  # Unless it is asked for, practice stays out of the player's own games.
    if tournament or player or token:
        login = find_login(connect, player, token, needed=True)
    if out:
        prepare_folder(out)
    spec = click.get_current_context().with_resource(ready_bot(spec, copy_to_stderr))
    if jobs > 1 and spec.is_built_in:  # In one process, each would think on the others' clocks.
        code = f"import busyaces_client; busyaces_client.built_in({spec.command!r}).run()"
        spec = spec._replace(command=code, argv=(sys.executable, "-P", "-c", code))
    bots = [
        StallWatch(spec.make_bot(move_timeout, copy_to_stderr), _warn_of_stall) for _ in range(jobs)
    ]

    async def play(client: "InternalClient") -> None:
        settings = await client.tournament(tournament) if tournament else None
        if settings:
            _require_same_variant(variant, settings)
            try_out(bots[0], settings)
        most = games or (math.inf if settings else _PRACTICE_GAMES)
        waiting = Waiting(tournament or "", stay, patience, print_note)
        async with Jobs(client, bots, most, cores()) as playing:
            if not settings:
                finished_games = practise(playing, variant, bool(out))
            elif settings.kind == Kind.OPEN:
                finished_games = play_open(playing, waiting)
            else:
                finished_games = play_blind(playing, waiting, settings.deals, bool(out))
            if out:
                finished_games = _keeping_journals(finished_games, out, settings)
            try:
                await _report_games(finished_games, games, settings, stay, as_json)
            except (CancelledError, SystemExit):
                _warn_of_clocks(playing.unfinished())
                raise

    try:
        on_server(connect, play, login=login, patience=patience, wait_for_start=_WAIT_FOR_START)
        for one in bots:
            one.stop(gently=True)
    except NoFirstMove as failure:
        _print_last_lines(failure.report.last_lines)
        raise Failure(
            f"the bot failed before its first move ({failure}), so no deal was given up: {_MEND_IT}"
        ) from None
    finally:
        for one in bots:
            one.stop()


def _warn_of_stall(stall: str) -> None:
    print_note(f"The bot is going round in circles: {stall}. It forfeits at {MAX_MOVES:,} moves.")


def _warn_of_clocks(unfinished: list["Position"]) -> None:
    if deals := sorted(one.deal for one in unfinished if one.deal and one.clock_left is not None):
        print_note(
            f"The clock runs on in {counted(len(deals), 'unfinished deal')} "
            f"({', '.join(map(str, deals))}): the same command goes on from there."
        )


def _require_same_variant(variant: str, tournament: "TournamentLine") -> None:
    source = click.get_current_context().get_parameter_source("variant")
    if source == ParameterSource.COMMANDLINE and variant != tournament.variant:
        raise Failure(f"{tournament.name} is {tournament.variant}: leave out --variant {variant}")


def _check(spec: "BotSpec", timeout: float, as_json: bool) -> bool:
    if spec.is_built_in:
        print_note(f"{spec.command} is built in, so there is nothing to check.")
        return True
    faults = 0
    for finding in _findings(spec, timeout):
        faults += not finding.passed
        text = printable(f"{finding.check}: {finding.advice or 'ok'}")
        print(json.dumps(finding._asdict()) if as_json else text, flush=True)
        _print_last_lines(finding.last_lines)
    print_note(f"{spec.name} has {counted(faults, 'fault')} to mend." if faults else "All is well.")
    return not faults


def _findings(spec: "BotSpec", timeout: float) -> Iterator["Finding"]:
    from busyaces_client.bots.interface import CannotStart
    from busyaces_client.bots.protocol_check import Finding, check_manners
    from busyaces_client.runner.bot_setup import ready_bot

    with ExitStack() as stack:
        try:
            bot = stack.enter_context(ready_bot(spec, copy_to_stderr))
        except CannotStart as error:
            yield Finding("start", False, str(error))
        else:
            yield from check_manners(bot.name, bot.argv, timeout, copy_to_stderr, bot.max_memory)


def _print_last_lines(lines: tuple[str, ...]) -> None:
    for line in lines:
        print_note(f"  {line}")


async def _keeping_journals(
    finished_games: AsyncIterator["FinishedGame"],
    folder: Path,
    tournament: "TournamentLine | None",
) -> AsyncIterator["FinishedGame"]:
    from busyaces_client.bots.own_journals import save_journal

    async for finished in finished_games:
        assert finished.journal
        save_journal(folder, finished.journal, finished.deal, tournament)
        yield finished


async def _report_games(
    finished_games: AsyncIterator["FinishedGame"],
    limit: int | None,
    tournament: "TournamentLine | None",
    stay: bool,
    as_json: bool,
) -> None:
    """Print each game as it ends, and then a summary. Stop after `limit` games."""
    played = wins = score = 0
    forfeits: list[FinishedGame] = []  # The latest games, back to one that was no forfeit.
    try:
        async for finished in finished_games:
            played += 1
            wins += finished.status == Status.WON
            score += finished.score
            print(_as_json(finished) if as_json else _as_text(finished), flush=True)
            _print_last_lines(finished.last_lines)
            if played == limit:
                break
            if tournament and _has_deals_after(finished, tournament):
                forfeits = [*forfeits, finished] if finished.forfeited else []
                if len(forfeits) == _MAX_FORFEITS_IN_A_ROW:
                    _stop_for(forfeits)
    except Refusal as refusal:
        if refusal.code != ErrorCode.CLOSED or not (played or stay):
            raise
        print_note(f"Stopped: {refusal}")
    summary = f"Played {counted(played, 'game')}: {wins:,} won, score {score:,}."
    print_note(summary if played else "There is no deal left to play.")


def _has_deals_after(finished: "FinishedGame", tournament: "TournamentLine") -> bool:
    """Blind ones, which a bot that keeps forfeiting would waste."""
    is_last = finished.deal >= tournament.deals and finished.round == tournament.rounds
    return tournament.kind == Kind.BLIND and not is_last


def _stop_for(forfeits: list["FinishedGame"]) -> NoReturn:
    advice = f"so its other deals are spared: {_MEND_IT}"
    cause = forfeits[-1].reason
    print_note(f"Stopped: the bot forfeited {len(forfeits)} games in a row ({cause}), {advice}.")
    sys.exit(1)


def _as_json(finished: "FinishedGame") -> str:
    return json.dumps({k: v for k, v in finished._asdict().items() if k != "journal"})


def _as_text(finished: "FinishedGame") -> str:
    game = f", game {finished.game}" if finished.game else ""
    reason = f" ({finished.reason})" if finished.reason else ""
    round = f"round {finished.round}, " if finished.round else ""
    return (
        f"{round}deal {finished.deal}: {finished.status}, score {finished.score}, "
        f"{counted(finished.n, 'move')}{game}{reason}"
    )
