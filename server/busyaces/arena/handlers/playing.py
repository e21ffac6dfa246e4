"""Requests about the connection's own game."""

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.play.clock_credits import MAX_CREDITED_TAKEOVERS
from busyaces.arena.play.live_game import LiveGame
from busyaces.arena.session import Session
from busyaces.game.cards import NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.rules import Game
from busyaces.game.seeds import daily_seed, random_seed
from busyaces.game.status import PLAYING, EndReason
from busyaces.game.view import View
from busyaces.protocol.commands import (
    Again,
    Daily,
    GameChange,
    Hint,
    New,
    PlayTyped,
    Resume,
    ShowBoard,
    ShowState,
    Start,
    Unseen,
)
from busyaces.protocol.replies import GameLine, HintLine, Note, ReplyLines, UnseenLine
from busyaces.protocol.reply_style import Detail, Format
from busyaces.protocol.table_text import hint_lines, unseen_lines
from busyaces.store import tokens
from busyaces.store.damage import require_readable
from busyaces.store.records import GameRecord, no_game
from busyaces.tournament.rounds import split_key
from busyaces.values import time_at

_FEW_MOVES = 3  # A line that asks for more takes a turn, as other long work does.


async def start(arena: Arena, session: Session, request: Start) -> ReplyLines:
    reply_style = session.detail, session.format
    session.set_style(Detail.BOARD, Format.PEOPLE)
    try:
        return await _deal(arena, session, New())
    except BaseException:
        session.set_style(*reply_style)  # An `err` changes nothing.
        raise


async def new(arena: Arena, session: Session, request: New) -> ReplyLines:
    *notes, line = await _deal(arena, session, request)
    if notes and request.seed and not request.seed.isdigit():
        notes.append(Note("That word always gives this deal. For a random one, type new alone."))
    if notes and session.format is Format.TEXT:
        notes.append(Note("The fields below are for programs. To hide them: set format=people"))
    return [*notes, line]


async def _deal(arena: Arena, session: Session, request: New) -> ReplyLines:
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
    if record.player:
        await session.written(arena.games.add_owned(record, session.token_hash, arena.clock.now()))
    else:
        session.share.leave_for_commit()
        await arena.committer.add(record)
    arena.counters.games_started += 1
    return start_playing(session, LiveGame(record, game, key))


async def again(arena: Arena, session: Session, request: Again) -> ReplyLines:
    if not (live := session.live):
        raise no_game()
    if live.tournament:
        raise Refusal(ErrorCode.DENIED, "a tournament's deal is played only once")
    return await _deal(arena, session, New(live.game.seed, request.variant or live.game.variant))


async def daily(arena: Arena, session: Session, request: Daily) -> ReplyLines:
    variant = request.variant or session.variant
    *notes, line = await _deal(arena, session, New(daily_seed(time_at(arena.clock.now())), variant))
    if notes and not session.player:
        notes.append(Note("For best to list your game, first type register NAME or log in."))
    return [*notes, line]


async def resume(arena: Arena, session: Session, request: Resume) -> ReplyLines:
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


async def take_over(arena: Arena, session: Session, game: str, key: str | None) -> ReplyLines:
    arena.clock.start()  # The game's clock may have been stopped, and runs from here.
    token_hash = None if key else session.token_hash
    record = await arena.games.claim(game, token_hash, arena.clock.now(), arena.clock.uptime())
    live = await session.load_game(record, key)
    # This comes after the last wait, since a ban finds a connection by the game that it holds.
    if record.player and (banned := arena.bans.refusal_for_account(record.player, session.ip)):
        raise banned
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


def start_playing(session: Session, live: LiveGame) -> ReplyLines:
    left = session.live
    is_set_aside = left and left.id != live.id and left.game.n and left.game.status is PLAYING
    kept = session.how_to_resume("To go back to the game that you left") if is_set_aside else []
    session.attach(live)
    line = _position(live)
    line.key = live.key
    if session.detail != Detail.BOARD:
        return [line]
    welcome = [] if live.game.n else [*_how_to_move(live), *session.how_to_resume()]
    return [*kept, *session.board_notes(live), *welcome, line]


def _how_to_move(live: LiveGame) -> list[Note]:
    aids = "rules and help" if live.tournament else "hint, undo, rules and help"
    return [
        Note("Type d to draw, or a card such as 5h to move it. 5h on 6h or 2-11 says where."),
        Note(f"There is also {aids}. For colour: set colour=on symbols=on"),
    ]


async def play(arena: Arena, session: Session, request: GameChange) -> str:
    """Play a change that cannot join a burst, because it must wait for its turn or its game."""
    if isinstance(request, PlayTyped) and sum(typed.times for typed in request.line) > _FEW_MOVES:
        await session.share.take(arena.scheduler.long_play)
    return await session.act_on_game(lambda live: session.play(request))


async def unseen(arena: Arena, session: Session, request: Unseen) -> ReplyLines:
    def look(live: LiveGame) -> ReplyLines:
        view = live.game.view()
        notes = session.card_notes(unseen_lines(view)) if session.detail == Detail.BOARD else []
        return [*notes, UnseenLine(view.stock, [NAMES[card] for card in view.unseen()])]

    return await session.act_on_game(look)


async def hint(arena: Arena, session: Session, request: Hint) -> ReplyLines:
    views: list[View] = []

    def look(live: LiveGame) -> ReplyLines:
        if live.tournament:
            raise Refusal(ErrorCode.DENIED, "there are no hints in a tournament")
        live.game.require_playing()
        views.append(live.game.view())
        return []

    await session.share.wait_for(session.act_on_game(look))
    try:
        advice = await session.share.wait_for(arena.advise(views[-1]))
    except Refusal as refusal:
        arena.counters.limited["hints"] += refusal.code == ErrorCode.LIMIT
        raise
    if session.live:
        await arena.games.count_hint(session.live.id)
    notes = session.card_notes(hint_lines(*advice)) if session.detail == Detail.BOARD else []
    return [*notes, HintLine(*advice)]


async def state(arena: Arena, session: Session, request: ShowState) -> ReplyLines:
    return await session.act_on_game(
        lambda live: [*session.board_notes(live), *session.how_to_resume(), _position(live)]
    )


async def board(arena: Arena, session: Session, request: ShowBoard) -> ReplyLines:
    def look(live: LiveGame) -> ReplyLines:
        line = GameLine.brief(live.game)
        line.game = live.id
        return [*session.board_notes(live, always=True), live.with_clock(line)]

    return await session.act_on_game(look)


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
    return live.with_clock(line)
