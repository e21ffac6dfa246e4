"""Printing that several commands share."""

import json
import sys
from collections.abc import Container, Mapping, Sequence

from busyaces.text import printable


def print_note(text: str) -> None:
    """Tell the user something on stderr, apart from the output that a script would read."""
    print(printable(text), file=sys.stderr)


def print_fields(fields: Mapping[str, object], as_json: bool) -> None:
    """Print the fields of a reply as one JSON object, or as a line each."""
    if as_json:
        print(json.dumps(fields))
        return
    for name, value in fields.items():
        if value is not None:
            shown = ",".join(map(str, value)) if isinstance(value, list) else value
            print(printable(f"{name}: {shown}"))


def text_table(rows: Sequence[Sequence[object]], text_columns: Container[int]) -> str:
    """All but the `text_columns` are aligned to the right."""
    texts = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{'<' if i in text_columns else '>'}{widths[i]}}" for i, cell in enumerate(row)
        ).rstrip()
        for row in texts
    )
