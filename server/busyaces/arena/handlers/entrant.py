"""An entrant's requests."""

from busyaces.arena import tokens
from busyaces.arena.handlers.accounts import require_player
from busyaces.arena.handlers.playing import find_game, seat, take_over
from busyaces.arena.handlers.queries import replayed
from busyaces.arena.live_game import Table
from busyaces.arena.records import Entrant, GameRecord, Tournament, not_entrant, tournament_over
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import UNDO, pack
from busyaces.game.rules import Game
from busyaces.protocol.commands import Enter, Next, Submit
from busyaces.protocol.replies import Account, GameLine, Reply
from busyaces.text import counted
from busyaces.tournament.commitments import blind_seed

_OTHER_KIND = {
    "blind": "is blind: play its deals with next",
    "open": "is open: tournament show gives its seeds, and submit takes your moves",
}


async def next_deal(session: Session, request: Next) -> Reply:
    while True:  # Again whenever another connection of this entrant, or the clock, came first.
        t, entrant = await _entered(session, request.name, "blind")
        latest = await _latest_game(session, t, entrant)
        if latest and latest.status == "playing":
            reply = await take_over(session, latest.id, None)
            if session.table and session.table.game.status == "playing":
                return reply
            continue
        deal = (latest.deal or 0) + 1 if latest else 1
        if deal > t.deals:
            again = ": enter begins a further attempt" if entrant.attempt < t.attempts else ""
            raise Refusal(ErrorCode.DONE, f"you have played every deal{again}")
        if dealt := await _deal(session, t, entrant, deal):
            return dealt


async def _deal(session: Session, t: Tournament, entrant: Entrant, deal: int) -> Reply | None:
    arena = session.arena
    assert t.secret
    assert t.dealing
    game = Game(blind_seed(t.secret, t.dealing, entrant.player, entrant.attempt, deal), t.variant)
    record = _record(t, entrant, deal, game)
    uptime = arena.clock.uptime()
    record.deadline = t.clock and uptime + t.clock
    if not await arena.store.entrants.add_deal(record, arena.clock.now()):
        return None
    arena.tally.games_started += 1
    table = Table(record, game, None)
    table.pause_clock(uptime)
    reply = seat(session, table)
    arena.committer.restart_clock(table)
    return reply


async def enter(session: Session, request: Enter) -> Reply:
    t, entrant = await _entered(session, request.name, None)
    # An attempt with no deal yet is as good as new, which also makes `enter` safe to resend.
    if t.kind == "blind" and await _latest_game(session, t, entrant):
        if entrant.attempt >= t.attempts:
            raise Refusal(
                ErrorCode.LIMIT, f"{t.name} allows {counted(t.attempts, 'attempt')}, no more"
            )
        entrant.attempt += 1
        now = session.arena.clock.now()
        await session.arena.store.entrants.begin_attempt(
            t.name, entrant.player, entrant.attempt, now
        )
    return [Account(tournament=t.name, player=entrant.player, attempt=entrant.attempt)]


async def submit(session: Session, request: Submit) -> Reply:
    arena = session.arena
    player = await require_player(session)
    t = await _running(session, request.name, "open")
    deal = await arena.store.tournaments.deal_of(t.name, request.seed)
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
    record = _record(t, await _entrant(session, t, player), deal, game)
    now = arena.clock.now()
    record.finished = int(now)
    line = GameLine.brief(game)
    line.seed, line.tournament, line.deal = game.seed, t.name, deal
    line.kept = "yes" if await arena.store.entrants.submit(record, now) else "no"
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


async def _entered(session: Session, name: str, kind: str | None) -> tuple[Tournament, Entrant]:
    player = await require_player(session)
    t = await _running(session, name, kind)
    return t, await _entrant(session, t, player)


async def _running(session: Session, name: str, kind: str | None) -> Tournament:
    t = await session.arena.closer.current(name)
    if t.closed is not None:
        raise tournament_over(name)
    if kind not in (None, t.kind):
        raise Refusal(ErrorCode.BAD_REQUEST, f"{name} {_OTHER_KIND[t.kind]}")
    return t


async def _entrant(session: Session, t: Tournament, player: str) -> Entrant:
    entrants = session.arena.store.entrants
    entrant = await entrants.find(t.name, player)
    if entrant is None and t.entry == "anyone":
        await entrants.admit(t.name, player, None, session.arena.clock.now())
        entrant = await entrants.find(t.name, player)
    if entrant is None or entrant.removed:
        raise not_entrant(t.name, player)
    return entrant


async def _latest_game(session: Session, t: Tournament, entrant: Entrant) -> GameRecord | None:
    game = await session.arena.store.entrants.latest_game(t.name, entrant.player, entrant.attempt)
    return await find_game(session, game) if game else None
