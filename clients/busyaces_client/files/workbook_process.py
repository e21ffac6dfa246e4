"""A program that reads a workbook on stdin, and prints each visible sheet as a line of JSON.

calamine holds every cell up to the furthest, each with its own copy of its text, so a small file
can ask for gigabytes. It cannot be interrupted, so it runs apart, where it can be killed.
"""

import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator

from python_calamine import PasswordError, SheetVisibleEnum, load_workbook

MAX_PARTS = 1000
MAX_UNPACKED_BYTES = 32 * 2**20
MAX_CELLS = 5_000_000
MAX_CHARACTERS = 16 * 2**20

_EXACT_BELOW = 1e15  # Spreadsheets keep 15 digits of a number.
_SETTINGS = "xl/workbook.xml"
_BARE_FORMULA = re.compile(
    rb"""<(?P<prefix>\w++:|)c(?=[\s>]) (?>[^<>]*?(?P<place>\sr=["']\w++["'])|) [^<>]*+> \s*+
    <(?P=prefix)f\b [^<]*+ (?:</(?P=prefix)f>\s*+)?
    (?:<(?P=prefix)v\s*+(?:/>|></(?P=prefix)v>)\s*+)?
    </(?P=prefix)c>""",
    re.VERBOSE,
)
_ERROR_CELL = rb'<\g<prefix>c\g<place> t="e"><\g<prefix>v>#N/A</\g<prefix>v></\g<prefix>c>'


class TooLarge(Exception):
    """The message is the limit."""


def sheets(data: bytes) -> Iterator[dict[str, object]]:
    first = 0
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_parts(archive.infolist())
        first = open_sheet(archive)
        data = with_missing_values_as_errors(archive) or data
    book = load_workbook(io.BytesIO(data))
    cells = characters = 0
    for index, about in sorted(enumerate(book.sheets_metadata), key=lambda s: s[0] != first):
        if about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_index(index)
        if sheet.end:
            cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
        if cells > MAX_CELLS:
            raise TooLarge(f"{MAX_CELLS:,} cells, counted up to the furthest,")
        rows = [list(map(text_of, row)) for row in sheet.to_python(skip_empty_area=False)]
        characters += sum(len(cell) for row in rows for cell in row)
        if characters > MAX_CHARACTERS:
            raise TooLarge(f"{MAX_CHARACTERS:,} characters")
        yield {"title": about.name, "rows": list(enumerate(rows, 1))}


def check_parts(parts: list[zipfile.ZipInfo]) -> None:
    if len(parts) > MAX_PARTS:
        raise TooLarge(f"{MAX_PARTS:,} parts")
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise TooLarge(f"{MAX_UNPACKED_BYTES >> 20} MiB when unpacked")


def open_sheet(archive: zipfile.ZipFile) -> int:
    """The index of the sheet that was open in an .xlsx file, which calamine does not tell."""
    settings = archive.read(_SETTINGS) if _SETTINGS in archive.namelist() else b""
    tab = re.search(rb'\bactiveTab="([0-9]+)"', settings)
    return int(tab[1]) if tab else 0


def with_missing_values_as_errors(archive: zipfile.ZipFile) -> bytes | None:
    """A script saves a formula with no value. None if the workbook has no such cell.

    calamine takes that for no cell at all, so the last rows of a sheet would vanish.
    """
    parts = {name: archive.read(name) for name in archive.namelist()}
    if not any(map(_BARE_FORMULA.search, parts.values())):
        return None
    with zipfile.ZipFile(mended := io.BytesIO(), "w") as copy:
        for name, part in parts.items():
            copy.writestr(name, _BARE_FORMULA.sub(_ERROR_CELL, part))
    return mended.getvalue()


def text_of(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < _EXACT_BELOW else f"{value:.14E}"
    return str(value)


if __name__ == "__main__":
    try:
        for found in sheets(sys.stdin.buffer.read()):
            print(json.dumps(found), flush=True)
    except TooLarge as limit:
        print(json.dumps({"error": f"a workbook has {limit} at most"}))
    except PasswordError:
        print(json.dumps({"error": "the workbook has a password"}))
    except Exception as error:  # A damaged file can make zipfile raise many kinds.
        print(json.dumps({"error": f"this is no workbook that can be read ({error!s:.80})"}))
