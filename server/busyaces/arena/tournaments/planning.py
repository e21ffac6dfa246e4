"""From an organiser's settings to the rows that are stored: the tournament, then its rounds."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store.records import Tournament
from busyaces.tournament.choices import DealPool, Kind
from busyaces.tournament.commitments import commitment
from busyaces.tournament.rounds import joined_hash, round_key, title_of
from busyaces.tournament.settings import TournamentSettings, as_given, new_settings, settings_of
from busyaces.values import format_time


def plan(name: str, settings: TournamentSettings, now: float) -> list[Tournament]:
    return _with_a_future(_rows(name, settings, now, ()), now)


def _with_a_future(rows: list[Tournament], now: float) -> list[Tournament]:
    _require_future((rows[1:] or rows)[0].closes, now)
    return rows


def _rows(
    name: str, settings: TournamentSettings, now: float, old: Sequence[Tournament]
) -> list[Tournament]:
    """`old` has the rows that these replace. Their secrets are kept, as they were committed to."""
    t = Tournament(name=name, **settings_of(settings))
    rounds = []
    if t.rounds and t.every:
        t.opens = t.opens or datetime.fromtimestamp(int(now), UTC)
        try:
            times = [t.opens + timedelta(seconds=t.every * k) for k in range(t.rounds + 1)]
        except OverflowError:
            raise _bad("the last round would end after the year 9999") from None
        if old and (old[0].opens, old[0].rounds, old[0].every) == (t.opens, t.rounds, t.every):
            times[1:] = [one.closes or t.opens for one in old[1:]]  # Rulings may have moved them.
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
        row.must_unlist = bool(was and (was.kind is Kind.OPEN or was.must_unlist))
        has_work = row.kind is Kind.OPEN or (row.pool is DealPool.TIGHT and not row.rounds)
        row.prepared = not (has_work or row.must_unlist)
        row.version = secrets.token_hex(8)
    if rounds:
        t.commitment = joined_hash(one.commitment or "" for one in rounds)
    return [t, *rounds]


def replan(old: Sequence[Tournament], changes: Mapping[str, Any], now: float) -> list[Tournament]:
    """Change any setting of a tournament that has not started."""
    t = old[0]
    given = as_given(t, changes.get("kind", t.kind)) | dict(changes)
    settings = new_settings({name: value for name, value in given.items() if value is not None})
    if t.extended_until and (settings.rounds or t.rounds):
        raise _bad(f"{t.name} has an extension, so its rounds cannot be planned anew")
    new = _rows(t.name, settings, now, old)
    if t.rounds and settings.rounds == t.rounds and not changes.keys() & {"opens", "every"}:
        for row, was in zip(new, old, strict=True):  # A ruling may have moved a round's end.
            row.opens, row.closes = was.opens, was.closes
    return _with_a_future(new, now)


def amend(
    old: Sequence[Tournament], changes: Mapping[str, Any], round: Tournament | None, now: float
) -> list[Tournament]:
    """Change only what may change once play has started: the deadline, and to a longer clock."""
    t, *rounds = new = [replace(row) for row in old]
    if refused := [name for name in changes if name not in ("closes", "clock")]:
        raise Refusal(
            ErrorCode.DENIED,
            f"{t.name} has started, so {refused[0]}= stays: only closes= and clock= can change",
        )
    if "clock" in changes:
        clock = changes["clock"]
        if t.clock is None or (clock is not None and clock < t.clock):
            raise Refusal(ErrorCode.DENIED, f"{t.name} has started, so its clock can only grow")
        for row in new:
            row.clock = clock if row.closed is None else row.clock
    if "closes" in changes:
        _move_deadline(t, rounds, round, changes["closes"], now)
    return new


def _move_deadline(
    t: Tournament,
    rounds: list[Tournament],
    round: Tournament | None,
    closes: datetime | None,
    now: float,
) -> None:
    row = rounds[round.round - 1] if round and round.round else t
    if row.is_over_for(None, now):
        raise Refusal(ErrorCode.CLOSED, f"the deadline of {title_of(row.name)} has passed")
    _require_future(closes, now)
    if closes and row.opens and closes <= row.opens:
        raise _bad(f"{title_of(row.name)} opens only at {format_time(row.opens)}")
    row.closes = closes
    if not row.round:
        return
    if closes is None:
        raise _bad("a round needs a deadline")
    if row.round == len(rounds):
        t.closes = closes
        return
    following = rounds[row.round]
    if following.closes and closes >= following.closes:
        raise _bad(f"the next round ends at {format_time(following.closes)}: move that one first")
    following.opens = closes


def _require_future(closes: datetime | None, now: float) -> None:
    # A close cannot be undone, so a mistyped year must not cause one.
    if closes and closes.timestamp() <= now:
        raise _bad(f"{format_time(closes)} has passed already: to close now, use tournament close")


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
