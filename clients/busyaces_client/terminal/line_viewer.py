"""Prints replays and watched games as plain lines."""

from typing import TYPE_CHECKING

from msgspec import to_builtins

from busyaces.game.status import Status
from busyaces.protocol.table_text import draw_cards
from busyaces.text import counted
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.reconnect_notice import ReconnectNotice
from busyaces_client.terminal.printing import say
from busyaces_client.terminal.replay import Replay
from busyaces_client.terminal.watching import MAX_LISTED, follow_game
from busyaces_client.terminal.wording import game_summary, reconnecting, sentence

if TYPE_CHECKING:
    from busyaces.solver.analysis import Analysis

_WORST_SHOWN = 3


def print_replay(replay: Replay, move: int | None) -> None:
    """Print the deal, each move and the last table. With `move`, print only the table after it."""
    say(sentence(replay.title))
    if move is None:
        _print_table(replay, 0)
        if moves := [line for frame in replay.frames[1:] for line in _move_lines(replay, frame.n)]:
            say(*moves)
            _print_table(replay, replay.game.n)
    else:
        say(*_move_lines(replay, move))
        _print_table(replay, move)
    if replay.analysis and move is None:
        print_analysis(replay.analysis)
    say(replay.verdict)


def print_analysis(analysis: "Analysis") -> None:
    say(str(analysis), *(f"  {mistake}" for mistake in analysis.notable[:_WORST_SHOWN]))


def _move_lines(replay: Replay, n: int) -> list[str]:
    chance = f" ({replay.analysis.chances[n]:.1%} to win)" if replay.analysis else ""
    return [f"{replay.frames[n]}{chance}", *(f"  ? {one}" for one in replay.mistakes_at(n))]


async def print_live(address: str, game: str | None) -> None:
    """Print a game's moves until it ends. With no game named, list the live games."""
    async with InternalClient(address, on_trouble=ReconnectNotice(reconnecting)) as client:
        if game is None:
            rows = await client.casual_games(MAX_LISTED, playing=True)
            lines = [f"{row.game} {game_summary(to_builtins(row))}" for row in rows]
            say(*lines, counted(len(rows), "live game"))
            return
        printed = None
        async for replay in follow_game(client, game):
            if printed is None:
                say(f"Watching {replay.title}.")
            elif moves := [str(frame) for frame in replay.frames[printed + 1 :]]:
                say(*moves)
            over = replay.game.status != Status.PLAYING
            if printed is None or over:
                _print_table(replay, replay.game.n)
            if over:
                say(replay.verdict)
                return
            printed = replay.game.n


def _print_table(replay: Replay, n: int) -> None:
    frame = replay.frames[n]
    say(*draw_cards(frame.view, n, frame.score))
