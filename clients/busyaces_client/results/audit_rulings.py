"""Applying a folder's rulings: they must agree with its settings, entrants and games."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from busyaces.game.errors import Refusal
from busyaces.game.journal import Journal
from busyaces.game.status import DECLARED_ENDS, EndReason
from busyaces.text import is_number, quoted
from busyaces.tournament.rounds import joined_hash
from busyaces.tournament.rulings import (
    Action,
    EntrantState,
    Ruling,
    record_hash,
    written,
    written_change,
)
from busyaces.tournament.settings import SETTINGS
from busyaces.values import parse_time
from busyaces_client.results.folder import GameResult, Manifest, ManifestEntrant

# A ruling or an early close is timed just before it takes hold, and by another node's clock.
_SLACK_SECONDS = 5
_ABOUT_A_GAME = (Action.EXTEND, Action.RETRY)
_TIMETABLE = ("rounds", "every", "opens", "closes")


def record_of(manifest: Manifest, rulings: Sequence[Ruling], round_records: list[str]) -> str:
    facts = {name: getattr(manifest, name) for name in ("commitment", "digest", "round", "closed")}
    if manifest.rounds:
        facts["records"] = joined_hash(round_records)
    entrants = (
        EntrantState(e.player, e.attempt, e.removed, e.retries, e.closes) for e in manifest.entrants
    )
    return record_hash(manifest, facts, entrants, rulings)


def changes_of(ruling: Ruling) -> dict[str, str]:
    return dict(pair.partition("=")[::2] for pair in (ruling.change or "").split())


def time_of(text: str | None) -> datetime | None:
    """None if the text is not a time."""
    try:
        return parse_time(text or "")
    except Refusal:
        return None


class RulingsCheck:
    """Show it every sound game with `why_untimely`, and then ask for its `faults`."""

    def __init__(self, manifest: Manifest, rulings: Sequence[Ruling]) -> None:
        self._manifest = manifest
        self._rulings = rulings
        self._closed = time_of(manifest.closed)
        self._entrants = {entrant.player: entrant for entrant in manifest.entrants}
        self._about: dict[tuple[str | None, Action], list[Ruling]] = defaultdict(list)
        for ruling in rulings:
            action = Action.REMOVE if ruling.action is Action.REINSTATE else ruling.action
            # The rounds' own folders answer for what was ruled about their games.
            if not (manifest.rounds and action in _ABOUT_A_GAME):
                self._about[ruling.player, action].append(ruling)
        self._attempts_played: set[tuple[str, int]] = set()
        self._first_finish = float("inf")

    def why_untimely(self, journal: Journal, result: GameResult) -> str | None:
        """Why the game cannot have ended when it says, or None if it can."""
        manifest, player = self._manifest, result.player
        if not (time := time_of(journal.headers.get("finished"))):
            return "it does not say when it finished"
        finished, when = time.timestamp(), f"it finished at {written(time)}"
        self._attempts_played.add((player, result.attempt))
        self._first_finish = min(self._first_finish, finished)
        if manifest.opens and finished < int(manifest.opens.timestamp()):
            return f"{when}, before the opening at {written(manifest.opens)}"
        if result.status in DECLARED_ENDS and result.reason in tuple(EndReason):
            return None  # The server may come round to ending a game long after its last move.
        if manifest.closes and time > manifest.closes:
            extensions = self._about[player, Action.EXTEND]
            extended = time_of(changes_of(extensions[-1]).get("closes")) if extensions else None
            if time > (deadline := max(manifest.closes, extended or manifest.closes)):
                return f"{when}, and no ruling gives {player} longer than {written(deadline)}"
        if self._closed and finished > self._closed.timestamp() + _SLACK_SECONDS:
            return f"{when}, after the close at {written(self._closed)}"
        for retry in self._about[player, Action.RETRY]:
            since = finished - retry.time.timestamp()
            is_earlier_attempt = result.attempt < _attempt_of(retry)
            if (since if is_earlier_attempt else -since) > _SLACK_SECONDS:
                began = f"attempt {_attempt_of(retry)} at {written(retry.time)}"
                return (
                    f"{when}, in attempt {result.attempt}, but ruling {retry.number} began {began}"
                )
        near = [
            r for r in self._about[player, Action.REMOVE] if _seconds_to(r, time) > -_SLACK_SECONDS
        ]
        if (
            near
            and near[-1].action is Action.REMOVE
            and _seconds_to(near[-1], time) > _SLACK_SECONDS
        ):
            return f"{when}, after ruling {near[-1].number} had removed {player}"
        return None

    def faults(self) -> Iterator[str]:
        for place, ruling in enumerate(self._rulings, 1):
            if why := self._why_out_of_place(ruling, place):
                yield f"ruling {ruling.number} {why}"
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
            changed = changes_of(ruling)
            if not changed or not changed.keys() <= SETTINGS.keys():
                return "does not name the settings that it changes"
            fixed = [name for name in changed if name not in ("closes", "clock")]
            if fixed and self._follows_play(ruling):
                return f"changes {fixed[0]} after a game had been played"
        # Somebody who joined after a round had ended is not among its entrants.
        elif ruling.player not in self._entrants and not (is_removal and manifest.round):
            return f"is about {quoted(str(ruling.player))}, who is not an entrant"
        elif not is_removal and bool(ruling.round) != bool(manifest.round or manifest.rounds):
            return "does not fit the tournament's rounds"
        return None

    def _follows_play(self, ruling: Ruling) -> bool:
        return ruling.time.timestamp() > self._first_finish + _SLACK_SECONDS

    def _check_settings(self) -> Iterator[str]:
        manifest = self._manifest
        latest: dict[str, Ruling] = {}
        for ruling in self._about[None, Action.SET]:
            changed = changes_of(ruling)
            if "clock" in changed:
                is_shorter = "clock" in latest and _clock_of(ruling) < _clock_of(latest["clock"])
                if is_shorter and self._follows_play(ruling):
                    yield f"ruling {ruling.number} shortens the clock after a game had been played"
            if manifest.round and changed.keys() & {"opens", "every"}:
                latest.pop("closes", None)
            for name in _reset_by(changed):
                latest.pop(name, None)
            latest |= dict.fromkeys(changed.keys() & SETTINGS.keys(), ruling)
        for name, ruling in sorted(latest.items()):
            value = changes_of(ruling)[name]
            if self._is_as_ruled(ruling, name, value):
                continue
            found = quoted(written(getattr(manifest, name)))
            yield f"ruling {ruling.number} sets {name} to {quoted(value)}, but it is {found}"

    def _is_as_ruled(self, ruling: Ruling, name: str, value: str) -> bool:
        """What follows from the rounds is left to the check of the rounds."""
        manifest = self._manifest
        if manifest.round and name == "clock":
            return True  # Not every change of the clock bears on a round.
        if manifest.round and name in _TIMETABLE and not ruling.round:
            return True
        if manifest.rounds and (name in ("closes", "deals") or (name, value) == ("opens", "-")):
            return True
        return f"{name}={value}" == written_change({name: getattr(manifest, name)})

    def _check_entrant(self, entrant: ManifestEntrant) -> Iterator[str]:
        player, manifest = entrant.player, self._manifest
        retries = self._about[player, Action.RETRY]
        if len(retries) != entrant.retries:
            yield f"it gives {player} {_retries(len(retries))}, and the manifest {entrant.retries}"
        previous = 1
        for retry in retries:
            attempt = _attempt_of(retry)
            if not previous < attempt <= entrant.attempt:
                yield f"ruling {retry.number} does not fit the attempts of {player}"
            elif (player, attempt - 1) not in self._attempts_played:
                yield f"ruling {retry.number} ends an attempt of {player} that has no journal"
            previous = attempt
        extensions = self._about[player, Action.EXTEND]
        ruled = changes_of(extensions[-1]).get("closes", "") if extensions else "-"
        if ruled != written(entrant.closes):
            given = f"an extension until {quoted(ruled)}" if extensions else "no extension"
            yield f"it gives {player} {given}, and the manifest has {written(entrant.closes)}"
        if removals := self._about[player, Action.REMOVE]:
            if (removals[-1].action is Action.REMOVE) != entrant.removed:
                yield f"the manifest does not follow ruling {removals[-1].number}, about {player}"
        # A tournament from before there were rulings has none for those whom it had removed.
        elif entrant.removed and (manifest.round or manifest.rounds):
            yield f"no ruling removes {player}, as the manifest does"


def _reset_by(changed: dict[str, str]) -> Iterator[str]:
    """The settings that the server works out anew when these change."""
    if "kind" in changed:
        yield from (name for name, setting in SETTINGS.items() if setting.only_for)
    if "kind" in changed or "rounds" in changed:
        yield from ("opens", "closes")


def _attempt_of(retry: Ruling) -> int:
    text = changes_of(retry).get("attempt", "")
    return int(text) if is_number(text) else 0


def _clock_of(ruling: Ruling) -> float:
    try:
        return float(changes_of(ruling)["clock"])
    except ValueError:
        return float("inf")


def _seconds_to(ruling: Ruling, time: datetime) -> float:
    return (time - ruling.time).total_seconds()


def _retries(count: int) -> str:
    return "1 retry" if count == 1 else f"{count:,} retries"
