"""Reply lines for stored games and tournaments, without what a running tournament hides."""

from typing import TypeVar

import msgspec
from msgspec import UNSET

from busyaces.game.journal import Journal
from busyaces.game.moves import UNDO, unpack
from busyaces.protocol.replies import ActivityRow, BestRow, EntrantRow, GameLine, TournamentLine
from busyaces.store.records import BestGame, GameRecord, Tournament
from busyaces.tournament.choices import Kind, TournamentStatus
from busyaces.tournament.commitments import journal_of
from busyaces.tournament.rounds import split_key
from busyaces.tournament.rulings import EntrantState
from busyaces.tournament.settings import settings_of
from busyaces.values import format_time, time_at

G = TypeVar("G", bound=GameLine)
T = TypeVar("T", bound=TournamentLine)


def shown_seed(record: GameRecord) -> str | None:
    is_blind = record.tournament is not None and record.sequence is None
    return None if is_blind and record.hidden else record.seed


def game_line(line_type: type[G], record: GameRecord) -> G:
    tournament, round = split_key(record.tournament or "")
    return line_type(
        game=record.id,
        seed=shown_seed(record),
        variant=record.variant,
        player=record.player,
        tournament=tournament or UNSET,
        round=round or UNSET,
        attempt=record.attempt or UNSET,
        deal=record.deal or UNSET,
        sequence=record.sequence or UNSET,
        n=record.n,
        status=record.status,
        score=record.score,
        reason=record.reason or UNSET,
        finished=format_time(time_at(record.finished)) or UNSET,
    )


def journal_line(record: GameRecord) -> GameLine:
    line = game_line(GameLine, record)
    line.moves = [move.text for move in unpack(record.moves)]
    return line


def best_row(rank: int, record: GameRecord, best: BestGame) -> BestRow:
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


def stored_journal(record: GameRecord) -> Journal:
    """The same journal that a client makes from the reply to `journal`."""
    return journal_of(msgspec.to_builtins(journal_line(record)))
