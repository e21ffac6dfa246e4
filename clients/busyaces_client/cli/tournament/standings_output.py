"""Standings and comparisons in the terminal."""

import json
import sys
from collections.abc import Iterator, Sequence

from msgspec import UNSET, to_builtins

from busyaces.protocol.columns import aligned
from busyaces.tournament.choices import Kind
from busyaces.tournament.comparisons import Comparison, Measure
from busyaces.tournament.ranking import Standing
from busyaces.tournament.statistics import Estimate, win_rate
from busyaces_client.results.folder import STANDINGS
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.think_times import think_time_cells

_HEADINGS = ("rank", "player", "played", "wins", "score", "moves", "win rate (95% interval)")
_BOT_HEADINGS = ("player", "cost a deal", "forfeits", "time a move", "a game", "longest game")
# These keep a large field to a screenful. The folder and its report have the rest.
_MAX_ROWS, _MAX_IN_DETAIL = 30, 6


def print_standings(standings: Sequence[Standing], deals: int | None, as_json: bool) -> None:
    """Win rates are over all `deals` or, in a running blind tournament, over those played."""
    rates = [
        win_rate(s.wins, out_of) if (out_of := deals or s.played) and s.wins is not None else None
        for s in standings
    ]
    if as_json:
        for standing, rate in zip(standings, rates, strict=True):
            print(json.dumps(_as_fields(standing, rate)))
    else:
        print(_standings_table(standings, rates))


def rounds_note(counted: Sequence[int], rounds: int) -> str:
    if not counted:
        return f"None of the {rounds} rounds has ended, so nobody has a rank."
    first, last = counted[0], counted[-1]
    is_range = len(counted) == last - first + 1 > 2
    which = f"{first} to {last}" if is_range else ", ".join(map(str, counted))
    noun = "rounds" if len(counted) > 1 else "round"
    return f"The standings count {noun} {which} of {rounds}."


def print_scoreboard(
    scoreboard: Scoreboard, as_json: bool, with_versions: Sequence[Comparison] = ()
) -> None:
    """The JSON has no think times, so that the same games always give the same lines."""
    standings = scoreboard.standings if as_json else scoreboard.standings[:_MAX_ROWS]
    rates = [scoreboard.win_rate(standing.player) for standing in standings]
    if as_json:
        for standing, rate in zip(standings, rates, strict=True):
            forfeits = scoreboard.games[standing.player].forfeit_count
            print(json.dumps(_as_fields(standing, rate) | {"forfeits": forfeits}))
    else:
        print(_standings_table(standings, rates))
        if others := len(scoreboard.standings) - len(standings):
            print(f"... and {others:,} more, in {STANDINGS}.")
    sys.stdout.flush()
    for paragraph in _paragraphs(scoreboard, with_versions, with_bots_table=not as_json):
        print(f"\n{paragraph}", file=sys.stderr if as_json else sys.stdout)


def _as_fields(standing: Standing, rate: Estimate | None) -> dict[str, object]:
    names = ("win_rate", "win_rate_low", "win_rate_high")
    fields: dict[str, object] = to_builtins(standing)
    return fields | dict(zip(names, rate or (None,) * 3, strict=True))


def _standings_table(standings: Sequence[Standing], rates: Sequence[Estimate | None]) -> str:
    headings = list(_HEADINGS)
    if has_cost := any(s.cost is not UNSET for s in standings):
        headings.append("cost")
    if has_retries := any(s.retries for s in standings):
        headings.append("retries")
    rows: list[Sequence[object]] = [headings]
    for s, rate in zip(standings, rates, strict=True):
        row: list[object] = [s.rank, s.player, s.played, s.wins, s.score, s.moves]
        row.append(rate and rate.as_rate())
        if has_cost:
            row.append(s.cost)
        if has_retries:
            row.append(s.retries or "")
        rows.append(row)
    lines = aligned(rows, text_columns=(1, 6))
    if has_retries:
        lines.append("A retry is an attempt that a ruling granted, on private deals.")
    return "\n".join(lines)


def _paragraphs(
    scoreboard: Scoreboard, with_versions: Sequence[Comparison], with_bots_table: bool
) -> Iterator[str]:
    is_few = len(scoreboard.players) <= _MAX_IN_DETAIL
    if is_few and with_bots_table and scoreboard.manifest.kind == Kind.LOCAL:
        yield _bots_table(scoreboard)
    if scoreboard.comparisons:
        yield scoreboard.method()
    pairs = scoreboard.main_comparisons()
    for pair in pairs if is_few else pairs[:1]:
        yield f"{_differences(pair)}\n{pair.conclusion()}"
    if advice := scoreboard.advice():
        yield advice
    if is_few:
        yield from (f"{_differences(pair)}\n{_change(pair)}" for pair in with_versions)
    elif with_versions:
        yield "\n".join(map(_change, with_versions[-_MAX_IN_DETAIL:]))


def _bots_table(scoreboard: Scoreboard) -> str:
    rows = [
        [
            player,
            f"{scoreboard.mean_cost(player):.1f}",
            scoreboard.games[player].forfeit_count,
            *think_time_cells(scoreboard.think_time(player)),
        ]
        for player in scoreboard.players
    ]
    return "\n".join(aligned([_BOT_HEADINGS, *rows], text_columns=[0]))


def _differences(pair: Comparison) -> str:
    rows = [["", m.label, pair.on(m).text(m), pair.on(m).p_text()] for m in Measure]
    heading = (
        f"{pair.first} against {pair.second} (deals that only one of them won: "
        f"{pair.only_first:,} to {pair.only_second:,})"
    )
    return "\n".join([heading, *aligned(rows, text_columns=range(4))])


def _change(pair: Comparison) -> str:
    return f"{pair.first} against its last version, {pair.second}: {pair.conclusion()}"
