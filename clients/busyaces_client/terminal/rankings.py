"""A tournament's standings, and the best games on a deal, as lines for the player."""

from collections.abc import Sequence

from msgspec import UNSET

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.replies import BestRow
from busyaces.text import counted
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.wording import deal_name

MAX_ROWS = 100

_ON_TRUST = "This list is on trust: anybody can study a deal first, or ask a solver."


async def standings_lines(session: PlaySession) -> list[str]:
    """The standings of the tournament that the game on the table is in."""
    if not (tournament := session.tournament):
        raise Refusal(ErrorCode.BAD_REQUEST, "this game is in no tournament: type standings NAME")
    await tournament.refresh_total(session.account.name, session.position.round)
    standings, rounds = await session.client.standings_and_rounds(tournament.name)
    if rounds == 0:
        standings = await session.client.standings(tournament.name, session.position.round)
    lines = [total, ""] if (total := tournament.describe_total()) else []
    if rounds:
        lines.append(f"After {counted(rounds, 'round')}:")
    if not standings:
        return [*lines, "Nobody has entered yet."]
    shown = standings[:MAX_ROWS] + [
        s for s in standings[MAX_ROWS:] if s.player == session.account.name
    ]
    has_cost = standings[0].cost is not UNSET
    rows = [
        [s.rank, s.player, s.played, s.wins, s.score, s.cost if has_cost else s.moves, ""]
        for s in shown
    ]
    headings = ["rank", "player", "played", "wins", "score", "cost" if has_cost else "moves", ""]
    lines += _table(headings, rows, session.account.name)
    if len(standings) > len(shown):
        lines.append(f"And {len(standings) - len(shown):,} more.")
    if not any(s.rank for s in standings):
        lines += ["", "Ranks and the others' scores are hidden until the close."]
    return lines


async def best_lines(
    session: PlaySession, seed: str | None, variant: str, how_to_log_in: str
) -> list[str]:
    """Each player's best game on a deal. With no seed, it is the server's deal of the day."""
    try:
        seed, games = await session.client.best(seed, variant)
    except Refusal as refusal:
        if refusal.code != ErrorCode.UNKNOWN_COMMAND:
            raise
        cause = "this server is too old to list the best games: ask its operator to upgrade it"
        raise Refusal(refusal.code, cause) from None
    rows = [[g.rank, g.player, g.status, g.score, g.n, _marks(g)] for g in games]
    lines = [f"Best games: {deal_name(seed)}, {variant}", ""]
    if rows:
        headings = ["rank", "player", "result", "score", "moves", ""]
        lines += _table(headings, rows, session.account.name)
    else:
        lines.append("Nobody is on the list yet.")
    lines += ["", _ON_TRUST]
    if session.is_own_server:
        lines.append("This server is your own. To meet friends, play with --connect HOST:PORT.")
    if not session.account.name:
        lines.append(f"Only games dealt after you log in count. {how_to_log_in}")
    return lines


def _marks(game: BestRow) -> str:
    helps = ((game.undos, "undo"), (game.hints, "hint"))
    marks = [counted(count, noun) for count, noun in helps if count]
    return ", ".join(marks + ["repeat"] * (game.repeat == "yes"))


def _table(headings: list[str], rows: Sequence[Sequence[object]], player: str | None) -> list[str]:
    """The second column holds the names, and the last holds notes. `>` marks the player's row."""
    cells = [headings, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for index, (rank, name, *figures, note) in enumerate(cells):
        mark = ">" if index and name == player else " "
        right = map(str.rjust, figures, widths[2:])
        row = [mark + rank.rjust(widths[0]), name.ljust(widths[1]), *right, note]
        lines.append("  ".join(row).rstrip())
    return lines
