"""An entrant's requests."""

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.handlers.playing import find_game, start_playing, take_over
from busyaces.arena.handlers.queries import replayed
from busyaces.arena.live_game import LiveGame
from busyaces.arena.records import Entrant, GameRecord, Tournament, not_entrant, tournament_over
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO, pack
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.protocol.commands import Enter, Next, Submit
from busyaces.protocol.replies import AccountLine, GameLine, Reply
from busyaces.text import counted
from busyaces.tournament.choices import Entry, Kind
from busyaces.tournament.commitments import blind_seed

_OTHER_KIND = {
    Kind.BLIND: "is blind: play its deals with next",
    Kind.OPEN: "is open: tournament show gives its seeds, and submit takes your moves",
}


async def next_deal(arena: Arena, session: Session, request: Next) -> Reply:
    while True:  # It repeats if the clock, or another connection of this entrant, came first.
        t, entrant = await _entered(arena, session, request.name, Kind.BLIND)
        latest = await _latest_game(arena, t, entrant)
        if latest and latest.status == PLAYING:
            reply = await take_over(arena, session, latest.id, None)
            if session.live and session.live.game.status == PLAYING:
                return reply
            continue
        deal = (latest.deal or 0) + 1 if latest else 1
        if deal > t.deals:
            again = ": enter begins a further attempt" if entrant.attempt < t.attempts else ""
            raise Refusal(ErrorCode.DONE, f"you have played every deal{again}")
        if dealt := await _deal(arena, session, t, entrant, deal):
            return dealt


async def _deal(
    arena: Arena, session: Session, t: Tournament, entrant: Entrant, deal: int
) -> Reply | None:
    assert t.secret
    game = Game(blind_seed(t.secret, t.dealing, entrant.player, entrant.attempt, deal), t.variant)
    record = _record(t, entrant, deal, game)
    uptime = arena.clock.uptime()
    record.deadline = t.clock and uptime + t.clock
    if not await arena.entrants.add_deal(record, arena.clock.now()):
        return None
    arena.counters.games_started += 1
    live = LiveGame(record, game, None)
    live.pause_clock(uptime)
    reply = start_playing(session, live)
    arena.committer.restart_clock(live)
    return reply


async def enter(arena: Arena, session: Session, request: Enter) -> Reply:
    t, entrant = await _entered(arena, session, request.name, None)
    # An attempt with no deal yet is as good as new, which also makes `enter` safe to resend.
    if t.kind is Kind.BLIND and await _latest_game(arena, t, entrant):
        if entrant.attempt >= t.attempts:
            raise Refusal(
                ErrorCode.LIMIT, f"{t.name} allows {counted(t.attempts, 'attempt')}, no more"
            )
        entrant.attempt += 1
        now = arena.clock.now()
        await arena.entrants.begin_attempt(t.name, entrant.player, entrant.attempt, now)
    return [AccountLine(tournament=t.name, player=entrant.player, attempt=entrant.attempt)]


async def submit(arena: Arena, session: Session, request: Submit) -> Reply:
    t = await _running(arena, request.name, Kind.OPEN)
    deal = await arena.tournaments.deal_of(t.name, request.seed)
    if deal is None:
        raise Refusal(
            ErrorCode.BAD_SEED, f"seed {request.seed} is not in {t.name}: see tournament show"
        )
    if request.variant not in (None, t.variant):
        raise Refusal(
            ErrorCode.BAD_REQUEST, f"{t.name} is played in {t.variant}, not {request.variant}"
        )
    game = await replayed(session, request.seed, t.variant, request.moves)
    if game.undos:
        n = game.history.index(UNDO) + 1
        raise Refusal(ErrorCode.DENIED, f"move {n}: there is no undo in a tournament", n)
    record = _record(t, await _entrant(arena, session, t), deal, game)
    now = arena.clock.now()
    record.finished = int(now)
    line = GameLine.brief(game)
    line.seed, line.tournament, line.deal = game.seed, t.name, deal
    line.kept = "yes" if await arena.entrants.submit(record, now) else "no"
    return [line]


def _record(t: Tournament, entrant: Entrant, deal: int, game: Game) -> GameRecord:
    return GameRecord(
        tokens.new_game_id(),
        game.seed,
        game.variant,
        player=entrant.player,
        tournament=t.name,
        attempt=entrant.attempt,
        deal=deal,
        n=game.n,
        status=game.status,
        score=game.score,
        moves=pack(game.history),
        hidden=True,
    )


async def _entered(
    arena: Arena, session: Session, name: str, kind: Kind | None
) -> tuple[Tournament, Entrant]:
    t = await _running(arena, name, kind)
    return t, await _entrant(arena, session, t)


async def _running(arena: Arena, name: str, kind: Kind | None) -> Tournament:
    t = await arena.closer.current(name)
    if t.closed is not None:
        raise tournament_over(name)
    if kind not in (None, t.kind):
        raise Refusal(ErrorCode.BAD_REQUEST, f"{name} {_OTHER_KIND[t.kind]}")
    return t


async def _entrant(arena: Arena, session: Session, t: Tournament) -> Entrant:
    player = session.player
    assert player
    entrants = arena.entrants
    entrant = await entrants.find(t.name, player)
    if entrant is None and t.entry is Entry.ANYONE:
        await entrants.admit(t.name, player, None, arena.clock.now())
        entrant = await entrants.find(t.name, player)
    if entrant is None or entrant.removed:
        raise not_entrant(t.name, player)
    return entrant


async def _latest_game(arena: Arena, t: Tournament, entrant: Entrant) -> GameRecord | None:
    game = await arena.entrants.latest_game(t.name, entrant.player, entrant.attempt)
    return await find_game(arena, game) if game else None
