"""Checking that a tournament's own manifest agrees with the folders of its rounds."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from busyaces.tournament.rounds import joined_hash, rounds_that_count, timetable
from busyaces.tournament.rulings import RoundDeadline, Ruling, written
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
    if ended != sorted(set(ended)) or max(ended, default=0) > len(commitments):
        yield "the rounds that it lists as ended are out of order, doubled or not its own"
    times = max(1, len(rounds_that_count(whole.count, ended))) if whole.closed else 1
    if any(one.deals * times != whole.deals for one in rounds):
        yield "its number of deals does not follow from that of its rounds"
    ruled, _ = replay(whole, rulings)
    if not (deadlines := _timetable(whole, ruled)) or deadlines[-1] != whole.closes:
        yield "its deadline does not follow from opens, every and the rulings"
        return
    closed = {one.round: time_of(one.closed) for one in rounds}
    moved = {r.round: r.time for r in rulings if isinstance(r.decision, RoundDeadline)}
    for one in rounds:
        number = one.round or 0
        if number >= len(deadlines):
            continue
        openings = [deadlines[number - 1], closed.get(number - 1)]
        if number > 1 and one.opens and one.opens < deadlines[number - 1]:
            # The round before may have closed unheld, or got more time once this had opened.
            moved_at = moved.get(number - 1)
            if number - 1 not in closed or (moved_at and moved_at >= one.opens):
                openings.append(one.opens)
        if one.opens not in openings or one.closes != deadlines[number]:
            yield f"the times of round {number} do not follow from opens, every and the rulings"
        if why := _why_foreign(whole, one, ruled):
            yield f"round {number} {why}"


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
