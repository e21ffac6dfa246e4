"""A list of seeds in a file: typed freely, or the column of a table that is headed `seed`."""

import io
import re

from busyaces.game.journal import MAX_FILE_BYTES
from busyaces.game.seeds import parse_seeds
from busyaces.text import decode, is_number, quoted
from busyaces_client.files.reading import read_file
from busyaces_client.files.sheets import MAX_TITLE_ROWS, rows_of

_HEADINGS = ("seed", "seeds")
_SEPARATORS = re.compile(r'[\s",;]+')


def read_seed_file(path: str) -> list[str]:
    data = read_file(path)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    return read_seeds(decode(data))


def read_seeds(text: str) -> list[str]:
    text = "\n".join(line.partition("#")[0] for line in text.split("\n"))
    items = _seed_column(text)
    if items is None:
        items = _SEPARATORS.sub(" ", text).split()
        if items and items[0].lower() in _HEADINGS:
            del items[0]
    return parse_seeds(",".join(items))


def _seed_column(text: str) -> list[str] | None:
    """The cells below the heading `seed`, or None if the text has no such heading.

    The rest of a table must be skipped, because any word in it would be accepted as a seed.
    """
    rows = list(rows_of(io.StringIO(text))) if "seed" in text[:10_000].lower() else []
    for start, (_, headings) in enumerate(rows[:MAX_TITLE_ROWS], 1):
        named = [i for i, heading in enumerate(headings) if heading.lower() in _HEADINGS]
        if any(map(is_number, headings)):
            return None  # The list has begun, so `seed` is just a word in it.
        if not named:
            continue
        is_only_column = sum(map(bool, headings)) == 1
        if is_only_column and any(
            cell.lower() in _HEADINGS for _, r in rows[start:][:3] for cell in r
        ):
            continue  # This row is a title, above the real headings.
        items = []
        for line, cells in rows[start:]:
            for cell in cells if is_only_column else cells[named[0] : named[0] + 1]:
                if _SEPARATORS.search(cell):
                    raise ValueError(f"line {line}: {quoted(cell)} is not one seed or one range")
                items.append(cell)
        return items
    return None
