"""The sheet of a workbook that has the table: .xlsx, .xls or .ods."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from busyaces_client.files.archives import is_document
from busyaces_client.files.sheets import MAX_TITLE_ROWS, Row, trimmed

MAX_MEMORY_BYTES = 500 * 2**20
MAX_SECONDS = 60

_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Worksheet(NamedTuple):
    title: str
    all_rows: list[Row]  # A cell with an error such as #N/A is blank, so empty rows may matter.

    def rows(self) -> Iterator[Row]:
        return (row for row in self.all_rows if any(row[1]))


def is_workbook(data: bytes) -> bool:
    return data.startswith(_OLD_OFFICE_SIGNATURE) or is_document(data)


def read_workbook(data: bytes, is_heading: Callable[[str], bool]) -> Worksheet:
    """The first sheet with a heading, or else with rows. The one that was open counts as first."""
    first = Worksheet("", [])
    for sheet in _sheets(data):
        top = [cell for _, cells in islice(sheet.rows(), MAX_TITLE_ROWS) for cell in cells if cell]
        if any(map(is_heading, top)):
            return sheet
        if top and not first.all_rows:
            first = sheet
    return first


def _sheets(data: bytes) -> Iterator[Worksheet]:
    """A sheet that cannot be read raises ValueError only when it is reached."""
    program = Path(__file__).with_name("workbook_process.py")
    command = [sys.executable, "-P", str(program)]
    with tempfile.TemporaryFile() as book, tempfile.TemporaryFile() as sheets:
        book.write(data)
        book.seek(0)
        with subprocess.Popen(
            command, stdin=book, stdout=sheets, stderr=subprocess.DEVNULL
        ) as process:
            try:
                _wait_within_limits(process)
            finally:
                process.kill()
        sheets.seek(0)
        for line in sheets:
            if not line.endswith(b"\n"):
                break
            sheet = json.loads(line)
            if "error" in sheet:
                raise ValueError(f"{sheet['error']}: save the sheet as CSV")
            yield Worksheet(sheet["title"], [(n, trimmed(cells)) for n, cells in sheet["rows"]])
    if process.returncode:
        raise ValueError(
            f"a workbook can take {MAX_MEMORY_BYTES >> 20} MiB and {MAX_SECONDS} s to read: "
            "delete any cells that lie far from the table, or save the sheet as CSV"
        )


def _wait_within_limits(process: "subprocess.Popen[bytes]") -> None:
    import psutil

    deadline = time.monotonic() + MAX_SECONDS
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process.pid)
        while process.poll() is None and time.monotonic() < deadline:
            if watched.memory_info().rss > MAX_MEMORY_BYTES:
                return
            time.sleep(0.005)
