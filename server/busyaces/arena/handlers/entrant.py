"""An entrant's requests."""

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.damage import GameDamaged
from busyaces.arena.handlers.playing import start_playing, take_over
from busyaces.arena.handlers.queries import replayed
from busyaces.arena.live_game import LiveGame
from busyaces.arena.records import (
    GameRecord,
    Progress,
    Tournament,
    not_entrant,
    tournament_over,
)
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
    damaged = None
    taken: dict[int, int] = {}  # By attempt, the last deal that we could not add.
    while True:  # It repeats if the clock, or another connection of this entrant, came first.
        t = await _running(arena, request.name, Kind.BLIND)
        progress = await _progress(arena, session, t)
        # A damaged game can hold a deal's place, though `progress` does not see it.
        deal = max(progress.deal, taken.get(progress.attempt, 0)) + 1
        if progress.unfinished_game and progress.unfinished_game != damaged:
            try:
                reply = await take_over(arena, session, progress.unfinished_game, None)
            except GameDamaged:
                damaged = progress.unfinished_game
                continue
            if session.live and session.live.game.status is PLAYING:
                return reply
        elif deal > t.deals:
            again = ": enter begins a further attempt" if progress.attempt < t.attempts else ""
            raise Refusal(ErrorCode.DONE, f"you have played every deal{again}")
        elif dealt := await _deal(arena, session, t, progress.attempt, deal):
            return dealt
        else:
            taken[progress.attempt] = deal


async def _deal(
    arena: Arena, session: Session, t: Tournament, attempt: int, deal: int
) -> Reply | None:
    assert session.player
    assert t.secret
    game = Game(blind_seed(t.secret, t.dealing, session.player, attempt, deal), t.variant)
    record = _record(t, session, attempt, deal, game)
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
    assert session.player
    t = await _running(arena, request.name, None)
    progress = await _progress(arena, session, t)
    attempt = progress.attempt
    # An attempt with no deal yet is as good as new, which also makes `enter` safe to resend.
    if t.kind is Kind.BLIND and progress.deal:
        if attempt >= t.attempts:
            raise Refusal(
                ErrorCode.LIMIT, f"{t.name} allows {counted(t.attempts, 'attempt')}, no more"
            )
        attempt += 1
        await arena.entrants.begin_attempt(t.name, session.player, attempt, arena.clock.now())
    return [AccountLine(tournament=t.name, player=session.player, attempt=attempt)]


async def submit(arena: Arena, session: Session, request: Submit) -> Reply:
    t = await _running(arena, request.name, Kind.OPEN)
    # A stranger is refused before any replay. With `entry=anyone`, only a valid solution enters.
    progress = None if t.entry is Entry.ANYONE else await _progress(arena, session, t)
    if not t.prepared:
        raise Refusal(ErrorCode.UNAVAILABLE, f"{t.name} is being prepared: try again shortly")
    deal = await arena.tournaments.deal_of(t.name, request.seed)
    if deal is None:
        raise Refusal(
            ErrorCode.BAD_SEED, f"seed {request.seed} is not in {t.name}: see tournament show"
        )
    if request.variant not in (None, t.variant):
        raise Refusal(
            ErrorCode.BAD_REQUEST, f"{t.name} is played in {t.variant}, not {request.variant}"
        )
    game = replayed(request.seed, t.variant, request.moves)
    if game.undos:
        n = game.history.index(UNDO) + 1
        raise Refusal(ErrorCode.DENIED, f"move {n}: there is no undo in a tournament", n)
    progress = progress or await _progress(arena, session, t)
    record = _record(t, session, progress.attempt, deal, game)
    now = arena.clock.now()
    record.finished = int(now)
    line = GameLine.brief(game)
    line.seed, line.tournament, line.deal = game.seed, t.name, deal
    line.kept = "yes" if await arena.entrants.submit(record, now) else "no"
    return [line]


def _record(t: Tournament, session: Session, attempt: int, deal: int, game: Game) -> GameRecord:
    return GameRecord(
        tokens.new_game_id(),
        game.seed,
        game.variant,
        player=session.player,
        tournament=t.name,
        attempt=attempt,
        deal=deal,
        n=game.n,
        status=game.status,
        score=game.score,
        moves=pack(game.history),
        hidden=True,
    )


async def _running(arena: Arena, name: str, kind: Kind | None) -> Tournament:
    t = await arena.jobs.current(name)
    if t.closed is not None:
        raise tournament_over(name)
    if kind not in (None, t.kind):
        raise Refusal(ErrorCode.BAD_REQUEST, f"{name} {_OTHER_KIND[t.kind]}")
    return t


async def _progress(arena: Arena, session: Session, t: Tournament) -> Progress:
    """Makes the player an entrant if anybody may enter, and refuses them if not."""
    player = session.player
    assert player
    progress = await arena.entrants.progress(t.name, player)
    if progress is None and t.entry is Entry.ANYONE:
        await arena.entrants.admit(t.name, player, None, arena.clock.now())
        progress = await arena.entrants.progress(t.name, player)
    if progress is None or progress.removed:
        raise not_entrant(t.name, player)
    return progress
