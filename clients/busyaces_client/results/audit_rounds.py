"""Checking that a tournament's own manifest agrees with the folders of its rounds."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from busyaces.tournament.rounds import joined_hash, rounds_that_count
from busyaces.tournament.rulings import Action, Ruling, written
from busyaces.tournament.settings import SETTINGS
from busyaces_client.results.audit_rulings import changes_of, time_of
from busyaces_client.results.folder import Manifest

# A round's clock is that of its time, which the rulings account for.
_OWN_SETTINGS = ("rounds", "every", "opens", "closes", "clock", "deals")


def faults_of_whole(
    whole: Manifest, rounds: Sequence[Manifest], rulings: Sequence[Ruling]
) -> Iterator[str]:
    """`rounds` has the manifests of those that have ended."""
    commitments, ended = whole.commitments or [], whole.ended or []
    if len(commitments) != whole.rounds or joined_hash(commitments) != whole.commitment:
        yield "its commitment is not that of its rounds' commitments"
    # While it runs, an extension can keep a round open after a later one has ended.
    in_order = list(range(1, len(ended) + 1)) if whole.closed else sorted(set(ended))
    if ended != in_order or max(ended, default=0) > len(commitments):
        yield "a round is missing from those that it lists as ended, or is there too often"
    times = max(1, len(rounds_that_count(whole.count, ended))) if whole.closed else 1
    if any(one.deals * times != whole.deals for one in rounds):
        yield "its number of deals does not follow from that of its rounds"
    if not (deadlines := _deadlines(whole, rulings)) or deadlines[-1] != whole.closes:
        yield "its deadline does not follow from opens, every and the rulings"
        return
    yield from _check_none_left_out(whole, deadlines)
    closed = {one.round: time_of(one.closed) for one in rounds}
    for one in rounds:
        number = one.round or 0
        if number >= len(deadlines):
            continue
        if one.opens not in (deadlines[number - 1], closed.get(number - 1)) or (
            one.closes != deadlines[number]
        ):
            yield f"the times of round {number} do not follow from opens, every and the rulings"
        if why := _why_foreign(whole, one, rulings):
            yield f"round {number} {why}"


def _check_none_left_out(whole: Manifest, deadlines: list[datetime | None]) -> Iterator[str]:
    following = len(whole.ended or ()) + 1
    opens = deadlines[following - 1] if following < len(deadlines) else None
    if (closed := time_of(whole.closed)) and opens and opens <= closed:
        yield f"round {following} opened before the close, and is not listed as ended"


def _why_foreign(whole: Manifest, one: Manifest, rulings: Sequence[Ruling]) -> str | None:
    """Why it is not a round of this tournament, or None if it is."""
    if [one.commitment] != (whole.commitments or [])[(one.round or 1) - 1 : one.round]:
        return "does not have the commitment that was made for it"
    is_clock_ruled = any("clock" in changes_of(ruling) for ruling in rulings)
    shared = [name for name in SETTINGS if name not in _OWN_SETTINGS]
    for name in ("name", *shared, *["clock"] * (not is_clock_ruled)):
        if (own := getattr(one, name)) != getattr(whole, name):
            return f"has {name}={written(own)}, unlike the tournament"
    removed = {entrant.player: entrant.removed for entrant in whole.entrants}
    for entrant in one.entrants:
        if removed.get(entrant.player) != entrant.removed:
            return f"and the tournament disagree on whether {entrant.player} is an entrant"
    return None


def _deadlines(whole: Manifest, rulings: Sequence[Ruling]) -> list[datetime | None]:
    """The opening, and then the deadline of each round. It is empty if there are no such times."""
    if not (whole.opens and whole.every and whole.rounds):
        return []
    try:
        steps = [timedelta(seconds=whole.every * k) for k in range(whole.rounds + 1)]
        planned: list[datetime | None] = [whole.opens + step for step in steps]
    except OverflowError:
        return []
    times = planned.copy()
    for ruling in rulings:
        changed = changes_of(ruling) if ruling.action is Action.SET else {}
        if changed.keys() & {"opens", "every", "rounds"}:
            times = planned.copy()
        elif "closes" in changed and 0 < (ruling.round or 0) < len(times):
            times[ruling.round or 0] = time_of(changed["closes"])
    return times
