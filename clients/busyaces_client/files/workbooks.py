"""The rows of an Excel workbook, within limits that stop a small file from unpacking hugely."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from openpyxl.reader.excel import ExcelReader

from busyaces.text import quoted
from busyaces_client.files.sheets import MAX_LINES, MAX_TITLE_ROWS, Row

MAX_PARTS = 1000
MAX_UNPACKED_BYTES = 32 * 2**20
MAX_CELLS = 5_000_000
MAX_CHARACTERS = 16 * 2**20
MAX_ELEMENTS = 500_000  # Excel's 65,490 styles, or a row of 16,384 cells, take far fewer.

# openpyxl reads these one at a time. It holds all else whole, at 300 bytes an element.
_STREAMED = {("worksheet", "sheetData", "row"), ("sst", "si")}


class Worksheet(NamedTuple):
    title: str
    rows: list[Row]


class _TooLarge(Exception):
    """Not a ValueError, which openpyxl would replace with a message of its own."""


class _Metered(io.BytesIO):
    """Many sheets may point to one part, so the size of the parts does not bound the reading."""

    left = 4 * MAX_UNPACKED_BYTES  # Three readings for openpyxl, and one for `_Checked`.

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.left -= len(data)
        if self.left < 0:
            raise _TooLarge(f"{MAX_UNPACKED_BYTES >> 20} MiB when unpacked")
        return data


class _Checked(zipfile.ZipFile):
    """Only the parts that openpyxl opens are counted, so a large pivot table does no harm."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._checked: set[object] = set()

    def open(self, name: str | zipfile.ZipInfo, *args: Any, **options: Any) -> IO[bytes]:
        if name not in self._checked:
            with super().open(name) as part:
                _check_elements(part.read())
            self._checked.add(name)
        return super().open(name, *args, **options)


def read_workbook(data: bytes, is_heading: Callable[[str], bool]) -> Worksheet:
    """The first sheet with a heading, or else with rows. The one that was open counts as first."""
    fallback = Worksheet("", [])
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            file = _unpacked(data)
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            reader.archive = _Checked(file)
            reader.read()
            book = reader.wb
            visible: list[Any] = [s for s in book.worksheets if s.sheet_state == "visible"]
            active = book.active
            left = MAX_CELLS
            for sheet in sorted(visible, key=lambda sheet: sheet is not active):
                sheet.reset_dimensions()  # Some programs state the wrong size.
                rows, left = _rows(sheet.iter_rows(values_only=True), left)
                if any(is_heading(c) for _, cells in rows[:MAX_TITLE_ROWS] for c in cells if c):
                    return Worksheet(sheet.title, rows)
                if rows and not fallback.rows:
                    fallback = Worksheet(sheet.title, rows)
    except _TooLarge as limit:
        raise ValueError(f"a workbook has {limit} at most") from None
    except Exception as error:  # A damaged file can make openpyxl raise anything.
        raise ValueError(
            f"this is not an .xlsx workbook that can be read ({quoted(str(error), 80)}): "
            "save the sheet as CSV"
        ) from None
    return fallback


def _unpacked(data: bytes) -> io.BytesIO:
    """The same archive with nothing compressed, so that no part is larger than it says."""
    copy = _Metered()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        parts = source.infolist()
        if len(parts) > MAX_PARTS:
            raise _TooLarge(f"{MAX_PARTS:,} parts")
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise _TooLarge(f"{MAX_UNPACKED_BYTES >> 20} MiB when unpacked")
        for part in parts:
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is not compressed as a workbook is")
            with source.open(part) as file:
                target.writestr(part.filename, file.read(part.file_size))
    return copy


def _check_elements(part: bytes) -> None:
    path: list[str] = []
    held = held_before_item = 0

    def start(name: str, attributes: object) -> None:
        nonlocal held, held_before_item
        path.append(name.rpartition(":")[2])
        if len(path) <= 3 and tuple(path) in _STREAMED:
            held_before_item = held
        held += 1
        if held > MAX_ELEMENTS:
            raise _TooLarge(f"{MAX_ELEMENTS:,} XML elements in a row or in its formatting")

    def end(name: str) -> None:
        nonlocal held
        if len(path) <= 3 and tuple(path) in _STREAMED:
            held = held_before_item
        path.pop()

    def refuse_entity(*declaration: object) -> None:
        raise ValueError("it declares XML entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    with suppress(expat.ExpatError):  # It may be a picture. If not, openpyxl names the fault.
        parser.Parse(part, True)


def _rows(values: Iterable[tuple[object, ...]], cells_left: int) -> tuple[list[Row], int]:
    rows = []
    characters = 0
    for number, row in enumerate(values, 1):
        cells_left -= len(row) or 1
        if cells_left < 0 or number > MAX_LINES:
            raise _TooLarge(f"{MAX_CELLS:,} cells in {MAX_LINES:,} rows")
        cells = []
        for value in row:
            cells.append(text := _text(value))
            characters += len(text)
            if characters > MAX_CHARACTERS:
                raise _TooLarge(f"{MAX_CHARACTERS:,} characters")
        if any(cells := [cell.strip().strip("\u200b") for cell in cells]):
            rows.append((number, cells))
    return rows, cells_left


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
