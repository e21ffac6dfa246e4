"""Reply lines for rankings, entrants and tournaments, without what a running tournament hides."""

from typing import TypeVar

from msgspec import UNSET

from busyaces.game.moves import UNDO
from busyaces.protocol.replies import ActivityRow, BestRow, EntrantRow, TournamentLine
from busyaces.store.records import BestCasualGame, GameRecord, Tournament
from busyaces.tournament.choices import Kind, TournamentStatus
from busyaces.tournament.rounds import split_key
from busyaces.tournament.rulings import EntrantState
from busyaces.tournament.settings import settings_of
from busyaces.values import time_at

T = TypeVar("T", bound=TournamentLine)


def best_row(rank: int, record: GameRecord, best: BestCasualGame) -> BestRow:
    return BestRow(
        rank=rank,
        player=record.player,
        game=record.id,
        n=record.n,
        status=record.status,
        score=record.score,
        undos=record.moves.count(UNDO.code),
        hints=best.hints,
        repeat="yes" if best.is_repeat else "no",
    )


def tournament_line(line_type: type[T], t: Tournament) -> T:
    is_closed = t.closed is not None
    settings = settings_of(t)
    settings["seeds"] = t.seeds.split(",") if t.seeds else UNSET
    return line_type(
        **settings,
        name=t.parent or t.name,
        round=t.round or UNSET,
        ready=UNSET if t.prepared or is_closed or t.kind is Kind.OPEN else "no",
        held="no" if t.skipped else UNSET,
        status=TournamentStatus.CLOSED if is_closed else TournamentStatus.RUNNING,
        closed=t.closed,
        commitment=t.commitment,
        secret=t.secret if t.secret and is_closed else UNSET,
        digest=t.digest or UNSET,
    )


def entrant_row(e: EntrantState) -> EntrantRow:
    removed = "yes" if e.removed else "no"
    return EntrantRow(e.player, e.attempt, removed, e.retries or UNSET, e.closes or UNSET)


def activity_row(record: GameRecord) -> ActivityRow:
    return ActivityRow(
        game=record.id,
        round=split_key(record.tournament or "")[1] or UNSET,
        attempt=record.attempt,
        deal=record.deal,
        dealt=time_at(record.dealt),
        moved=time_at(record.moved),
        reason=record.reason,
    )
