"""An entrant's requests."""

import asyncio

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.playing import start_playing, take_over
from busyaces.arena.handlers.queries import replayed
from busyaces.arena.handlers.tournaments import with_seeds_listed
from busyaces.arena.play.live_game import LiveGame
from busyaces.arena.session import Session
from busyaces.game.errors import Awaited, ErrorCode, Refusal
from busyaces.game.moves import UNDO, pack
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.protocol.commands import Enter, Next, Submit
from busyaces.protocol.replies import AccountLine, GameLine, ReplyLines
from busyaces.store import tokens
from busyaces.store.damage import GameDamaged
from busyaces.store.entrants import too_many_unfinished
from busyaces.store.records import (
    SHARED,
    GameRecord,
    Progress,
    Tournament,
    not_entrant,
    play_has_stopped,
    too_late,
)
from busyaces.text import counted
from busyaces.tournament.choices import MAX_UNFINISHED, DealPool, EntryRule, Kind
from busyaces.tournament.commitments import blind_seed, is_shared
from busyaces.tournament.rounds import title_of
from busyaces.values import format_time

_OTHER_KIND = {
    Kind.BLIND: "is blind: play its deals with next",
    Kind.OPEN: "is open: tournament show gives its seeds, and submit takes your moves",
}


async def next_deal(arena: Arena, session: Session, request: Next) -> ReplyLines:
    damaged: set[str] = set()
    refused = None  # The deal that we last failed to add.
    while True:  # It repeats if the clock, or another connection of this entrant, came first.
        whole = await _running(arena, request.name, Kind.BLIND)
        if request.deal and request.deal > whole.deals:
            raise Refusal(
                ErrorCode.BAD_REQUEST, f"{whole.name} has only {counted(whole.deals, 'deal')}"
            )
        for t, progress in await _open_to(arena, session, whole):
            unfinished = {k: game for k, game in progress.unfinished.items() if game not in damaged}
            if left := _deals_left(t, progress, unfinished):
                break
        else:
            raise _done(whole, t, progress)
        deal = request.deal or min(left)
        game, wanted = unfinished.get(deal), (t.name, t.version, progress.attempt, deal)
        if request.deal and not game:
            await _require_dealable(arena, t, progress, deal, is_taken=wanted == refused)
        try:
            if game:
                reply = await take_over(arena, session, game, None)
                if session.live and session.live.game.status is PLAYING:
                    return reply
            elif dealt := await _deal(arena, session, t, progress, deal):
                return dealt
            else:
                refused = wanted
        except GameDamaged:
            if not game:
                raise
            damaged.add(game)
        except Refusal as refusal:
            if refusal.code != ErrorCode.CLOSED or not t.round:
                raise
            await asyncio.sleep(0.01)  # The round has just ended, so the next one is tried.


async def _require_dealable(
    arena: Arena, t: Tournament, progress: Progress, deal: int, *, is_taken: bool
) -> None:
    """Refuse without a write, which would hold up others. `add_deal` settles any race."""
    if (
        is_taken
        or deal <= progress.dealt_up_to
        or await arena.entrants.has_ended(t.name, progress.player, progress.attempt, deal)
    ):
        raise Refusal(ErrorCode.DONE, f"deal {deal} of {title_of(t.name)} has ended")
    if len(progress.unfinished) >= MAX_UNFINISHED:
        raise too_many_unfinished()


def _deals_left(t: Tournament, progress: Progress, unfinished: dict[int, str]) -> list[int]:
    """The unfinished ones, and the lowest that may be new, if there is room for it."""
    has_new = progress.dealt_up_to < t.deals and len(unfinished) < MAX_UNFINISHED
    return [*unfinished, progress.dealt_up_to + 1] if has_new else [*unfinished]


def _done(whole: Tournament, t: Tournament, progress: Progress) -> Refusal:
    message = "you have played every deal"
    if progress.attempt < t.attempts + progress.retries:
        message += ": enter begins a further attempt"
    elif t.round and t.round != whole.rounds:
        opens = format_time(t.closes)
        message += f" of round {t.round}: the next opens at {opens}"
        return Refusal(ErrorCode.DONE, message, awaits=Awaited.OPENING, opens=opens)
    return Refusal(ErrorCode.DONE, message)


async def _seed(arena: Arena, t: Tournament, player: str, progress: Progress, deal: int) -> str:
    assert t.secret
    if t.pool is not DealPool.TIGHT:
        return blind_seed(t.secret, t.dealing, player, progress.attempt, deal)
    whose = SHARED if is_shared(t.dealing, progress.attempt) else (player, progress.attempt)
    if t.prepared and progress.prepared and (seed := await arena.seeds.tight_seed(t, *whose, deal)):
        return seed
    raise Refusal(
        ErrorCode.UNAVAILABLE,
        f"the tight deals of {title_of(t.name)} are still being found: try again shortly",
        awaits=Awaited.DEALS,
    )


