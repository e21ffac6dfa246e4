"""Printing that several commands share."""

import io
import json
import os
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence

from busyaces.cli.options import Failure, is_unix
from busyaces.protocol.columns import aligned
from busyaces.text import printable


def print_note(text: str) -> None:
    """Tell the user something on stderr, apart from the output that a script would read."""
    print(printable(text), file=sys.stderr)


def make_stdout_private() -> None:
    """Call it before printing names or tokens: a shell's `>` makes a file that all can read."""
    for stream in (sys.stdout, sys.stderr) if is_unix() else ():
        try:
            mode = os.fstat(stream.fileno()).st_mode
        except io.UnsupportedOperation:  # A caller in this process keeps the output in memory.
            continue
        if stat.S_ISREG(mode) and mode & 0o077:
            try:
                os.fchmod(stream.fileno(), mode & 0o700)
            except OSError as error:
                raise Failure(
                    f"others could read the file that takes the output ({error.strerror}): "
                    "send it to a file of your own"
                ) from None


def print_fields(fields: Mapping[str, object], as_json: bool) -> None:
    """Print the fields of a reply as one JSON object, or as a line each."""
    # Seeds that come with an opening time may still be secret.
    if fields.get("token") or (fields.get("seeds") and fields.get("opens")):
        make_stdout_private()
    if as_json:
        print(json.dumps(fields))
        return
    for name, value in fields.items():
        if value is not None:
            shown = ",".join(map(str, value)) if isinstance(value, list) else value
            print(printable(f"{name}: {shown}"))


def print_rows(
    rows: Sequence[Mapping[str, object]], columns: Iterable[str], as_json: bool, if_none: str
) -> None:
    """The table leaves out a column that is empty in every row."""
    if not rows:
        print_note(if_none)
    elif as_json:
        print(*map(json.dumps, rows), sep="\n")
    else:
        used = [name for name in columns if any(row.get(name) is not None for row in rows)]
        cells = [[row.get(name) for name in used] for row in rows]
        print("\n".join(aligned([used, *cells], text_columns=range(len(used)))))
