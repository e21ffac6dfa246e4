"""Requests that read games: journals, listings and watching."""

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.playing import find_game, owns
from busyaces.arena.reply_builders import best_row
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.rules import Game
from busyaces.game.seeds import daily_seed
from busyaces.game.status import PLAYING
from busyaces.game.verify import replay
from busyaces.protocol import commands as c
from busyaces.protocol.best_text import best_notes
from busyaces.protocol.replies import (
    BestEnd,
    BestRow,
    GameLine,
    GameRow,
    ListEnd,
    Note,
    Ok,
    ReplyLines,
)
from busyaces.protocol.reply_style import Detail, Format
from busyaces.store import tokens
from busyaces.store.damage import is_readable, restore
from busyaces.store.game_lines import game_line, journal_line, shown_seed
from busyaces.store.records import GameRecord
from busyaces.values import time_at

GAMES_A_PAGE = 100
_GAMES_A_READ = 250


async def journal(arena: Arena, session: Session, request: c.ShowJournal) -> ReplyLines:
    game = request.game
    if game is None:
        await session.share.wait_for(session.act_on_game(lambda live: []))
        assert session.live
        game = session.live.id
    record = await _readable(arena, session, game, request.key)
    restore(record)  # A damaged game's journal would pass for a forged one.
    return [journal_line(record)]


async def verify(arena: Arena, session: Session, request: c.Verify) -> ReplyLines:
    return [GameLine.brief(replayed(request.seed, request.variant, request.moves))]


def replayed(seed: str, variant: str, moves: list[str]) -> Game:
    game = Game(seed, variant)
    try:
        replay(game, moves)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"move {refusal.n}: {refusal}", refusal.n) from None
    return game


async def games(arena: Arena, session: Session, request: c.Games) -> ReplyLines:
    viewer = await session.logged_in()
    found, more = await arena.games.casual(
        request.status == PLAYING, request.player, viewer, request.after, GAMES_A_PAGE
    )
    if request.after and not found and not await arena.games.load([request.after], moves=False):
        cause = "the game that this page follows has been deleted: list from the start"
        raise Refusal(ErrorCode.NOT_FOUND, cause)
    rows = [
        game_line(GameRow, record)
        for record in await load_listed(arena, found)
        if not record.hidden or (viewer and record.player == viewer)  # It may be hidden by now.
    ]
    return [*rows, ListEnd(len(rows), more or UNSET)]


async def best(arena: Arena, session: Session, request: c.Best) -> ReplyLines:
    daily = daily_seed(time_at(arena.clock.now()))
    in_hand = (session.live and session.live.shown_seed) or daily
    seed = request.seed or (in_hand if session.format is Format.PEOPLE else daily)
    variant = request.variant or session.variant
    found = {one.game: one for one in await arena.games.best(seed, variant, GAMES_A_PAGE)}
    rows: dict[str | None, BestRow] = {}
    for record in filter(is_readable, await arena.games.load(list(found))):
        if record.hidden:
            raise Refusal(
                ErrorCode.DENIED, f"games on seed {seed} are hidden until a tournament closes"
            )
        ahead = sum((-row.score, row.n) < (-record.score, record.n) for row in rows.values())
        rows.setdefault(record.player, best_row(ahead + 1, record, found[record.id]))
    notes = best_notes(seed, list(rows.values())) if session.detail == Detail.BOARD else []
    if notes and not request.seed and in_hand != daily:
        other = ("your deal", in_hand) if seed == daily else ("the deal of the day", daily)
        notes.append("For {}, type best {}".format(*other))
    return [*rows.values(), *map(Note, notes), BestEnd(len(rows), seed, variant)]


async def watch(arena: Arena, session: Session, request: c.Watch) -> ReplyLines:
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
    return [*session.table_notes(game), line]


async def unwatch(arena: Arena, session: Session, request: c.Unwatch) -> ReplyLines:
    arena.spectators.leave(session, session.watching)
    return [Ok()]


async def load_listed(arena: Arena, games: list[str]) -> list[GameRecord]:
    """Without their moves. Damaged games are left out."""
    records: list[GameRecord] = []
    for start in range(0, len(games), _GAMES_A_READ):
        some = await arena.games.load(games[start : start + _GAMES_A_READ], moves=False)
        records += filter(is_readable, some)
    return records


async def _readable(arena: Arena, session: Session, game: str, key: str | None) -> GameRecord:
    record = await find_game(arena, game)
    if not record.hidden:
        record = await arena.jobs.current_game(record)
    if session.live and session.live.id == game:
        key = session.live.key or key
    if not record.hidden or tokens.matches(key, record.key_hash) or await owns(session, record):
        return record
    raise Refusal(ErrorCode.DENIED, f"game {game} is its player's alone until a tournament closes")
