"""A bot's games on a server: practice games, blind tournaments and open tournaments."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import GameLine, TournamentLine
from busyaces.tournament.choices import Kind
from busyaces_client.bots.interface import Forfeit, Prompt, RunningBot
from busyaces_client.bots.local import play_out, prompt_of
from busyaces_client.bots.referee import GameReport, NoFirstMove, referee
from busyaces_client.bots.waiting import Waiting, published_seeds
from busyaces_client.sdk.client import Client
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.position import Position, view_of

# A bot is never shown `game`, `key` or `seed`. Each would let it find a practice game's stock.
_OPTIONAL_FIELDS = ("move", "card", "reason", "tournament", "deal", "clock_left")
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
    journal: Journal | None = None  # Only for a game that was played in this process.


def try_out(bot: RunningBot, tournament: TournamentLine) -> None:
    """Ask for a first move on a deal that does not count, in a line just like the tournament's.

    Raises `NoFirstMove`. The program is then ended, so that it carries nothing into a real game.
    """
    game = Game(1, tournament.variant)
    prompt = prompt_of(game)
    if tournament.kind == Kind.BLIND:
        clock = tournament.clock and float(tournament.clock)
        shown = replace(Position.of(game), tournament=tournament.name, deal=1, clock_left=clock)
        prompt = _prompt_for(shown)
    bot.begin_game(math.inf)
    try:
        if (move := bot.choose(prompt)) and move not in game.view().legal():
            raise Forfeit(f"illegal move {move.text}: answer with one of the moves after legal=")
    except Forfeit as forfeit:
        raise NoFirstMove(GameReport(forfeit.reason, 0, bot.last_lines())) from None
    bot.stop(gently=True)


async def practise(client: Client, bot: RunningBot, variant: str) -> AsyncIterator[FinishedGame]:
    """Play casual games on random deals, without end."""
    for number in count(1):
        yield await _play(client, bot, await client.new(variant=variant), number)


async def play_blind(
    client: InternalClient, bot: RunningBot, waiting: Waiting
) -> AsyncIterator[FinishedGame]:
    """Play the deals that are left in a blind tournament, beginning with an unfinished one."""
    while position := await waiting.for_turn(partial(client.next_now, waiting.name)):
        deal = position.deal or 0
        try:
            yield await _play(client, bot, position, deal)
        except Refusal as refusal:
            if refusal.code not in _ENDED_BY_SERVER:  # By the clock, or by the close.
                raise
            with suppress(Refusal):
                if (position := await client.state()).status != Status.PLAYING:
                    bot.game_over(_prompt_for(position))
                    yield _finished(position, deal)
                    continue
            bot.stop()  # With no last position to show it, only a restart ends its game.
            await asyncio.sleep(_PAUSE_BEFORE_RESUMING)


async def play_open(
    client: InternalClient, bot: RunningBot, waiting: Waiting
) -> AsyncIterator[FinishedGame]:
    """Play each seed of an open tournament in this process, and submit the game."""

    async def find_deals() -> tuple[list[str], str]:
        shown = await client.tournament(waiting.name)
        return published_seeds(shown), shown.variant

    seeds, variant = await waiting.for_turn(find_deals) or ([], "")
    for deal, seed in enumerate(seeds, 1):
        game = Game(seed, variant)
        report = play_out(game, bot)
        moves = [move.text for move in game.history]
        await waiting.for_turn(partial(client.submit, waiting.name, seed, moves))
        journal = Journal.of(game, reason=report.reason)
        finished = FinishedGame(deal, game.status, game.score, game.n, None, journal=journal)
        yield _with_forfeit(finished, report)


async def _play(client: Client, bot: RunningBot, position: Position, deal: int) -> FinishedGame:
    """A game that is taken away is taken back once, and left to whoever insists or has ended it.

    Once is no rival: a node that was frozen may carry out our own old `resume` late.
    """
    for may_take_back in (True, False):
        game = _OnlineGame(client, position)
        try:
            report = await referee(game, bot, is_only_try=bool(position.tournament))
            return _with_forfeit(_finished(game.position, deal), report)
        except Refusal as refusal:
            if refusal.code not in _PLAYED_ELSEWHERE:
                raise
        if may_take_back:
            await asyncio.sleep(_PAUSE_BEFORE_RESUMING)
            position = await client.resume(str(position.game), position.key)
            if position.status not in (Status.PLAYING, Status.TIMEOUT):
                break
    raise Refusal(
        ErrorCode.TAKEN,
        f"another `busyaces bot` or player on this account has taken over deal {deal}, so this "
        "one stops: run only one at a time",
    )


def _with_forfeit(finished: FinishedGame, report: GameReport) -> FinishedGame:
    if not report.reason:
        return finished
    return finished._replace(reason=report.reason, forfeited=True, last_lines=report.last_lines)


def _finished(last: Position, deal: int) -> FinishedGame:
    return FinishedGame(
        deal, last.status, last.score, last.n, last.reason, last.game, round=last.round
    )


class _OnlineGame:
    def __init__(self, client: Client, position: Position) -> None:
        self._client = client
        self.position = position

    def prompt(self) -> Prompt:
        return _prompt_for(self.position)

    async def play(self, move: Move) -> None:
        self.position = await self._client.play(move.text)

    async def end(self, status: Status) -> None:
        # Only the server can time a game out, so a bot that is too slow resigns here.
        self.position = await self._client.resign()


def _prompt_for(position: Position) -> Prompt:
    return Prompt(position.n, position.status, partial(view_of, position), partial(_line, position))


def _line(position: Position, clock_left: float | None) -> str:
    optional = {name: getattr(position, name) for name in _OPTIONAL_FIELDS}
    if clock_left is not None:
        optional["clock_left"] = clock_left
    line = GameLine(
        variant=position.variant,
        n=position.n,
        status=position.status,
        score=position.score,
        stock=position.stock,
        waste=list(position.waste),
        foundations=list(position.foundations),
        tableau=list(position.tableau),
        legal=list(position.legal),
        **{name: value for name, value in optional.items() if value is not None},
    )
    return encode([line])
