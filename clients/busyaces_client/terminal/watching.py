"""Following somebody's game with the real rules, through dropped links and restarts."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from busyaces.game.errors import ErrorCode, JournalError, Refusal
from busyaces.game.journal import Journal
from busyaces.game.verify import opening
from busyaces.protocol.encode import text_value
from busyaces_client.sdk.client import Client
from busyaces_client.sdk.connection import ConnectionLost, WrongServer
from busyaces_client.terminal.replay import Reel

MAX_LISTED = 500

_PAUSE = 0.2


async def live_games(client: Client) -> list[dict[str, Any]]:
    """The newest first."""
    rows: list[dict[str, Any]] = []
    after = ""
    while len(rows) < MAX_LISTED:
        reply = await client.request(f"games status=playing{after}", repeatable=True)
        rows += reply.rows
        if not reply.rows or not reply.fields.get("more"):
            break
        after = f" after={text_value(reply['more'])}"
    return [row for row in rows[:MAX_LISTED] if isinstance(row.get("game"), str)]


async def follow(client: Client, game: str) -> AsyncIterator[Reel]:
    """The same reel each time that it has grown, until no move can follow.

    Raises `Refusal` if the server does not allow the watch, or ends it.
    """
    reel = None
    while True:
        watching = False
        try:
            async for fields in client._watch(game):
                watching = True
                if fields.get("watching") == "no":
                    raise Refusal(ErrorCode.CLOSED, str(fields.get("message")))
                reel = await _caught_up(client, game, reel, fields)
                yield reel
                if reel.game.status not in ("playing", "lost"):  # A loss can be taken back.
                    return
        except ConnectionLost:
            if not watching:
                raise  # The client has used up its patience.
            await asyncio.sleep(_PAUSE)


async def _caught_up(client: Client, game: str, reel: Reel | None, fields: dict[str, Any]) -> Reel:
    n, move = fields.get("n"), fields.get("move")
    journal: Journal | None = None
    if reel is None or not isinstance(n, int) or n > reel.game.n + bool(move):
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
            reel.end(fields.get("status"))
    except (Refusal, JournalError) as error:
        raise WrongServer(f"the server's game does not follow the rules: {error}") from None
    return reel
