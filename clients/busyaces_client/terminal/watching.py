"""Follows somebody's live game, checks its moves, and reconnects when the connection drops."""

import asyncio
from collections.abc import AsyncIterator

from busyaces.game.errors import ErrorCode, JournalError, Refusal
from busyaces.game.journal import Journal
from busyaces.game.status import Status
from busyaces.game.verify import opening
from busyaces.protocol.replies import GameLine, WatchEnded
from busyaces_client.sdk.connection import ConnectionLost, WrongServer
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.terminal.replay import Replay

MAX_LISTED = 500

_RETRY_SECONDS = 0.2


async def follow_game(client: InternalClient, game: str) -> AsyncIterator[Replay]:
    """Yield the same `Replay` each time that it changes, until no move can follow.

    Raises `Refusal` if the server does not allow the watch, or ends it.
    """
    replay = None
    while True:
        watching = False
        try:
            async for event in client.watch(game):
                watching = True
                if isinstance(event, WatchEnded):
                    raise Refusal(ErrorCode.CLOSED, event.message)
                replay = await _catch_up(client, game, replay, event)
                yield replay
                # A lost game may still go on, since its player can undo.
                if replay.game.status not in (Status.PLAYING, Status.LOST):
                    return
        except ConnectionLost:
            if not watching:
                raise  # The client has already tried to reconnect for as long as it may.
            await asyncio.sleep(_RETRY_SECONDS)


async def _catch_up(
    client: InternalClient, game: str, replay: Replay | None, event: GameLine
) -> Replay:
    """Apply an event to the replay. Any moves that were missed come from the game's journal."""
    n, move = event.n, event.move
    journal: Journal | None = None
    if replay is None or n > replay.game.n + bool(move):
        journal = await client.journal(game)
    try:
        if journal:
            replay = replay or Replay(opening(journal), journal.headers.get("player"))
            for missed in journal.moves[replay.game.n :]:
                replay.add(str(missed))
            replay.end(journal.headers.get("status"))
        assert replay
        if n == replay.game.n + 1:
            replay.add(str(move))
        if n == replay.game.n:
            replay.end(event.status)
    except (Refusal, JournalError) as error:
        raise WrongServer(f"the server's game does not follow the rules: {error}") from None
    return replay
