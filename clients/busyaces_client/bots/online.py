"""A bot's games on a server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.rules import Game
from busyaces.game.seeds import parse_seeds
from busyaces.protocol.replies import GameLine
from busyaces_client.bots.player import Forfeit, Player, Turn
from busyaces_client.bots.referee import check_length, play_out
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.position import Position, view_of

# Not `game`, `key` or `seed`: each of them leads to the hidden cards of a practice game.
_ALSO_SHOWN = ("move", "card", "reason", "tournament", "deal", "clock_left")
_LOST_THE_GAME = ("taken", "stale", "game-over", "closed")
_PAUSE_WHEN_TAKEN = 0.2


class Ending(NamedTuple):
    deal: int
    status: str
    score: int
    n: int
    reason: str | None
    game: str | None = None
    forfeited: bool = False


async def practise(client: InternalClient, player: Player, variant: str) -> AsyncIterator[Ending]:
    for number in count(1):
        dealt = position = await client.new(variant=variant)
        while True:
            try:
                yield await _play(client, player, position, number)
                break
            except Refusal as refusal:
                if refusal.code != ErrorCode.TAKEN:  # As it can be once, by a node that was frozen.
                    raise
            await asyncio.sleep(_PAUSE_WHEN_TAKEN)
            position = await client.resume(str(dealt.game), dealt.key)


async def play_blind(client: InternalClient, player: Player, name: str) -> AsyncIterator[Ending]:
    while position := await client.next(name):
        deal = position.deal or 0
        try:
            yield await _play(client, player, position, deal)
        except Refusal as refusal:
            if refusal.code not in _LOST_THE_GAME:
                raise
            if refusal.code in ("game-over", "closed"):  # Its clock ran out, or the tournament's.
                with suppress(Refusal):
                    if (position := await client.state()).status != "playing":
                        player.game_over(_turn(position))
                        yield _ending(position, deal)
                        continue
                player.stop()  # There is no last position to show it.
            await asyncio.sleep(_PAUSE_WHEN_TAKEN)


async def play_open(
    client: InternalClient, player: Player, name: str, seeds: list[str], variant: str
) -> AsyncIterator[Ending]:
    for deal, seed in enumerate(parse_seeds(",".join(seeds)), 1):
        game = Game(seed, variant)
        reason = play_out(game, player)
        await client.submit(name, seed, [move.text for move in game.history])
        yield Ending(deal, game.status, game.score, game.n, reason, forfeited=bool(reason))


async def _play(client: InternalClient, player: Player, position: Position, deal: int) -> Ending:
    try:
        while position.status == "playing":
            check_length(position.n)
            move = player.choose(_turn(position))
            try:
                position = await (client.play(move.text) if move else client.resign())
            except Refusal as refusal:
                if move and refusal.code == ErrorCode.ILLEGAL_MOVE:
                    raise Forfeit(f"illegal move {move.text}: {refusal}") from None
                raise
    except Forfeit as forfeit:
        player.stop()
        return _ending(await client.resign(), deal)._replace(reason=forfeit.reason, forfeited=True)
    player.game_over(_turn(position))
    return _ending(position, deal)


def _ending(last: Position, deal: int) -> Ending:
    return Ending(deal, last.status, last.score, last.n, last.reason, last.game)


def _turn(position: Position) -> Turn:
    return Turn(position.n, view_of(position), partial(_shown, position))


def _shown(position: Position) -> GameLine:
    return GameLine(
        variant=position.variant,
        n=position.n,
        status=position.status,
        score=position.score,
        stock=position.stock,
        waste=list(position.waste),
        foundations=list(position.foundations),
        tableau=list(position.tableau),
        legal=list(position.legal),
        **{name: value for name in _ALSO_SHOWN if (value := getattr(position, name)) is not None},
    )
