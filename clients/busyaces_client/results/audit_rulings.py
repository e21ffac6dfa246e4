"""Applying a folder's rulings: they must agree with its settings, entrants and games."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from busyaces.game.errors import Refusal
from busyaces.game.journal import Journal
from busyaces.game.status import DECLARED_ENDS, EndReason
from busyaces.text import quoted
from busyaces.tournament.rounds import joined_hash
from busyaces.tournament.rulings import (
    Action,
    EntrantState,
    Reinstatement,
    Removal,
    RetryGrant,
    Ruling,
    abridged,
    record_hash,
    written,
)
from busyaces.tournament.terms import Terms, apply_ruling
from busyaces.values import parse_time
from busyaces_client.results.folder import GameResult
from busyaces_client.results.manifest import HostedManifest, ManifestEntrant

# A ruling or an early close is timed just before it takes hold, and by another node's clock.
_SLACK_SECONDS = 5
_ABOUT_A_GAME = (Action.EXTEND, Action.RETRY)
_TIMETABLE = ("rounds", "every", "opens", "closes")


def record_of(manifest: HostedManifest, rulings: Sequence[Ruling], round_records: list[str]) -> str:
    facts = {name: getattr(manifest, name) for name in ("commitment", "digest", "round", "closed")}
    if manifest.rounds:
        facts["records"] = joined_hash(round_records)
    entrants = (
        EntrantState(e.player, e.attempt, e.removed, e.retries, e.closes) for e in manifest.entrants
    )
    return record_hash(manifest, facts, entrants, rulings)


def replay(
    manifest: HostedManifest, rulings: Sequence[Ruling], first_finish: float = math.inf
) -> tuple[Terms, list[str]]:
    """What the rulings decide, and a fault for each one that the server would have refused."""
    terms, faults = Terms(), []
    for ruling in _own(manifest, rulings):
        has_started = ruling.time.timestamp() > first_finish + _SLACK_SECONDS
        try:
            terms = apply_ruling(terms, ruling.decision, has_started=has_started)
        except Refusal as refusal:
            faults.append(f"ruling {ruling.number} cannot have been made: {refusal.message}")
    return terms, faults


def time_of(text: str | None) -> datetime | None:
    """None if the text is not a time."""
    try:
        return parse_time(text or "")
    except Refusal:
        return None


class RulingsCheck:
    """Show it every sound game with `why_untimely`, and then ask for its `faults`."""

    def __init__(self, manifest: HostedManifest, rulings: Sequence[Ruling]) -> None:
        self._manifest = manifest
        self._rulings = rulings
        self._closed = time_of(manifest.closed)
        self._entrants = {entrant.player: entrant for entrant in manifest.entrants}
        self._ruled, _ = replay(manifest, rulings)
        self._retries: dict[str, list[tuple[Ruling, int]]] = defaultdict(list)  # With its attempt.
        self._removals: dict[str, list[Ruling]] = defaultdict(list)  # Reinstatements too.
        for ruling in _own(manifest, rulings):
            match ruling.decision:
                case RetryGrant(player, _, attempt):
                    self._retries[player].append((ruling, attempt))
                case Removal(player) | Reinstatement(player):
                    self._removals[player].append(ruling)
        # The first release recorded no removals. It had no rounds, but a ruling can add them.
        self._must_rule_removals = bool(manifest.round or manifest.rounds) and (
            "rounds" not in self._ruled.settings
        )
        self._attempts_played: set[tuple[str, int]] = set()
        self._first_finish = math.inf

    def why_untimely(self, journal: Journal, result: GameResult) -> str | None:
        """Why the game cannot have ended when it says, or None if it can."""
        if not (time := time_of(journal.headers.get("finished"))):
            return "it does not say when it finished"
        self._attempts_played.add((result.player, result.attempt))
        self._first_finish = min(self._first_finish, time.timestamp())
        why = self._why_not_at(time, result)
        return why and f"it finished at {written(time)}, {why}"

    def _why_not_at(self, time: datetime, result: GameResult) -> str | None:
        manifest, player, finished = self._manifest, result.player, time.timestamp()
        if manifest.opens and finished < int(manifest.opens.timestamp()):
            return f"before the opening at {written(manifest.opens)}"
        if result.status in DECLARED_ENDS and result.reason in tuple(EndReason):
            return None  # The server may come round to ending a game long after its last move.
        if manifest.closes and time > manifest.closes:
            extended = self._ruled.entrant(player).closes
            if time > (deadline := max(manifest.closes, extended or manifest.closes)):
                return f"and no ruling gives {player} longer than {written(deadline)}"
        if self._closed and finished > self._closed.timestamp() + _SLACK_SECONDS:
            return f"after the close at {written(self._closed)}"
        for retry, attempt in self._retries[player]:
            since = finished - retry.time.timestamp()
            if (since if result.attempt < attempt else -since) > _SLACK_SECONDS:
                began = f"ruling {retry.number} began attempt {attempt} at {written(retry.time)}"
                return f"in attempt {result.attempt}, but {began}"
        near = [r for r in self._removals[player] if _seconds_to(r, time) > -_SLACK_SECONDS]
        if (
            near
            and near[-1].action is Action.REMOVE
            and _seconds_to(near[-1], time) > _SLACK_SECONDS
        ):
            return f"after ruling {near[-1].number} had removed {player}"
        return None

    def faults(self) -> Iterator[str]:
        for place, ruling in enumerate(self._rulings, 1):
            if why := self._why_out_of_place(ruling, place):
                yield f"ruling {ruling.number} {why}"
        _, refused = replay(self._manifest, self._rulings, self._first_finish)
        yield from refused
        yield from self._check_settings()
        for entrant in self._entrants.values():
            yield from self._check_entrant(entrant)

    def _why_out_of_place(self, ruling: Ruling, place: int) -> str | None:
        manifest, closed = self._manifest, self._closed
        if manifest.round:
            if not ruling.bears_on(manifest.round):
                return f"has no bearing on round {manifest.round}"
        elif ruling.number != place:
            return f"stands where ruling {place} should"
        is_removal = ruling.action in (Action.REMOVE, Action.REINSTATE)
        if closed and not is_removal and _seconds_to(ruling, closed) < -_SLACK_SECONDS:
            return "was made after the close, when only a removal can be"
        if ruling.action is Action.SET:
            return None
        # Somebody who joined after a round had ended is not among its entrants.
        if ruling.player not in self._entrants and not (is_removal and manifest.round):
            return f"is about {quoted(str(ruling.player))}, who is not an entrant"
        if not is_removal and bool(ruling.round) != bool(manifest.round or manifest.rounds):
            return "does not fit the tournament's rounds"
        return None

    def _check_settings(self) -> Iterator[str]:
        manifest = self._manifest
        ruled = {
            name: value
            for name, value in self._ruled.settings.items()
            if not _follows_from_rounds(manifest, name, value)
        }
        if manifest.round and (closes := self._ruled.deadlines.get(manifest.round)):
            ruled["closes"] = closes
        for name, value in sorted(ruled.items()):
            if abridged(value) != abridged(found := getattr(manifest, name)):
                ruling = f"its rulings set {name} to {quoted(written(value))}"
                yield f"{ruling}, but it is {quoted(written(found))}"

    def _check_entrant(self, entrant: ManifestEntrant) -> Iterator[str]:
        player = entrant.player
        ruled = self._ruled.entrant(player)
        if ruled.retries != entrant.retries:
            yield f"it gives {player} {_retries(ruled.retries)}, and the manifest {entrant.retries}"
        for retry, attempt in self._retries[player]:
            if attempt > entrant.attempt:
                yield f"ruling {retry.number} does not fit the attempts of {player}"
            elif (player, attempt - 1) not in self._attempts_played:
                yield f"ruling {retry.number} ends an attempt of {player} that has no journal"
        if ruled.closes != entrant.closes:
            given = (
                f"an extension until {written(ruled.closes)}" if ruled.closes else "no extension"
            )
            yield f"it gives {player} {given}, and the manifest has {written(entrant.closes)}"
        if ruled.removed != entrant.removed:
            if removals := self._removals[player]:
                yield f"the manifest does not follow ruling {removals[-1].number}, about {player}"
            elif self._must_rule_removals:
                yield f"no ruling removes {player}, as the manifest does"


def _own(manifest: HostedManifest, rulings: Sequence[Ruling]) -> Sequence[Ruling]:
    """The rounds' own folders answer for what was ruled about their games."""
    return [r for r in rulings if not (manifest.rounds and r.action in _ABOUT_A_GAME)]


def _follows_from_rounds(manifest: HostedManifest, name: str, value: object) -> bool:
    """Whether a ruled setting is left to the check of the rounds."""
    if manifest.round:
        return name in (*_TIMETABLE, "clock")  # Not every change of the clock bears on a round.
    return bool(manifest.rounds) and (
        name in ("closes", "deals") or (name == "opens" and not value)
    )


def _seconds_to(ruling: Ruling, time: datetime) -> float:
    return (time - ruling.time).total_seconds()


def _retries(count: int) -> str:
    return "1 retry" if count == 1 else f"{count:,} retries"
