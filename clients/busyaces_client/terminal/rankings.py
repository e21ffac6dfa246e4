"""A tournament's standings, and the best games on a deal, as lines for the player."""

from collections.abc import Sequence

from msgspec import UNSET

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.best_text import ON_TRUST, best_table
from busyaces.protocol.columns import aligned
from busyaces.protocol.replies import BestRow
from busyaces.text import counted
from busyaces.tournament.ranking import Standing
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.wording import deal_name

MAX_ROWS = 100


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
        [s.rank, s.player, s.played, s.wins, s.score, s.cost if has_cost else s.moves]
        for s in shown
    ]
    headings = ["rank", "player", "played", "wins", "score", "cost" if has_cost else "moves"]
    lines += _own_marked(aligned([headings, *rows], text_columns=[1]), shown, session.account.name)
    if len(standings) > len(shown):
        lines.append(f"And {len(standings) - len(shown):,} more.")
    if not any(s.rank for s in standings):
        lines += ["", "Ranks and the others' scores are hidden until the close."]
    return lines


async def best_lines(session: PlaySession, seed: str | None, how_to_log_in: str) -> list[str]:
    """Each player's best game on a deal. With no seed, it is the server's deal of the day."""
    variant = session.position.variant
    seed, games = await session.client.best(seed, variant)
    lines = [f"Best games: {deal_name(seed)}, {variant}", ""]
    if games:
        lines += _own_marked(best_table(games), games, session.account.name)
    else:
        lines.append("Nobody is on the list yet.")
    lines += ["", ON_TRUST]
    if session.is_own_server:
        lines.append("This server is your own. To meet friends, play with --connect HOST:PORT.")
    if not session.account.name:
        lines.append(f"Only games dealt after you log in count. {how_to_log_in}")
    return lines


def _own_marked(table: list[str], rows: Sequence[Standing | BestRow], own: str | None) -> list[str]:
    """Put `>` before the player's own line. The table's first line is its headings."""
    marks = [" ", *(">" if own and row.player == own else " " for row in rows)]
    return [mark + line for mark, line in zip(marks, table, strict=True)]
