"""From an organiser's settings to the rows that are stored: the tournament, then its rounds."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import zip_longest

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store.records import Tournament
from busyaces.tournament.choices import DealPool, Kind
from busyaces.tournament.commitments import commitment
from busyaces.tournament.rounds import joined_hash, round_key, timetable, title_of
from busyaces.tournament.settings import TournamentSettings, as_given, new_settings, settings_of
from busyaces.tournament.terms import Terms
from busyaces.values import format_time


def plan(name: str, settings: TournamentSettings, now: float) -> list[Tournament]:
    return _rows(name, settings, {}, (), now)


def terms_of(rows: Sequence[Tournament]) -> Terms:
    deadlines = {row.round: row.closes for row in rows if row.round and row.closes}
    return Terms(as_given(rows[0]), deadlines)


def replan(old: Sequence[Tournament], terms: Terms, now: float) -> list[Tournament]:
    """The rows made afresh, for a tournament that has not started."""
    given = {name: value for name, value in terms.settings.items() if value is not None}
    new = _rows(old[0].name, new_settings(given), terms.deadlines, old, now)
    if len(new) != len(old) or old[0].commitment not in (None, new[0].commitment):
        raise Refusal(
            ErrorCode.DENIED,
            "a tournament's commitment and its number of rounds never change: use tournament "
            f"delete {old[0].name}, create it again, and publish the new commitment. Accounts "
            "keep their tokens",
        )
    return new


def amend(old: Sequence[Tournament], terms: Terms, now: float) -> list[Tournament]:
    """The same rows, with the clock and the deadlines of these terms."""
    t, *rounds = new = [replace(row) for row in old]
    for row in new:
        if not row.closed:
            row.clock = terms.settings["clock"]
    if not rounds:
        _move_deadline(t, terms.settings["closes"], None, now)
    elif terms.settings["closes"]:
        raise _bad("a round's deadline is a ruling of its own: give closes= alone")
    for number, (one, following) in enumerate(zip_longest(rounds, rounds[1:]), 1):
        _move_deadline(one, terms.deadlines[number], following, now)
        t.closes = one.closes
    return new


def _rows(
    name: str,
    settings: TournamentSettings,
    deadlines: Mapping[int, datetime],
    old: Sequence[Tournament],
    now: float,
) -> list[Tournament]:
    """`old` has the rows that these replace. Their secrets are kept, as they were committed to."""
    t = Tournament(name=name, **settings_of(settings))
    rounds = []
    if t.rounds and t.every:
        t.opens = t.opens or datetime.fromtimestamp(int(now), UTC)
        try:
            times = timetable(t.opens, t.every, t.rounds, deadlines)
        except OverflowError:
            raise _bad("the last round would end after the year 9999") from None
        rounds = [
            replace(t, name=round_key(name, k), parent=name, round=k, rounds=None, every=None)
            for k in range(1, t.rounds + 1)
        ]
        for one, opens, closes in zip(rounds, times, times[1:], strict=False):
            one.opens, one.closes = opens, closes
        t.closes = times[-1]
    before = {row.name: row for row in old}
    for row in (t, *rounds):
        was = before.get(row.name)
        if row.kind is Kind.BLIND and not row.rounds:
            row.secret = (was.secret if was else None) or secrets.token_hex(32)
            row.commitment = commitment(row.secret)
        row.extended_until = was.extended_until if was else None
        is_listed = (was.prepared and was.seeds == row.seeds) if was else not row.seeds
        row.prepared = is_listed and not (row.pool is DealPool.TIGHT and not row.rounds)
        row.version = secrets.token_hex(8)
    if rounds:
        t.commitment = joined_hash(one.commitment or "" for one in rounds)
    _require_future((rounds or [t])[0].closes, now)
    return [t, *rounds]


def _move_deadline(
    row: Tournament, closes: datetime | None, following: Tournament | None, now: float
) -> None:
    if closes == row.closes:
        return
    _require_future(closes, now)
    if closes and row.opens and closes <= row.opens:
        raise _bad(f"{title_of(row.name)} opens only at {format_time(row.opens)}")
    row.closes = closes
    if following:
        if following.closed:
            raise _bad(f"the next round has closed: extend {title_of(row.name)} for each entrant")
        if closes and following.closes and closes >= following.closes:
            ends = format_time(following.closes)
            raise _bad(f"the next round ends at {ends}: move that one first")
        if not following.has_opened(now):  # Or else its games would come before its opening.
            following.opens = closes


def _require_future(closes: datetime | None, now: float) -> None:
    # A close cannot be undone, so a mistyped year must not cause one.
    if closes and closes.timestamp() <= now:
        raise _bad(f"{format_time(closes)} has passed already: to close now, use tournament close")


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
