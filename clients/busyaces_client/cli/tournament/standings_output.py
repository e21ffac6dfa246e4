"""Standings and comparisons in the terminal."""

import json
import sys
from collections.abc import Sequence
from typing import TextIO

from msgspec import to_builtins

from busyaces.tournament.ranking import Standing
from busyaces.tournament.statistics import win_rate
from busyaces_client.results.scoreboard import Scoreboard

_HEADINGS = ("rank", "player", "played", "wins", "score", "moves", "win rate (95% interval)")
_LEFT_ALIGNED_COLUMNS = (1, 6)


def print_standings(standings: Sequence[Standing], deals: int | None, as_json: bool) -> None:
    """Win rates are over all `deals` or, while a tournament runs, over those played so far."""
    rows: list[Sequence[str]] = [_HEADINGS]
    for s in standings:
        out_of = deals or s.played
        rate = win_rate(s.wins, out_of) if out_of and s.wins is not None else None
        if as_json:
            names = ("win_rate", "win_rate_low", "win_rate_high")
            print(json.dumps(to_builtins(s) | dict(zip(names, rate or (None,) * 3, strict=True))))
        numbers = [
            "-" if n is None else str(n) for n in (s.rank, s.played, s.wins, s.score, s.moves)
        ]
        rows.append([numbers[0], s.player, *numbers[1:], rate.as_rate() if rate else "-"])
    if not as_json:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            cells = (
                f"{c:{'<' if i in _LEFT_ALIGNED_COLUMNS else '>'}{widths[i]}}"
                for i, c in enumerate(row)
            )
            print("  ".join(cells).rstrip())


def print_scoreboard(scoreboard: Scoreboard, as_json: bool) -> None:
    print_standings(scoreboard.standings, scoreboard.manifest.deals, as_json)
    sys.stdout.flush()
    out: TextIO = sys.stderr if as_json else sys.stdout
    for c in scoreboard.comparisons():
        print(
            f"\n{c.first} against {c.second}: {c.difference.as_points()} in win rate.\n"
            f"Deals that only one of them won: {c.only_first:,} to {c.only_second:,} "
            f"(exact McNemar test, {c.p_text()}).\n{c.conclusion()}",
            file=out,
        )
