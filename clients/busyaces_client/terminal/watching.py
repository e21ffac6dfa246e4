"""Following somebody's game with the real rules, through dropped links and restarts."""

import asyncio
from collections.abc import AsyncIterator

from busyaces.game.errors import ErrorCode, JournalError, Refusal
from busyaces.game.journal import Journal
from busyaces.game.verify import opening
from busyaces.protocol.replies import GameLine, WatchEnded
from busyaces_client.sdk.connection import ConnectionLost, WrongServer
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.terminal.replay import Reel

MAX_LISTED = 500

_PAUSE = 0.2


async def follow(client: InternalClient, game: str) -> AsyncIterator[Reel]:
    """The same reel each time that it has grown, until no move can follow.

    Raises `Refusal` if the server does not allow the watch, or ends it.
    """
    reel = None
    while True:
        watching = False
        try:
            async for event in client.watch(game):
                watching = True
                if isinstance(event, WatchEnded):
                    raise Refusal(ErrorCode.CLOSED, event.message)
                reel = await _caught_up(client, game, reel, event)
                yield reel
                if reel.game.status not in ("playing", "lost"):  # A loss can be taken back.
                    return
        except ConnectionLost:
            if not watching:
                raise  # The client has used up its patience.
            await asyncio.sleep(_PAUSE)


async def _caught_up(client: InternalClient, game: str, reel: Reel | None, event: GameLine) -> Reel:
    n, move = event.n, event.move
    journal: Journal | None = None
    if reel is None or n > reel.game.n + bool(move):
        journal = await client.journal(game)
    try:
        if journal:
            reel = reel or Reel(opening(journal), journal.headers.get("player"))
            for missed in journal.moves[reel.game.n :]:
                reel.add(str(missed))
            reel.end(journal.headers.get("status"))
        assert reel
        if n == reel.game.n + 1:
            reel.add(str(move))
        if n == reel.game.n:
            reel.end(event.status)
    except (Refusal, JournalError) as error:
        raise WrongServer(f"the server's game does not follow the rules: {error}") from None
    return reel
