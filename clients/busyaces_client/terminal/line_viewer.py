"""Replays and watched games as lines of text."""

from msgspec import to_builtins

from busyaces.text import counted
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.reconnect_notice import ReconnectNotice
from busyaces_client.terminal.printing import say, table
from busyaces_client.terminal.replay import Reel
from busyaces_client.terminal.watching import MAX_LISTED, follow
from busyaces_client.terminal.wording import listed, reconnecting, sentence


def narrate(reel: Reel, move: int | None) -> None:
    """The deal, each move, and the table at the end. Or only the table after one move."""
    say(sentence(reel.title))
    if move is None:
        _table(reel, 0)
        if moves := [str(frame) for frame in reel.frames[1:]]:
            say(*moves)
            _table(reel, reel.game.n)
    else:
        say(str(reel.frames[move]))
        _table(reel, move)
    say(reel.verdict)


async def narrate_live(address: str, game: str | None) -> None:
    """A game until it ends, or with none named, the list of live games."""
    async with InternalClient(address, on_trouble=ReconnectNotice(reconnecting)) as client:
        if game is None:
            rows = await client.live_games(MAX_LISTED)
            lines = [f"{row.game} {listed(to_builtins(row))}" for row in rows]
            say(*lines, counted(len(rows), "live game"))
            return
        told = None
        async for reel in follow(client, game):
            if told is None:
                say(f"Watching {reel.title}.")
            elif moves := [str(frame) for frame in reel.frames[told + 1 :]]:
                say(*moves)
            over = reel.game.status != "playing"
            if told is None or over:
                _table(reel, reel.game.n)
            if over:
                say(reel.verdict)
                return
            told = reel.game.n


def _table(reel: Reel, n: int) -> None:
    frame = reel.frames[n]
    say(*table(frame.view, n, frame.score))