async def _deal(
    arena: Arena, session: Session, t: Tournament, progress: Progress, deal: int
) -> ReplyLines | None:
    assert session.player
    _require_opened(arena, t)
    game = Game(await _seed(arena, t, session.player, progress, deal), t.variant)
    if t.clock:
        arena.clock.start()
    now, uptime = arena.clock.now(), arena.clock.uptime()
    record = _record(t, session, progress.attempt, deal, game, now)
    record.deadline = t.clock and uptime + t.clock
    if not await session.written(
        arena.entrants.add_deal(record, session.token_hash, t.version, now)
    ):
        return None
    arena.counters.games_started += 1
    live = LiveGame(record, game, None)
    live.pause_clock(uptime)
    reply = start_playing(session, live)
    arena.committer.restart_clock(live)
    return reply


async def enter(arena: Arena, session: Session, request: Enter) -> ReplyLines:
    assert session.player
    t, progress = (await _open_to(arena, session, await _running(arena, request.name, None)))[-1]
    attempt = progress.attempt
    # An attempt with no deal yet is as good as new, which also makes `enter` safe to resend.
    if t.kind is Kind.BLIND and progress.dealt:
        if attempt >= t.attempts + progress.retries:
            raise Refusal(
                ErrorCode.LIMIT, f"{request.name} allows {counted(t.attempts, 'attempt')}, no more"
            )
        attempt += 1
        await arena.entrants.begin_attempt(
            t.name, session.player, session.token_hash, attempt, arena.clock.now()
        )
    return [
        AccountLine(
            tournament=request.name, round=t.round or UNSET, player=session.player, attempt=attempt
        )
    ]


async def submit(arena: Arena, session: Session, request: Submit) -> ReplyLines:
    t = await with_seeds_listed(arena, session, await _running(arena, request.name, Kind.OPEN))
    # A stranger is refused before any replay. With `entry=anyone`, only a valid solution enters.
    progress = None if t.entry is EntryRule.ANYONE else await _progress(arena, session, t)
    if t.is_over_for(progress.closes if progress else t.extended_until, arena.clock.now()):
        raise too_late(t)
    _require_opened(arena, t)
    if not t.prepared:
        raise Refusal(ErrorCode.UNAVAILABLE, f"{t.name} is being prepared: try again shortly")
    deal = await arena.seeds.deal_of(t.name, request.seed)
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
    now = arena.clock.now()
    record = _record(t, session, progress.attempt, deal, game, now)
    record.finished = int(now)
    line = GameLine.brief(game)
    line.seed, line.tournament, line.deal = game.seed, t.name, deal
    is_kept = await session.written(
        arena.entrants.submit(record, session.token_hash, t.version, now)
    )
    line.kept = "yes" if is_kept else "no"
    return [line]


def _record(
    t: Tournament, session: Session, attempt: int, deal: int, game: Game, now: float
) -> GameRecord:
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
        dealt=int(now),
        hidden=True,
    )


async def _running(arena: Arena, name: str, kind: Kind | None) -> Tournament:
    t = await arena.jobs.current(name)
    if t.closed is not None:
        raise too_late(t)
    if kind not in (None, t.kind):
        raise Refusal(ErrorCode.BAD_REQUEST, f"{name} {_OTHER_KIND[t.kind]}")
    return t


def _require_opened(arena: Arena, t: Tournament) -> None:
    if not t.has_opened(arena.clock.now()):
        opens = format_time(t.opens)
        message = f"{title_of(t.name)} opens at {opens}: try again then"
        raise Refusal(ErrorCode.UNAVAILABLE, message, awaits=Awaited.OPENING, opens=opens)


async def _open_to(
    arena: Arena, session: Session, t: Tournament
) -> list[tuple[Tournament, Progress]]:
    """The tournament, or its rounds that this entrant can play in now, oldest first."""
    now = arena.clock.now()
    parts = await arena.tournaments.begun_rounds(t.name, now) if t.rounds else [t]
    found = [(part, await _progress(arena, session, part)) for part in parts]
    if found := [(part, own) for part, own in found if not part.is_over_for(own.closes, now)]:
        return found
    if await arena.jobs.is_waiting(t):
        raise play_has_stopped(t.name)
    raise Refusal(ErrorCode.CLOSED, f"{t.name} has closed for you: its deadline has passed")


async def _progress(arena: Arena, session: Session, t: Tournament) -> Progress:
    """Makes the player an entrant if anybody may enter, and refuses them if not."""
    player = session.player
    assert player
    progress = await arena.entrants.progress(t.name, player)
    if progress is None and t.entry is EntryRule.ANYONE:
        await arena.entrants.enter(
            t.parent or t.name, player, session.token_hash, arena.clock.now()
        )
        progress = await arena.entrants.progress(t.name, player)
    if progress is None or progress.removed:
        raise not_entrant(t.name, player)
    return progress
