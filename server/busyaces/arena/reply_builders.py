"""Reply lines for stored games and tournaments, without what a running tournament hides."""

from typing import TypeVar

import msgspec
from msgspec import UNSET

from busyaces.arena.records import GameRecord, Tournament
from busyaces.game.journal import Journal
from busyaces.game.moves import unpack
from busyaces.protocol.replies import GameLine, TournamentLine
from busyaces.tournament.choices import TournamentStatus
from busyaces.tournament.commitments import commitment, journal_of
from busyaces.tournament.settings import settings_of
from busyaces.values import format_time, time_at

G = TypeVar("G", bound=GameLine)
T = TypeVar("T", bound=TournamentLine)


def shown_seed(record: GameRecord) -> str | None:
    is_blind = record.tournament is not None and record.sequence is None
    return None if is_blind and record.hidden else record.seed


def game_line(line_type: type[G], record: GameRecord) -> G:
    return line_type(
        game=record.id,
        seed=shown_seed(record),
        variant=record.variant,
        player=record.player,
        tournament=record.tournament or UNSET,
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


def tournament_line(line_type: type[T], t: Tournament) -> T:
    is_closed = t.closed is not None
    settings = settings_of(t)
    settings["seeds"] = t.seeds.split(",") if t.seeds else UNSET
    return line_type(
        **settings,
        name=t.name,
        status=TournamentStatus.CLOSED if is_closed else TournamentStatus.RUNNING,
        closed=t.closed,
        commitment=commitment(t.secret) if t.secret else None,
        secret=t.secret if t.secret and is_closed else UNSET,
        digest=t.digest or UNSET,
    )


def stored_journal(record: GameRecord) -> Journal:
    """The same journal that a client makes from the reply to `journal`."""
    return journal_of(msgspec.to_builtins(journal_line(record)))
