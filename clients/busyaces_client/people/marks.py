"""From win rates to marks, in exact arithmetic that can be done again by hand."""

import math
import re
from fractions import Fraction
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from busyaces.text import quoted
from busyaces_client.people.entrants_file import PLAYED
from busyaces_client.people.students import Student

_NUMBER = r"([0-9]{1,6}(?:\.[0-9]{1,6})?)"


def rounded(number: Fraction) -> Fraction:
    """To two places. A half goes up."""
    return Fraction(math.floor(number * 100 + Fraction(1, 2)), 100)


def written(number: Fraction | None) -> str:
    return "" if number is None else f"{float(rounded(number)):.2f}".rstrip("0").rstrip(".")


class Scale:
    """Straight lines between points, and level beyond the first and the last."""

    def __init__(self, text: str) -> None:
        self.text = "".join(text.split())
        self.points: list[tuple[Fraction, Fraction]] = []
        for point in self.text.split(","):
            if not (found := re.fullmatch(f"{_NUMBER}%?={_NUMBER}", point)):
                raise ValueError(f"{quoted(point)} is not PERCENT=MARK, as in 0=0,27=5.5,80=10")
            self.points.append((Fraction(found[1]), Fraction(found[2])))
        self.points.sort()
        rates, marks = ([point[i] for point in self.points] for i in (0, 1))
        if len(set(rates)) < max(2, len(rates)) or rates[-1] > 100:
            raise ValueError("give two or more different win rates, from 0 to 100")
        if marks not in (sorted(marks), sorted(marks, reverse=True)):
            raise ValueError("its marks go both up and down as the win rate rises")

    def line_at(self, rate: Fraction) -> tuple[Fraction, Fraction, Fraction, Fraction] | None:
        """The rate and mark of the point before, and of the point after. None beyond the ends."""
        lines = ((*low, *high) for low, high in pairwise(self.points) if low[0] <= rate <= high[0])
        return next(lines, None)

    def mark(self, rate: Fraction) -> Fraction:
        if not (line := self.line_at(rate)):
            return rounded(self.points[0 if rate < self.points[0][0] else -1][1])
        low_rate, low, high_rate, high = line
        return rounded(low + (high - low) * (rate - low_rate) / (high_rate - low_rate))


class Grade(NamedTuple):
    student: Student
    marks: list[Fraction | None]  # One for each week.
    dropped: list[int]  # The indexes of those weeks.
    win_rate: Fraction | None
    mark: Fraction | None

    @classmethod
    def of(cls, student: Student, scale: Scale, drop: int) -> "Grade":
        """One week with no mark leaves none overall. To drop it would use up the student's drop."""
        rates = [outcome.win_rate for outcome in student.outcomes]
        marks = [None if rate is None else scale.mark(rate) for rate in rates]
        known = sorted((rate, index) for index, rate in enumerate(rates) if rate is not None)
        if len(known) < len(rates):
            return cls(student, marks, [], None, None)
        kept = [rate for rate, _ in known[drop:]]
        dropped = sorted(index for _, index in known[:drop])
        return cls(student, marks, dropped, mean(kept), rounded(mean(map(scale.mark, kept))))

    @property
    def status(self) -> str:
        """Why there is no mark. Otherwise `played`, if they did in any week."""
        outcomes = self.student.outcomes
        blank = [outcome for outcome in outcomes if outcome.win_rate is None]
        statuses = dict.fromkeys(outcome.status for outcome in blank or outcomes)
        return PLAYED if PLAYED in statuses else "; ".join(statuses)
