"""Requests that read: journals, listings, standings and watching."""

from collections.abc import Iterable
from itertools import chain

from msgspec import UNSET
from msgspec.structs import asdict

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.damage import is_readable, restore
from busyaces.arena.handlers.playing import find_game, owns
from busyaces.arena.records import GameRecord, Tournament
from busyaces.arena.reply_builders import game_line, journal_line, shown_seed, tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.game.verify import replay
from busyaces.protocol import commands as c
from busyaces.protocol.board import draw_table
from busyaces.protocol.replies import (
    EntrantRow,
    GameLine,
    GameRow,
    Line,
    ListEnd,
    Note,
    Ok,
    Reply,
    StandingRow,
    TournamentLine,
    TournamentRow,
)
from busyaces.protocol.styles import Detail
from busyaces.tournament import ranking
from busyaces.tournament.choices import Kind

GAMES_A_PAGE = 100
ROWS_A_PAGE = 1000
_GAMES_A_READ = 250


async def journal(arena: Arena, session: Session, request: c.ShowJournal) -> Reply:
    game = request.game
    if game is None:
        await session.share.wait_for(session.act_on_game(lambda live: []))
        assert session.live
        game = session.live.id
    record = await _readable(arena, session, game, request.key)
    restore(record)  # A damaged game's journal would pass for a forged one.
    return [journal_line(record)]


async def verify(arena: Arena, session: Session, request: c.Verify) -> Reply:
    return [GameLine.brief(replayed(request.seed, request.variant, request.moves))]


def replayed(seed: str, variant: str, moves: list[str]) -> Game:
    game = Game(seed, variant)
    try:
        replay(game, moves)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"move {refusal.n}: {refusal}", refusal.n) from None
    return game


async def games(arena: Arena, session: Session, request: c.Games) -> Reply:
    viewer = await session.logged_in()
    found, more = await arena.games.casual(
        request.status == PLAYING, request.player, viewer, request.after, GAMES_A_PAGE
    )
    return await _page(arena, found, more)


async def watch(arena: Arena, session: Session, request: c.Watch) -> Reply:
    record = await _readable(arena, session, request.game, None)
    if record.hidden and (record.tournament or not await owns(session, record)):
        raise Refusal(
            ErrorCode.DENIED, f"game {record.id} cannot be watched until a tournament closes"
        )
    game = arena.spectators.join(session, record)
    line = GameLine.position(game)
    line.game, line.seed, line.variant = record.id, shown_seed(record), record.variant
    line.player = record.player
    if session.detail != Detail.BOARD:
        return [line]
    return [*map(Note, draw_table(game.view(), game.n, game.status, game.score)), line]


async def unwatch(arena: Arena, session: Session, request: c.Unwatch) -> Reply:
    arena.spectators.leave(session, session.watching)
    return [Ok()]


async def tournaments(arena: Arena, session: Session, request: c.Tournaments) -> Reply:
    found = await arena.tournaments.listed(request.after or "", ROWS_A_PAGE + 1)
    rows = [tournament_line(TournamentRow, t) for t in found[:ROWS_A_PAGE]]
    return [*rows, ListEnd(len(rows), rows[-1].name if len(found) > len(rows) else UNSET)]


async def tournament(arena: Arena, session: Session, request: c.ShowTournament) -> Reply:
    t = await _finished_or_running(arena, session, request.name)
    t.seeds = await arena.tournaments.seeds(t.name)
    entrants = await arena.entrants.listed(t.name) if t.closed is not None else []
    rows = [EntrantRow(e.player, e.attempt, "yes" if e.removed else "no") for e in entrants]
    return [*rows, tournament_line(TournamentLine, t)]


async def tournament_games(arena: Arena, session: Session, request: c.TournamentGames) -> Reply:
    t = await _finished_or_running(arena, session, request.name)
    player = None
    if t.closed is None and not (player := await session.logged_in()):
        return [Note("Until the close, entrants see only their own games."), ListEnd(0)]
    found = await arena.tournaments.games(t.name, player, request.after, ROWS_A_PAGE + 1)
    more = found[ROWS_A_PAGE - 1] if len(found) > ROWS_A_PAGE else None
    return await _page(arena, found[:ROWS_A_PAGE], more)


async def standings(arena: Arena, session: Session, request: c.Standings) -> Iterable[Line]:
    t = await arena.jobs.current(request.name)
    if t.kind is Kind.BLIND and t.closed and not t.digest:
        await session.share.wait_for(arena.jobs.wait_until_games_ended(t.name))
    viewer = await session.logged_in()
    totals = await arena.tournaments.totals(t.name)
    is_concealed = t.kind is Kind.BLIND and t.closed is None
    found = ranking.concealed(t, totals, viewer) if is_concealed else ranking.rank(t, totals)
    rows = (StandingRow(**asdict(standing)) for standing in found)
    return chain(rows, [ListEnd(len(found))])


async def _finished_or_running(arena: Arena, session: Session, name: str) -> Tournament:
    """Clients expect a closed tournament to have a digest and no unfinished game."""
    t = await arena.jobs.current(name)
    if t.closed and not t.digest:
        return await session.share.wait_for(arena.jobs.wait_for_digest(name))
    return t


async def _page(arena: Arena, games: list[str], more: str | None) -> Reply:
    rows: Reply = []
    for start in range(0, len(games), _GAMES_A_READ):
        records = await arena.games.load(games[start : start + _GAMES_A_READ], moves=False)
        rows += [game_line(GameRow, record) for record in records if is_readable(record)]
    return [*rows, ListEnd(len(rows), more or UNSET)]


async def _readable(arena: Arena, session: Session, game: str, key: str | None) -> GameRecord:
    record = await find_game(arena, game)
    if not record.hidden:
        record = await arena.jobs.current_game(record)
    if session.live and session.live.id == game:
        key = session.live.key or key
    if not record.hidden or tokens.matches(key, record.key_hash) or await owns(session, record):
        return record
    raise Refusal(ErrorCode.DENIED, f"game {game} is its player's alone until a tournament closes")
