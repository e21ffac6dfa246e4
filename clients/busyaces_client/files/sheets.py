"""A table that was saved as text: how it was saved, and its rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from busyaces.text import SHEET_ENCODING, cell, encoding_of, tidy

Row = tuple[int, list[str]]  # The number of a row's last line, and its cells.

MAX_TITLE_ROWS = 20
MAX_ROW_CHARACTERS = 2**20
SAMPLE_BYTES = 2**16
SEPARATORS = ",;\t|"

_SAMPLE_CHARACTERS = 4000
_GUARDED = re.compile(r"'\s*[=+@-]")
# The time that CleverCSV takes grows with the square of a cell's length.
_LONG_TEXT = re.compile(rf'([^{SEPARATORS}"\n]{{20}})[^{SEPARATORS}"\n]+')
# The commas of a comment say nothing of the table. A `#` by itself is a heading.
_COMMENT_LINE = re.compile(rf"^#(?![{SEPARATORS}]).*\n", re.MULTILINE)


class SavedAs(NamedTuple):
    """All that is needed to write a table back as it came."""

    encoding: str  # A codec that neither adds a byte order mark nor takes one off.
    has_bom: bool
    separator: str
    line_end: str

    def encode(self, text: str) -> bytes:
        return (f"\ufeff{text}" if self.has_bom else text).encode(self.encoding)


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(cell, values))
    return line.getvalue()


def as_sheet(rows: Iterable[Iterable[object]]) -> bytes:
    """A table of ours that a teacher will open in a spreadsheet."""
    return "".join(map(csv_line, rows)).encode(SHEET_ENCODING)


def unguarded(text: str) -> str:
    """A spreadsheet may keep or drop the `'` that stops it from running a cell."""
    return text[1:] if _GUARDED.match(text) else text


def how_saved(data: bytes, encoding: str | None = None, separator: str | None = None) -> SavedAs:
    encoding = encoding_of(data, encoding)
    encoding = codecs.lookup(encoding).name.removesuffix("-sig").replace("ascii", "utf-8")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
    start = data[:SAMPLE_BYTES].decode(encoding, "ignore")
    if "\0" in start:
        raise ValueError("this is not text: save the sheet as CSV or .xlsx")
    line_end = re.search(r"\r*\n|\r", start)
    return SavedAs(
        encoding,
        start.startswith("\ufeff"),
        separator or _separator_in(tidy(start)),
        line_end[0] if line_end else "\n",
    )


def _separator_in(start: str) -> str:
    from clevercsv import Detector

    sample = _LONG_TEXT.sub(r"\1", _COMMENT_LINE.sub("", start))[:_SAMPLE_CHARACTERS]
    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or ","  # A single column has none.


def text_lines(file: BinaryIO, saved_as: SavedAs) -> Iterator[str]:
    """The lines with their ends. One that is too long for a row comes in pieces."""
    with io.TextIOWrapper(file, saved_as.encoding) as text:
        try:
            while line := text.readline(MAX_ROW_CHARACTERS + 1):
                yield tidy(line)
        except UnicodeError:
            raise ValueError(
                f"it is not all in {saved_as.encoding}: save it as CSV in UTF-8"
            ) from None


def text_rows(file: BinaryIO, saved_as: SavedAs) -> Iterator[Row]:
    """The rows that are not empty, one at a time. Raises ValueError where the text is not CSV."""
    row_size = 0
    has_ended = False

    def measured() -> Iterator[str]:
        nonlocal row_size, has_ended
        for number, line in enumerate(text_lines(file, saved_as), 1):
            row_size += len(line)
            if row_size > MAX_ROW_CHARACTERS:
                most = f"{MAX_ROW_CHARACTERS:,} characters"
                raise ValueError(f"line {number}: a row of a table has {most} at most")
            yield line
        has_ended = True

    reader = csv.reader(measured(), delimiter=saved_as.separator, skipinitialspace=True)
    first_line = 1
    try:
        for row in reader:
            if has_ended and reader.line_num > first_line:  # The end of the file was in quotes.
                raise ValueError(f'line {first_line}: a " is not closed, and hides later rows')
            row_size, first_line = 0, reader.line_num + 1
            cells = trimmed(row)
            if any(cells) and not cells[0].startswith("sep="):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def trimmed(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\u200b") for cell in cells]
