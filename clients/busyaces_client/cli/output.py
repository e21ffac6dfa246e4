"""Printing that several commands share."""

import json
import sys
from collections.abc import Mapping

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
