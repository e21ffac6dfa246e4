"""How long a local run's bots thought. That differs from run to run, so it is among the logs."""

from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import NamedTuple

LOGS = "logs"
_MAX_LINE_BYTES = 100


class ThinkTime(NamedTuple):
    """All three are in seconds."""

    per_move: float
    per_game: float
    longest_game: float


def times_path(folder: Path, bot: str) -> Path:
    return folder / LOGS / f"{bot}.times.log"


def append_think_time(folder: Path, bot: str, deal: int, moves: int, seconds: float) -> None:
    path = times_path(folder, bot)
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        if not file.tell():
            file.write("deal,moves,seconds\n")
        file.write(f"{deal},{moves},{seconds:.6f}\n")


def load_think_time(folder: Path, bot: str, deals: int) -> ThinkTime | None:
    """Over the first `deals`. Of a game that was played twice, the later line counts."""
    path = times_path(folder, bot)
    if not path.is_file():
        return None
    games: dict[int, tuple[int, float]] = {}
    with path.open("rb") as file:
        while line := file.readline(_MAX_LINE_BYTES):
            with suppress(ValueError):  # The heading, or a line that a power cut has damaged.
                deal, moves, seconds = line.split(b",")
                if 1 <= int(deal) <= deals and isfinite(float(seconds)):
                    games[int(deal)] = int(moves), float(seconds)
    if not games:
        return None
    times = [time for _, time in games.values()]
    all_moves = sum(count for count, _ in games.values())
    return ThinkTime(sum(times) / max(1, all_moves), sum(times) / len(times), max(times))


def think_time_cells(time: ThinkTime | None) -> list[str]:
    return [_duration_text(seconds) for seconds in time] if time else ["-"] * 3


def _duration_text(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:,.1f} s"
    return f"{seconds * 1000:.2f} ms" if seconds < 0.01 else f"{seconds * 1000:.0f} ms"
