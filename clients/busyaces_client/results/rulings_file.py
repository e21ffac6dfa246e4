"""rulings.csv. Its cells stay text in a spreadsheet, and still give back each reason exactly."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import msgspec

from busyaces.atomic import write_atomically
from busyaces.text import printable
from busyaces.tournament.rulings import (
    MAX_RULINGS,
    Extension,
    Reinstatement,
    Removal,
    RetryGrant,
    RoundDeadline,
    Ruling,
    SettingsChange,
    written,
)
from busyaces_client.results.folder import RULINGS
from busyaces_client.results.tables import NotATable, csv_columns, read_csv

_MAX_CELL = 4096  # A `set` of every setting at once takes less than 1,000 characters.


def save_rulings(folder: Path, rulings: Iterable[Ruling]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(csv_columns(Ruling))
    writer.writerows(map(_cell, msgspec.structs.astuple(ruling)) for ruling in rulings)
    # Without the byte order mark, Excel garbles accents in the reasons.
    write_atomically(folder / RULINGS, text.getvalue().encode("utf-8-sig"))


def load_rulings(folder: Path) -> list[Ruling]:
    """Raises `NotATable`."""
    heading = csv_columns(Ruling)
    rulings: list[Ruling] = []
    for number, row in enumerate(read_csv(folder / RULINGS, heading), 1):
        if number > MAX_RULINGS or max(map(len, row)) > _MAX_CELL:
            raise NotATable(
                f"it may have {MAX_RULINGS:,} rows, and {_MAX_CELL:,} characters a cell"
            )
        fields = {name: c.removeprefix("'") for name, c in zip(heading, row, strict=True) if c}
        try:
            rulings.append(msgspec.convert(fields, Ruling, strict=False))
        except msgspec.ValidationError as error:
            raise NotATable(f"row {number} is not a ruling: {error}") from None
    return rulings


def describe(ruling: Ruling) -> str:
    """A ruling in a sentence, for people."""
    match ruling.decision:
        case SettingsChange() | RoundDeadline():
            what = f"the organiser set {ruling.change}"
        case Extension(player, _, closes):
            what = f"{player} was given until {written(closes)}"
        case RetryGrant(player, _, attempt):
            what = f"{player} was given a retry on private deals, as attempt {attempt}"
        case Removal(player):
            what = f"{player} was removed from the standings"
        case Reinstatement(player):
            what = f"{player} was let back in"
    where = f", in round {ruling.round}" if ruling.round else ""
    why = f" Reason: {ruling.reason}" if ruling.reason else ""
    return f"At {written(ruling.time)}{where}, {what}.{why}"


def _cell(value: object) -> str:
    """Unlike `text.cell`, this also guards a leading `'`, so a reader can always drop the first."""
    text = "" if value is None else written(value)
    # The server may know characters that our version of Unicode has not assigned yet.
    text = "".join(c if unicodedata.category(c) == "Cn" else printable(c) for c in text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@", "'")) else text
