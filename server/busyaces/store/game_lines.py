"""A stored game as a reply line and as a journal. Digests cover these, so `check` needs them."""

from typing import TypeVar

import msgspec
from msgspec import UNSET

from busyaces.game.journal import Journal
from busyaces.game.moves import unpack
from busyaces.protocol.replies import GameLine
from busyaces.store.records import GameRecord
from busyaces.tournament.commitments import journal_of
from busyaces.tournament.rounds import split_key
from busyaces.values import format_time, time_at

G = TypeVar("G", bound=GameLine)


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


def stored_journal(record: GameRecord) -> Journal:
    """The same journal that a client makes from the reply to `journal`."""
    return journal_of(msgspec.to_builtins(journal_line(record)))
