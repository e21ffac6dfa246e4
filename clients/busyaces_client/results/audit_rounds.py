"""Checking that a tournament's own manifest agrees with the folders of its rounds."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from busyaces.tournament.rounds import joined_hash, rounds_that_count, timetable
from busyaces.tournament.rulings import Ruling, written
from busyaces.tournament.settings import SETTINGS
from busyaces.tournament.terms import Terms
from busyaces_client.results.audit_rulings import replay, time_of
from busyaces_client.results.manifest import HostedManifest

_OWN_SETTINGS = ("rounds", "every", "opens", "closes", "deals")


def faults_of_whole(
    whole: HostedManifest, rounds: Sequence[HostedManifest], rulings: Sequence[Ruling]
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
    ruled, _ = replay(whole, rulings)
    if not (deadlines := _timetable(whole, ruled)) or deadlines[-1] != whole.closes:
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
        if why := _why_foreign(whole, one, ruled):
            yield f"round {number} {why}"


def _check_none_left_out(whole: HostedManifest, deadlines: list[datetime]) -> Iterator[str]:
    following = len(whole.ended or ()) + 1
    opens = deadlines[following - 1] if following < len(deadlines) else None
    if (closed := time_of(whole.closed)) and opens and opens <= closed:
        yield f"round {following} opened before the close, and is not listed as ended"


def _why_foreign(whole: HostedManifest, one: HostedManifest, ruled: Terms) -> str | None:
    """Why it is not a round of this tournament, or None if it is."""
    if [one.commitment] != (whole.commitments or [])[(one.round or 1) - 1 : one.round]:
        return "does not have the commitment that was made for it"
    shared = [name for name in SETTINGS if name not in _OWN_SETTINGS]
    if "clock" in ruled.settings:  # Each round has the clock of its own time.
        shared.remove("clock")
    for name in ("name", *shared):
        if (own := getattr(one, name)) != getattr(whole, name):
            return f"has {name}={written(own)}, unlike the tournament"
    removed = {entrant.player: entrant.removed for entrant in whole.entrants}
    for entrant in one.entrants:
        if removed.get(entrant.player) != entrant.removed:
            return f"and the tournament disagree on whether {entrant.player} is an entrant"
    return None


def _timetable(whole: HostedManifest, ruled: Terms) -> list[datetime]:
    """It is empty if the manifest's times give none."""
    if not (whole.opens and whole.every and whole.rounds):
        return []
    try:
        return timetable(whole.opens, whole.every, whole.rounds, ruled.deadlines)
    except OverflowError:
        return []
