"""A bot's games on a server: practice games, blind tournaments and open tournaments."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import count, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.protocol.replies import TournamentLine
from busyaces.tournament.choices import Kind
from busyaces_client.bots.interface import Forfeit, RunningBot
from busyaces_client.bots.jobs import BotJob, Jobs
from busyaces_client.bots.local import play_out, prompt_of
from busyaces_client.bots.referee import GameReport, NoFirstMove, referee
from busyaces_client.bots.turns import OnlineGame, prompt_for
from busyaces_client.bots.waiting import Waiting, published_seeds
from busyaces_client.sdk.position import Position

_ENDED_BY_SERVER = (ErrorCode.GAME_OVER, ErrorCode.CLOSED)
_PLAYED_ELSEWHERE = (ErrorCode.TAKEN, ErrorCode.STALE)
_PAUSE_BEFORE_RESUMING = 0.2


class FinishedGame(NamedTuple):
    """How a game ended. All but the journal are the fields of `busyaces bot --json`."""

    deal: int
    status: str
    score: int
    n: int
    reason: str | None
    game: str | None = None
    forfeited: bool = False
    last_lines: tuple[str, ...] = ()
    round: int | None = None
    journal: Journal | None = None  # That of a game on the server is fetched only if wanted.


def try_out(bot: RunningBot, tournament: TournamentLine) -> None:
    """Ask for a first move on a deal that does not count, in a line just like the tournament's.

    Raises `NoFirstMove`. The program is then ended, so that it carries nothing into a real game.
    """
    game = Game(1, tournament.variant)
    prompt = prompt_of(game)
    if tournament.kind == Kind.BLIND:
        clock = tournament.clock and float(tournament.clock)
        shown = replace(Position.of(game), tournament=tournament.name, deal=1, clock_left=clock)
        prompt = prompt_for(shown)
    bot.begin_game(math.inf)
    try:
        if (move := bot.choose(prompt)) and move not in game.view().legal():
            raise Forfeit(f"illegal move {move.text}: answer with one of the moves after legal=")
    except Forfeit as forfeit:
        raise NoFirstMove(GameReport(forfeit.reason, 0, bot.last_lines())) from None
    bot.stop(gently=True)


def practise(jobs: Jobs, variant: str, wants_journals: bool) -> AsyncIterator[FinishedGame]:
    """Play casual games on random deals."""

    async def play(job: BotJob, number: int) -> FinishedGame:
        finished = await _play(job, await job.client.new(variant=variant), number)
        return await _with_journal(job, finished) if wants_journals else finished

    return jobs.play(play, count(1))


async def play_blind(
    jobs: Jobs, waiting: Waiting, deals: int, wants_journals: bool = False
) -> AsyncIterator[FinishedGame]:
    """Play the deals that are left in a blind tournament, from the lowest that has not ended."""
    lowest = partial(jobs.all[0].client.next_now, waiting.name)
    while jobs.games_left and (first := await waiting.for_turn(lowest)):
        async for finished in _play_from(jobs, waiting.name, first, deals, wants_journals):
            yield finished


def _play_from(
    jobs: Jobs, name: str, first: Position, deals: int, wants_journals: bool
) -> AsyncIterator[FinishedGame]:
    """Play that deal. Several jobs go on from it by number, until the server refuses one.

    The refusal is not raised: if something is wrong, asking for the lowest deal will tell.
    """
    lowest, is_refused = first.deal or 1, False

    async def play(job: BotJob, deal: int) -> FinishedGame | None:
        nonlocal is_refused
        try:
            position = first if deal == lowest else await job.client.next_now(name, deal)
        except Refusal as refusal:
            is_refused |= refusal.code != ErrorCode.DONE or bool(refusal.awaits)
            return None
        finished = await _play_deal(job, position, deal)
        return await _with_journal(job, finished) if finished and wants_journals else finished

    numbers = range(lowest, deals + 1) if len(jobs.all) > 1 else [lowest]
    return jobs.play(play, takewhile(lambda deal: not is_refused, numbers))


async def play_open(jobs: Jobs, waiting: Waiting) -> AsyncIterator[FinishedGame]:
    """Play each seed of an open tournament on this machine, and submit the game."""

    async def find_deals() -> tuple[list[str], str]:
        shown = await jobs.all[0].client.tournament(waiting.name)
        return published_seeds(shown), shown.variant

    async def play(job: BotJob, deal: int) -> FinishedGame:
        game = Game(seed := seeds[deal - 1], variant)
        report = await job.think(partial(play_out, game, job.bot))
        moves = [move.text for move in game.history]
        await waiting.for_turn(partial(job.client.submit, waiting.name, seed, moves))
        journal = Journal.of(game, reason=report.reason)
        finished = FinishedGame(deal, game.status, game.score, game.n, None, journal=journal)
        return _with_forfeit(finished, report)

    seeds, variant = await waiting.for_turn(find_deals) or ([], "")
    async for finished in jobs.play(play, range(1, len(seeds) + 1)):
        yield finished


async def _play_deal(job: BotJob, position: Position, deal: int) -> FinishedGame | None:
    """None if the server has stopped the game, and does not say how it stands."""
    try:
        return await _play(job, position, deal)
    except Refusal as refusal:
        if refusal.code not in _ENDED_BY_SERVER:  # By the clock, or by the close.
            raise
    with suppress(Refusal):
        if (position := await job.client.state()).status != Status.PLAYING:
            job.bot.game_over(prompt_for(position))
            return _finished(position, deal)
    job.bot.stop()  # With no last position to show it, only a restart ends its game.
    await asyncio.sleep(_PAUSE_BEFORE_RESUMING)
    return None


async def _play(job: BotJob, position: Position, deal: int) -> FinishedGame:
    """A game that is taken away is taken back once, and left to whoever insists or has ended it.

    Once is no rival: a node that was frozen may carry out our own old `resume` late.
    """
    for may_take_back in (True, False):
        game = OnlineGame(job, position)
        try:
            report = await referee(game, job.bot, is_only_try=bool(position.tournament))
            return _with_forfeit(_finished(game.position, deal), report)
        except (asyncio.CancelledError, SystemExit):
            await game.leave()
            raise
        except Refusal as refusal:
            if refusal.code not in _PLAYED_ELSEWHERE:
                raise
        if may_take_back:
            await asyncio.sleep(_PAUSE_BEFORE_RESUMING)
            position = await job.client.resume(str(position.game), position.key)
            if position.status not in (Status.PLAYING, Status.TIMEOUT):
                break
    raise Refusal(
        ErrorCode.TAKEN,
        f"another `busyaces bot` or player on this account has taken over deal {deal}, so this "
        "one stops: run only one at a time, with --jobs to play several deals at once",
    )


async def _with_journal(job: BotJob, finished: FinishedGame) -> FinishedGame:
    return finished._replace(journal=await job.client.journal())


def _with_forfeit(finished: FinishedGame, report: GameReport) -> FinishedGame:
    if not report.reason:
        return finished
    return finished._replace(reason=report.reason, forfeited=True, last_lines=report.last_lines)


def _finished(last: Position, deal: int) -> FinishedGame:
    return FinishedGame(
        deal, last.status, last.score, last.n, last.reason, last.game, round=last.round
    )
