"""`busyaces bot`."""

import json
import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.text import counted
from busyaces.tournament.choices import Kind
from busyaces_client.cli.connecting import (
    BOT,
    NAME,
    SECONDS,
    connect_option,
    credentials,
    name_option,
    on_server,
    say,
    token_option,
    unwind_on_signals,
)
from busyaces_client.cli.options import json_option, variant_option

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import Entry
    from busyaces_client.bots.online import GameSummary
    from busyaces_client.sdk.internal import InternalClient

_PRACTICE_GAMES = 10
_WAIT_FOR_START = 10
# A deal is tried only once, so a bot that is plainly broken must not use them all up.
_MOST_FALSE_STARTS = 5


@click.command()
@click.argument("entry", metavar="BOT", type=BOT)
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
    entry: "Entry",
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
    program = entry.player(move_timeout, _pass_on)

    async def play(client: "InternalClient") -> None:
        if not tournament:
            endings = practise(client, program, variant)
            return await _follow(endings, games or _PRACTICE_GAMES, None, as_json)
        shown = await client.tournament(tournament)
        if shown.kind == Kind.OPEN:
            endings = play_open(client, program, tournament, shown.seeds or [], shown.variant)
            return await _follow(endings, games, None, as_json)
        return await _follow(play_blind(client, program, tournament), games, shown.deals, as_json)

    unwind_on_signals()
    try:
        on_server(connect, play, login=login, patience=patience, wait_for_start=_WAIT_FOR_START)
        program.stop(gently=True)
    finally:
        program.stop()


def _pass_on(said: bytes) -> None:
    sys.stderr.buffer.write(said)
    sys.stderr.flush()


async def _follow(
    endings: AsyncIterator["GameSummary"], most: int | None, sealed_deals: int | None, as_json: bool
) -> None:
    played = wins = score = false_starts = 0
    try:
        async for ending in endings:
            played += 1
            wins += ending.status == "won"
            score += ending.score
            print(json.dumps(ending._asdict()) if as_json else _described(ending), flush=True)
            false_starts = false_starts + 1 if ending.forfeited and not ending.n else 0
            if played == most:
                break
            if sealed_deals and ending.deal < sealed_deals and false_starts == _MOST_FALSE_STARTS:
                raise Failure(
                    f"the bot made no move in {false_starts} games running, so its other deals "
                    "are spared: mend it, try it with --practice, and run this again"
                )
    except Refusal as refusal:
        if refusal.code != ErrorCode.CLOSED or not played:
            raise
        say(f"Stopped: {refusal}")
    summary = f"Played {counted(played, 'game')}: {wins:,} won, score {score:,}."
    say(summary if played else "There is no deal left to play.")


def _described(ending: "GameSummary") -> str:
    game = f", game {ending.game}" if ending.game else ""
    reason = f" ({ending.reason})" if ending.reason else ""
    return (
        f"deal {ending.deal}: {ending.status}, score {ending.score}, "
        f"{counted(ending.n, 'move')}{game}{reason}"
    )
