"""Requests about the connection's own game."""

from msgspec import UNSET

from busyaces.arena import tokens
from busyaces.arena.live_game import Table
from busyaces.arena.records import GameRecord
from busyaces.arena.session import Session, with_clock
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.rules import Game
from busyaces.game.seeds import random_seed
from busyaces.game.status import Status
from busyaces.game.view import View
from busyaces.protocol.commands import Auto, Board, Hint, New, Play, Resign, Resume, State
from busyaces.protocol.replies import GameLine, Hinted, Note, Reply


async def new(session: Session, request: New) -> Reply:
    arena = session.arena
    arena.new_games.spend(session.address)
    game = Game(request.seed or random_seed(), request.variant)
    key = tokens.new_token()
    record = GameRecord(
        tokens.new_game_id(),
        game.seed,
        game.variant,
        tokens.hashed(key),
        await session.logged_in(),
        score=game.score,
    )
    await arena.committer.add(record)
    arena.tally.games_started += 1
    return seat(session, Table(record, game, key))


async def resume(session: Session, request: Resume) -> Reply:
    arena = session.arena
    record = await find_game(session, request.game)
    has_key = tokens.matches(request.key, record.key_hash)
    if not has_key and not await owns(session, record):
        how = (
            "log in as its player"
            if record.tournament
            else "give its key=, or log in as its player"
        )
        wrong = "that key is wrong" if request.key and not record.tournament else "it is not yours"
        raise Refusal(ErrorCode.DENIED, f"game {record.id} cannot be resumed, as {wrong}: {how}")
    if record.sequence is not None:
        raise Refusal(
            ErrorCode.DENIED, f"game {record.id} is a submission: submit a better one instead"
        )
    if record.reason == "abandoned":
        raise Refusal(
            ErrorCode.LIMIT,
            f"game {record.id} was left for too long and has ended: journal still gives its moves",
        )
    if record.tournament:
        await arena.closer.current(record.tournament)
    return await take_over(session, record.id, request.key if has_key else None)


async def take_over(session: Session, game: str, key: str | None) -> Reply:
    arena = session.arena
    record = await arena.store.games.claim(game, arena.clock.now())
    table = await session.table_for(record, key)
    table.pause_clock(arena.clock.uptime())
    if table.game.status == record.status:
        return seat(session, table)
    session.sit(table)  # Its clock has run out, which must be stored before it is said.
    return await session.at_table(lambda table: seat(session, table))


def seat(session: Session, table: Table) -> Reply:
    session.sit(table)
    line = _position(table)
    line.key = table.key
    reply = session.drawn(table)
    if reply and not table.game.n:
        reply.append(Note("Type a move: d draws, w-7 puts the waste's card on column 7, 3-f sends"))
        reply.append(Note("column 3's card to a foundation. Also: hint, auto, rules, help."))
    return [*reply, line]


async def play(session: Session, request: Play) -> Reply:
    def act(table: Table) -> Reply:
        card = table.play(request.move, request.n, request.game)
        return session.after_move(table, request.move, card)

    return await session.at_table(act)


async def auto(session: Session, request: Auto) -> Reply:
    def act(table: Table) -> Reply:
        table.check(request.n, request.game)
        game = table.game
        game.require_playing()
        moves: list[Move] = []
        card = 0
        while (not moves or game.n < MAX_MOVES) and (move := game.view().safe_move()):
            card = table.play(move)
            moves.append(move)
        reply = session.after_move(table, moves[-1] if moves else None, card)
        assert isinstance(reply[-1], GameLine)
        reply[-1].moves = [move.text for move in moves]
        return reply

    return await session.at_table(act)


async def resign(session: Session, request: Resign) -> Reply:
    def act(table: Table) -> Reply:
        table.check(None, request.game)
        table.game.require_playing()
        table.game.end(Status.RESIGNED)
        return session.after_move(table, None)

    return await session.at_table(act)


async def hint(session: Session, request: Hint) -> Reply:
    views: list[View] = []

    def look(table: Table) -> Reply:
        if table.tournament:
            raise Refusal(ErrorCode.DENIED, "there are no hints in a tournament")
        table.game.require_playing()
        views.append(table.game.view())
        return []

    await session.at_table(look)
    try:
        return [Hinted(*await session.arena.advisor.advise(views[-1]))]
    except Refusal as refusal:
        session.arena.tally.limited["hints"] += refusal.code == ErrorCode.LIMIT
        raise


async def state(session: Session, request: State) -> Reply:
    return await session.at_table(lambda table: [*how_to_resume(session), _position(table)])


async def board(session: Session, request: Board) -> Reply:
    def look(table: Table) -> Reply:
        line = GameLine.brief(table.game)
        line.game = table.id
        return [*session.drawn(table, always=True), with_clock(line, table)]

    return await session.at_table(look)


def how_to_resume(session: Session) -> Reply:
    table = session.table
    if not table or session.detail != "board" or table.game.status not in ("playing", "lost"):
        return []
    first = "" if table.key else "log in and "
    key = f" key={table.key}" if table.key else ""
    return [Note(f"To go on later, {first}type:"), Note(f"resume {table.id}{key}")]


async def find_game(session: Session, game: str) -> GameRecord:
    for record in await session.arena.store.games.load([game]):
        return record
    raise Refusal(ErrorCode.NOT_FOUND, f"there is no game {game} on this server")


async def owns(session: Session, record: GameRecord) -> bool:
    return record.player is not None and record.player == await session.logged_in()


def _position(table: Table) -> GameLine:
    line = GameLine.position(table.game)
    line.game, line.variant = table.id, table.game.variant
    line.seed = table.shown_seed
    line.tournament = table.tournament or UNSET
    line.attempt, line.deal = table.attempt or UNSET, table.deal or UNSET
    return with_clock(line, table)
