"""Requests that read: journals, listings, standings and watching."""

from msgspec import UNSET
from msgspec.structs import asdict

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.handlers.playing import find_game, owns
from busyaces.arena.records import GameRecord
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


async def journal(arena: Arena, session: Session, request: c.ShowJournal) -> Reply:
    game = request.game
    if game is None:
        await session.act_on_game(lambda live: [])
        assert session.live
        game = session.live.id
    record = await _readable(arena, session, game, request.key)
    await session.wait_if_long(record.n)
    return [journal_line(record)]


async def verify(arena: Arena, session: Session, request: c.Verify) -> Reply:
    return [GameLine.brief(await replayed(session, request.seed, request.variant, request.moves))]


async def replayed(session: Session, seed: str, variant: str, moves: list[str]) -> Game:
    await session.wait_if_long(len(moves))
    game = Game(seed, variant)
    try:
        replay(game, moves)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"move {refusal.n}: {refusal}", refusal.n) from None
    return game


async def games(arena: Arena, session: Session, request: c.Games) -> Reply:
    viewer = await session.logged_in()
    found = await arena.games.casual(
        request.status == PLAYING, request.player, viewer, request.after, GAMES_A_PAGE + 1
    )
    return await _page(arena, found, GAMES_A_PAGE)


async def watch(arena: Arena, session: Session, request: c.Watch) -> Reply:
    record = await _readable(arena, session, request.game, None)
    if record.hidden and (record.tournament or not await owns(session, record)):
        raise Refusal(
            ErrorCode.DENIED, f"game {record.id} cannot be watched until a tournament closes"
        )
    await session.wait_if_long(record.n)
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
    t = await arena.closer.current(request.name)
    entrants = await arena.entrants.listed(t.name) if t.closed is not None else []
    await session.wait_if_long(len(entrants))
    rows = [EntrantRow(e.player, e.attempt, "yes" if e.removed else "no") for e in entrants]
    return [*rows, tournament_line(TournamentLine, t)]


async def tournament_games(arena: Arena, session: Session, request: c.TournamentGames) -> Reply:
    t = await arena.closer.current(request.name)
    player = None
    if t.closed is None and not (player := await session.logged_in()):
        return [Note("Until the close, entrants see only their own games."), ListEnd(0)]
    found = await arena.tournaments.games(t.name, player, request.after, ROWS_A_PAGE + 1)
    return await _page(arena, found, ROWS_A_PAGE)


async def standings(arena: Arena, session: Session, request: c.Standings) -> Reply:
    t = await arena.closer.current(request.name)
    viewer = await session.logged_in()
    totals = await arena.tournaments.totals(t)
    await session.wait_if_long(len(totals))
    is_concealed = t.kind is Kind.BLIND and t.closed is None
    found = ranking.concealed(totals, viewer) if is_concealed else ranking.rank(t.kind, totals)
    rows = [StandingRow(**asdict(standing)) for standing in found]
    return [*rows, ListEnd(len(rows))]


async def _page(arena: Arena, games: list[str], size: int) -> Reply:
    records = await arena.games.load(games[:size])
    await arena.take_turn()
    rows = [game_line(GameRow, record) for record in records]
    return [*rows, ListEnd(len(rows), games[size - 1] if len(games) > size else UNSET)]


async def _readable(arena: Arena, session: Session, game: str, key: str | None) -> GameRecord:
    record = await find_game(arena, game)
    if session.live and session.live.id == game:
        key = session.live.key or key
    if not record.hidden or tokens.matches(key, record.key_hash) or await owns(session, record):
        return record
    raise Refusal(ErrorCode.DENIED, f"game {game} is its player's alone until a tournament closes")
