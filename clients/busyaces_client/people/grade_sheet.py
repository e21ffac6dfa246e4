"""Grade sheets: a row for each person, with their roster's columns and their results."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence

from msgspec import UNSET

from busyaces.tournament.ranking import Standing
from busyaces_client.files.sheets import as_sheet
from busyaces_client.people.entrants_file import PLAYED
from busyaces_client.people.identity import Cells
from busyaces_client.people.marks import Grade, Scale, written
from busyaces_client.people.roster import Roster
from busyaces_client.people.token_file import own_name
from busyaces_client.people.weeks import DID_NOT_PLAY, NOT_ENTERED, REMOVED, Outcome

_FIGURES = ("rank", "played", "wins", "score", "moves", "cost", "retries")
_ONLY_IF_GIVEN = ("cost", "retries")

_Row = tuple[Cells, Mapping[str, object]]  # The roster's cells, and ours.


def standings_sheet(
    roster: Roster,
    standings: Sequence[Standing],
    removed: Container[str],
    *,
    is_running: bool,
    has_figures: bool,
) -> bytes:
    """A server's standings: the roster's people in order, and then the other entrants."""
    by_player = {standing.player: standing for standing in standings}
    people = [(person.account or "", person.cells) for person in roster.people]
    listed = {player for player, _ in people}
    people += [(player, {}) for player in by_player if player not in listed]
    names = _figure_names(standings)
    # The standings leave out a round until it ends, so no deals there does not mean none played.
    no_deals = "still running" if is_running else DID_NOT_PLAY
    rows: list[_Row] = []
    for player, cells in people:
        if standing := by_player.get(player):
            status = PLAYED if standing.played else no_deals
        else:
            status = REMOVED if player in removed else NOT_ENTERED
        figures = _figures(standing if has_figures else None, names)
        rows.append((cells, {"player": player, "status": status, **figures}))
    return _sheet(roster.columns, rows, before=1)


def marks_sheet(columns: Sequence[str], grades: Sequence[Grade], scale: Scale) -> bytes:
    """Each row has all that its mark follows from."""
    outcomes = [outcome for grade in grades for outcome in grade.student.outcomes]
    names = _figure_names([outcome.standing for outcome in outcomes if outcome.standing])
    has_hand_ins = any(outcome.hand_ins for outcome in outcomes)
    rows: list[_Row] = []
    for grade in grades:
        student = grade.student
        ours: dict[str, object] = {"player": student.player, "status": grade.status}
        for outcome, mark in zip(student.outcomes, grade.marks, strict=True):
            week = dict(_week_cells(outcome, names, has_hand_ins))
            if len(student.outcomes) == 1:
                ours |= week
            else:
                week |= {"win_rate": written(outcome.win_rate), "mark": written(mark)}
                ours |= {f"{outcome.week.name} {name}": value for name, value in week.items()}
                ours.pop("dropped", None)
                ours["dropped"] = "; ".join(student.outcomes[i].week.name for i in grade.dropped)
        ours |= {"win_rate": written(grade.win_rate), "scale": scale.text}
        rows.append((student.person.cells, ours | {"mark": written(grade.mark)}))
    return _sheet(columns, rows, before=0)


def _week_cells(
    outcome: Outcome, names: Sequence[str], has_hand_ins: bool
) -> Iterator[tuple[str, object]]:
    yield "status", outcome.status
    if has_hand_ins:
        yield "source", "; ".join(row.source for row in outcome.hand_ins)
        yield "program", "; ".join(row.program for row in outcome.hand_ins if row.program)
        yield "late", "yes" if outcome.is_late else ""
    yield "deals", outcome.week.deals
    yield from _figures(outcome.standing, names).items()
    games = outcome.week.audit.scoreboard.games.get(outcome.player)
    yield "forfeits", games.forfeit_count if outcome.standing and games is not None else None


def _figure_names(standings: Sequence[Standing]) -> list[str]:
    given = [n for n in _ONLY_IF_GIVEN if any(getattr(s, n) is not UNSET for s in standings)]
    return [name for name in _FIGURES if name in given or name not in _ONLY_IF_GIVEN]


def _figures(standing: Standing | None, names: Sequence[str]) -> dict[str, object]:
    values = {name: getattr(standing, name, None) for name in names}
    unset = {"retries": 0, "cost": None}
    return {name: unset[name] if value is UNSET else value for name, value in values.items()}


def _sheet(columns: Sequence[str], rows: Sequence[_Row], before: int) -> bytes:
    """`before` of our columns stand before the roster's."""
    columns = [column for column in columns if not re.search(r"(?i)\btokens?\b", column)]
    headings = list(rows[0][1])
    reserved = [name.casefold() for name in (*headings, *_FIGURES)]
    own_names = [own_name(column, reserved) for column in columns]
    lines: list[Sequence[object]] = [[*headings[:before], *own_names, *headings[before:]]]
    for cells, ours in rows:
        values = list(ours.values())
        lines.append([*values[:before], *map(cells.get, columns), *values[before:]])
    return as_sheet(lines)
