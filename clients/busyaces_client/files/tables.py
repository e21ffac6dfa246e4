"""The one reader of a user's table, be it text, a workbook, or one of those in an archive."""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from busyaces.text import is_unicode, quoted
from busyaces_client.files.archives import Allowance, Unopenable, archive_members, is_archive
from busyaces_client.files.sheets import Row, SavedAs, how_saved, text_lines, text_rows
from busyaces_client.files.workbooks import Worksheet, is_workbook, read_workbook

MAX_TABLE_BYTES = 16 * 2**20
MAX_LINES = 3_000_000  # A full spreadsheet has 1,048,576 rows, and some programs double line ends.


class TextTable(NamedTuple):
    data: bytes
    saved_as: SavedAs

    def rows(self) -> Iterator[Row]:
        return text_rows(io.BytesIO(self.data), self.saved_as)

    def lines(self) -> Iterator[str]:
        return text_lines(io.BytesIO(self.data), self.saved_as)


UserTable = TextTable | Worksheet


def read_table(
    data: bytes,
    is_heading: Callable[[str], bool] = bool,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    most_bytes: int = MAX_TABLE_BYTES,
) -> UserTable:
    """`is_heading` picks a workbook's sheet. This and the table's `rows` raise ValueError."""
    if len(data) > most_bytes:
        raise ValueError(f"the file is larger than {most_bytes >> 20} MiB")
    try:
        if is_archive(data) and not is_workbook(data):
            data = _only_file(data, most_bytes)
        if is_workbook(data):
            return read_workbook(data, is_heading)
    except Unopenable as error:
        raise ValueError(f"{error}, or save the sheet as CSV") from None
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise ValueError(f"the file has more than {MAX_LINES:,} lines")
    return TextTable(data, how_saved(data, encoding, separator))


def notes_on(table: UserTable) -> list[str]:
    """What was chosen for the user, who should see it."""
    if isinstance(table, Worksheet):
        return [f"Read the sheet {quoted(table.title)}."]
    encoding = table.saved_as.encoding
    if is_unicode(encoding):
        return []
    name = encoding.replace("cp125", "windows-125")
    return [f"Read the table as {name}, since it is not in Unicode. --encoding names another."]


def _only_file(archive: bytes, most_bytes: int) -> bytes:
    members = archive_members(archive, Allowance(most_bytes=most_bytes))
    if len(members) != 1:
        raise ValueError(f"the archive has {len(members):,} files: unpack it, and name the table")
    return members[0].read()
