"""Requests that read: journals, listings, standings and watching."""

from msgspec import UNSET

from busyaces.arena import tokens
from busyaces.arena.handlers.playing import find_game, owns
from busyaces.arena.records import GameRecord
from busyaces.arena.reply_builders import game_line, journal_line, shown_seed, tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.rules import Game
from busyaces.game.verify import replay
from busyaces.protocol import commands as c
from busyaces.protocol.board import draw_table
from busyaces.protocol.replies import (
    EntrantRow,
    GameLine,
    GameRow,
    Listed,
    Note,
    Ok,
    Reply,
    TournamentLine,
    TournamentRow,
)
from busyaces.tournament import ranking

GAMES_A_PAGE = 100
ROWS_A_PAGE = 1000


async def journal(session: Session, request: c.ShowJournal) -> Reply:
    game = request.game
    if game is None:
        await session.at_table(lambda table: [])
        assert session.table
        game = session.table.id
    record = await _readable(session, game, request.key)
    await session.wait_if_long(record.n)
    return [journal_line(record)]


async def verify(session: Session, request: c.Verify) -> Reply:
    return [GameLine.brief(await replayed(session, request.seed, request.variant, request.moves))]


async def replayed(session: Session, seed: str, variant: str, moves: list[str]) -> Game:
    await session.wait_if_long(len(moves))
    game = Game(seed, variant)
    try:
        replay(game, moves)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"move {refusal.n}: {refusal}", refusal.n) from None
    return game


async def games(session: Session, request: c.Games) -> Reply:
    viewer = await session.logged_in()
    found = await session.arena.store.games.casual(
        request.status == "playing", request.player, viewer, request.after, GAMES_A_PAGE + 1
    )
    return await _page(session, found, GAMES_A_PAGE)


async def watch(session: Session, request: c.Watch) -> Reply:
    record = await _readable(session, request.game, None)
    if record.hidden and (record.tournament or not await owns(session, record)):
        raise Refusal(
            ErrorCode.DENIED, f"game {record.id} cannot be watched until a tournament closes"
        )
    await session.wait_if_long(record.n)
    game = session.arena.gallery.join(session, record)
    line = GameLine.position(game)
    line.game, line.seed, line.variant = record.id, shown_seed(record), record.variant
    line.player = record.player
    if session.detail != "board":
        return [line]
    return [*map(Note, draw_table(game.view(), game.n, game.status, game.score)), line]


async def unwatch(session: Session, request: c.Unwatch) -> Reply:
    session.arena.gallery.leave(session, session.watching)
    return [Ok()]


async def tournaments(session: Session, request: c.Tournaments) -> Reply:
    found = await session.arena.store.tournaments.listed(request.after or "", ROWS_A_PAGE + 1)
    rows = [tournament_line(TournamentRow, t) for t in found[:ROWS_A_PAGE]]
    return [*rows, Listed(len(rows), rows[-1].name if len(found) > len(rows) else UNSET)]


async def tournament(session: Session, request: c.ShowTournament) -> Reply:
    arena = session.arena
    t = await arena.closer.current(request.name)
    entrants = await arena.store.entrants.listed(t.name) if t.closed is not None else []
    await session.wait_if_long(len(entrants))
    rows = [EntrantRow(e.player, e.attempt, "yes" if e.removed else "no") for e in entrants]
    return [*rows, tournament_line(TournamentLine, t)]


async def tournament_games(session: Session, request: c.TournamentGames) -> Reply:
    t = await session.arena.closer.current(request.name)
    player = None
    if t.closed is None and not (player := await session.logged_in()):
        return [Note("Until the close, entrants see only their own games."), Listed(0)]
    store = session.arena.store
    found = await store.tournaments.games(t.name, player, request.after, ROWS_A_PAGE + 1)
    return await _page(session, found, ROWS_A_PAGE)


async def standings(session: Session, request: c.Standings) -> Reply:
    t = await session.arena.closer.current(request.name)
    viewer = await session.logged_in()
    totals = await session.arena.store.tournaments.totals(t)
    await session.wait_if_long(len(totals))
    is_sealed = t.kind == "blind" and t.closed is None
    rows = ranking.sealed(totals, viewer) if is_sealed else ranking.rank(t.kind, totals)
    return [*rows, Listed(len(rows))]


async def _page(session: Session, games: list[str], size: int) -> Reply:
    records = await session.arena.store.games.load(games[:size])
    await session.arena.take_turn()
    rows = [game_line(GameRow, record) for record in records]
    return [*rows, Listed(len(rows), games[size - 1] if len(games) > size else UNSET)]


async def _readable(session: Session, game: str, key: str | None) -> GameRecord:
    record = await find_game(session, game)
    if session.table and session.table.id == game:
        key = session.table.key or key
    if not record.hidden or tokens.matches(key, record.key_hash) or await owns(session, record):
        return record
    raise Refusal(ErrorCode.DENIED, f"game {game} is its player's alone until a tournament closes")
