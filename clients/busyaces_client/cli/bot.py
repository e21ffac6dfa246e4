"""`busyaces bot`."""

import json
import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import Status
from busyaces.text import counted
from busyaces.tournament.choices import Kind
from busyaces_client.cli.bot_options import BOT, SECONDS, exit_cleanly_on_signals
from busyaces_client.cli.connecting import (
    NAME,
    connect_option,
    credentials,
    name_option,
    on_server,
    token_option,
)
from busyaces_client.cli.options import json_option, variant_option
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.bots.online import FinishedGame
    from busyaces_client.sdk.internal import InternalClient

_PRACTICE_GAMES = 10
_WAIT_FOR_START = 10
# A blind deal can be played only once, so stop a bot that keeps forfeiting before its first move.
_MAX_FALSE_STARTS = 5


@click.command()
@click.argument("spec", metavar="BOT", type=BOT)
@connect_option
@name_option
@token_option
@click.option("--tournament", type=NAME, help="The tournament to play.")
@click.option("--practice", is_flag=True, help="Play casual games on random deals instead.")
@click.option(
    "--games",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"Stop after this many.  [default: all, or {_PRACTICE_GAMES} for practice]",
)
@variant_option
@click.option(
    "--move-timeout",
    type=SECONDS,
    default="60",
    show_default=True,
    help="Resign for a program that is silent for this long.",
)
@click.option(
    "--patience",
    type=SECONDS,
    default="600",
    show_default=True,
    help="How long to wait for a server that went away.",
)
@json_option
def bot(
    spec: "BotSpec",
    connect: str,
    player: str | None,
    token: str | None,
    tournament: str | None,
    practice: bool,
    games: int | None,
    variant: str,
    move_timeout: float,
    patience: float,
    as_json: bool,
) -> None:
    """Put a bot on a server.

    BOT is random, greedy, expert, or NAME=COMMAND. It plays on through a restart of the server,
    and the same command takes a blind tournament up where it was left.
    """
    from busyaces_client.bots.online import play_blind, play_open, practise

    if practice == bool(tournament):
        raise Failure("give one of --tournament NAME and --practice")
    login = credentials(player, token, needed=not practice)
    running_bot = spec.make_bot(move_timeout, _copy_to_stderr)

    async def play(client: "InternalClient") -> None:
        limit, blind_deals = games, None
        if not tournament:
            limit = games or _PRACTICE_GAMES
            finished_games = practise(client, running_bot, variant)
        elif (settings := await client.tournament(tournament)).kind == Kind.OPEN:
            seeds = settings.seeds or []
            finished_games = play_open(client, running_bot, tournament, seeds, settings.variant)
        else:
            blind_deals = settings.deals
            finished_games = play_blind(client, running_bot, tournament)
        await _report_games(finished_games, limit, blind_deals, as_json)

    exit_cleanly_on_signals()
    try:
        on_server(connect, play, login=login, patience=patience, wait_for_start=_WAIT_FOR_START)
        running_bot.stop(gently=True)
    finally:
        running_bot.stop()


def _copy_to_stderr(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.flush()


async def _report_games(
    finished_games: AsyncIterator["FinishedGame"],
    limit: int | None,
    blind_deals: int | None,
    as_json: bool,
) -> None:
    """Print each game as it ends, and then a summary. Stop after `limit` games."""
    played = wins = score = false_starts = 0
    try:
        async for finished in finished_games:
            played += 1
            wins += finished.status == Status.WON
            score += finished.score
            print(json.dumps(finished._asdict()) if as_json else _as_text(finished), flush=True)
            false_starts = false_starts + 1 if finished.forfeited and not finished.n else 0
            if played == limit:
                break
            if blind_deals and finished.deal < blind_deals and false_starts == _MAX_FALSE_STARTS:
                raise Failure(
                    f"the bot made no move in {false_starts} games running, so its other deals "
                    "are spared: mend it, try it with --practice, and run this again"
                )
    except Refusal as refusal:
        if refusal.code != ErrorCode.CLOSED or not played:
            raise
        print_note(f"Stopped: {refusal}")
    summary = f"Played {counted(played, 'game')}: {wins:,} won, score {score:,}."
    print_note(summary if played else "There is no deal left to play.")


def _as_text(finished: "FinishedGame") -> str:
    game = f", game {finished.game}" if finished.game else ""
    reason = f" ({finished.reason})" if finished.reason else ""
    return (
        f"deal {finished.deal}: {finished.status}, score {finished.score}, "
        f"{counted(finished.n, 'move')}{game}{reason}"
    )
