"""Standings and comparisons in the terminal."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import TextIO

from msgspec.structs import asdict

from busyaces.text import printable
from busyaces.tournament.ranking import Standing
from busyaces.tournament.statistics import win_rate
from busyaces_client.results.outcome import Outcome

_HEADINGS = ("rank", "player", "played", "wins", "score", "moves", "win rate (95% interval)")
_TO_THE_LEFT = (1, 6)


def print_standings(standings: Sequence[Standing], deals: int | None, as_json: bool) -> None:
    """Win rates are over all `deals` or, while a tournament runs, over those played so far."""
    rows: list[Sequence[str]] = [_HEADINGS]
    for s in standings:
        among = deals or s.played
        rate = win_rate(s.wins, among) if among and s.wins is not None else None
        if as_json:
            names = ("win_rate", "win_rate_low", "win_rate_high")
            print(json.dumps(asdict(s) | dict(zip(names, rate or (None,) * 3, strict=True))))
        numbers = [
            "-" if n is None else str(n) for n in (s.rank, s.played, s.wins, s.score, s.moves)
        ]
        rows.append([numbers[0], s.player, *numbers[1:], rate.as_rate() if rate else "-"])
    if not as_json:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (
                f"{c:{'<' if i in _TO_THE_LEFT else '>'}{widths[i]}}" for i, c in enumerate(row)
            )
            print("  ".join(cells).rstrip())


def print_outcome(outcome: Outcome, as_json: bool) -> None:
    print_standings(outcome.standings, outcome.manifest.deals, as_json)
    sys.stdout.flush()
    out: TextIO = sys.stderr if as_json else sys.stdout
    for c in outcome.comparisons():
        print(
            f"\n{c.first} against {c.second}: {c.difference.as_points()} in win rate.\n"
            f"Deals that only one of them won: {c.only_first:,} to {c.only_second:,} "
            f"(exact McNemar test, {c.p_text()}).\n{c.verdict()}",
            file=out,
        )


def print_fields(fields: Mapping[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(fields))
        return
    for name, value in fields.items():
        if value is not None:
            shown = ",".join(map(str, value)) if isinstance(value, list) else value
            print(printable(f"{name}: {shown}"))
