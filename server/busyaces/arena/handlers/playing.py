"""Requests about the connection's own game."""

from msgspec import UNSET

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.clock_credits import MAX_CREDITED_TAKEOVERS
from busyaces.arena.damage import require_readable
from busyaces.arena.live_game import LiveGame
from busyaces.arena.records import GameRecord
from busyaces.arena.session import Session, with_clock
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.rules import Game
from busyaces.game.seeds import random_seed
from busyaces.game.status import PLAYING, EndReason, Status
from busyaces.game.view import View
from busyaces.protocol.commands import Auto, Board, Hint, New, Play, Resign, Resume, State
from busyaces.protocol.replies import GameLine, HintLine, Note, Reply
from busyaces.protocol.reply_style import Detail
from busyaces.tournament.rounds import split_key


async def new(arena: Arena, session: Session, request: New) -> Reply:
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
    session.share.give_back()  # Any number can wait for the same commit.
    await arena.committer.add(record)
    arena.counters.games_started += 1
    return start_playing(session, LiveGame(record, game, key))


async def resume(arena: Arena, session: Session, request: Resume) -> Reply:
    record = await find_game(arena, request.game or await _latest_game(arena, session, request))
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
    if record.reason == EndReason.ABANDONED:
        raise Refusal(
            ErrorCode.LIMIT,
            f"game {record.id} was left for too long and has ended: journal still gives its moves",
        )
    await arena.jobs.current_game(record)
    return await take_over(arena, session, record.id, request.key if has_key else None)


async def _latest_game(arena: Arena, session: Session, request: Resume) -> str:
    if request.key or not (player := await session.logged_in()):
        raise Refusal(
            ErrorCode.BAD_REQUEST,
            "which game? Type resume GAME key=KEY, or log in, and resume finds your latest",
        )
    if game := await arena.games.latest_unfinished(player):
        return game
    raise Refusal(ErrorCode.NOT_FOUND, f"{player} has no unfinished game: type new to start one")


async def take_over(arena: Arena, session: Session, game: str, key: str | None) -> Reply:
    record = await arena.games.claim(game, arena.clock.now())
    live = await session.load_game(record, key)
    is_credited = record.status is PLAYING and record.epoch <= 1 + MAX_CREDITED_TAKEOVERS
    uptime = arena.clock_credits.waiting_since(session) if is_credited else arena.clock.uptime()
    live.pause_clock(uptime)
    if live.game.status is record.status:
        reply = start_playing(session, live)
        if is_credited:
            arena.committer.restart_clock(live)
        return reply
    session.attach(live)  # Its clock has run out. The timeout is committed before it is reported.
    return await session.act_on_game(lambda live: start_playing(session, live))


def start_playing(session: Session, live: LiveGame) -> Reply:
    session.attach(live)
    line = _position(live)
    line.key = live.key
    reply = session.board_notes(live)
    if reply and not live.game.n:
        reply.append(Note("Type a move: d draws, w-7 puts the waste's card on column 7, 3-f sends"))
        reply.append(Note("column 3's card to a foundation. Also: hint, auto, rules, help."))
    return [*reply, line]


async def play(arena: Arena, session: Session, request: Play) -> Reply:
    def act(live: LiveGame) -> Reply:
        card = live.play(request.move, request.n, request.game)
        return session.after_move(live, request.move, card)

    return await session.act_on_game(act)


async def auto(arena: Arena, session: Session, request: Auto) -> Reply:
    def act(live: LiveGame) -> Reply:
        live.check(request.n, request.game)
        game = live.game
        game.require_playing()
        moves: list[Move] = []
        card = 0
        while (not moves or game.n < MAX_MOVES) and (move := game.view().safe_move()):
            card = live.play(move)
            moves.append(move)
        reply = session.after_move(live, moves[-1] if moves else None, card)
        assert isinstance(reply[-1], GameLine)
        reply[-1].moves = [move.text for move in moves]
        return reply

    return await session.act_on_game(act)


async def resign(arena: Arena, session: Session, request: Resign) -> Reply:
    def act(live: LiveGame) -> Reply:
        live.check(None, request.game)
        live.game.require_playing()
        live.game.end(Status.RESIGNED)
        return session.after_move(live, None)

    return await session.act_on_game(act)


async def hint(arena: Arena, session: Session, request: Hint) -> Reply:
    views: list[View] = []

    def look(live: LiveGame) -> Reply:
        if live.tournament:
            raise Refusal(ErrorCode.DENIED, "there are no hints in a tournament")
        live.game.require_playing()
        views.append(live.game.view())
        return []

    await session.share.wait_for(session.act_on_game(look))
    try:
        advice = await session.share.wait_for(arena.advisor.advise(views[-1]))
    except Refusal as refusal:
        arena.counters.limited["hints"] += refusal.code == ErrorCode.LIMIT
        raise
    if session.live:
        await arena.games.count_hint(session.live.id)
    return [HintLine(*advice)]


async def state(arena: Arena, session: Session, request: State) -> Reply:
    return await session.act_on_game(lambda live: [*how_to_resume(session), _position(live)])


async def board(arena: Arena, session: Session, request: Board) -> Reply:
    def look(live: LiveGame) -> Reply:
        line = GameLine.brief(live.game)
        line.game = live.id
        return [*session.board_notes(live, always=True), with_clock(line, live)]

    return await session.act_on_game(look)


def how_to_resume(session: Session) -> Reply:
    live = session.live
    if not live or session.detail != Detail.BOARD or live.game.status not in (PLAYING, Status.LOST):
        return []
    first = "" if live.key else "log in and "
    key = f" key={live.key}" if live.key else ""
    return [Note(f"To go on later, {first}type:"), Note(f"resume {live.id}{key}")]


async def find_game(arena: Arena, game: str) -> GameRecord:
    for record in await arena.games.load([game]):
        return require_readable(record)
    raise Refusal(ErrorCode.NOT_FOUND, f"there is no game {game} on this server")


async def owns(session: Session, record: GameRecord) -> bool:
    return record.player is not None and record.player == await session.logged_in()


def _position(live: LiveGame) -> GameLine:
    line = GameLine.position(live.game)
    line.game, line.variant = live.id, live.game.variant
    line.seed = live.shown_seed
    tournament, round = split_key(live.tournament or "")
    line.tournament, line.round = tournament or UNSET, round or UNSET
    line.attempt, line.deal = live.attempt or UNSET, live.deal or UNSET
    return with_clock(line, live)
