"""Reply structs to lines of text or JSON, and text lines back to fields."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import asdict, astuple

from busyaces.protocol.replies import Err, Line, Note
from busyaces.protocol.reply_style import Format
from busyaces.values import format_time

_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)')
# A long word is left whole, since it may be a token or a hash that is to be copied.
_WRAPPER = textwrap.TextWrapper(
    79, subsequent_indent="     ", break_long_words=False, break_on_hyphens=False
)
# What a person still wants of a result once its notes have told the rest.
_BESIDE_NOTES = ("seed", "variant", "tournament", "round", "deal", "clock_left")


def encode(lines: Iterable[Line], format: Format = Format.TEXT) -> str:
    if format == Format.PEOPLE:
        return _for_people(list(lines))
    return "".join(map(_json if format == Format.JSON else _text, lines))


def _for_people(lines: Sequence[Line]) -> str:
    """Lines that are wrapped between words, without the rows and fields that notes repeat."""
    has_notes = any(isinstance(line, Note) for line in lines)
    shown = []
    for line in lines:
        if isinstance(line, Note):
            shown.append(_text(line))
        elif isinstance(line, Err):
            shown.append(_wrapped(f"err: {line.message}"))
        elif not has_notes:
            shown.append(_wrapped(_text(line)))
        elif line.TYPE != "row":
            values = {name: getattr(line, name, None) for name in _BESIDE_NOTES}
            words = [f"{name}={text_value(value)}" for name, value in values.items() if value]
            shown.append(_wrapped(" ".join([line.TYPE, *words])))
    return "".join(shown)


def _wrapped(text: str) -> str:
    return _WRAPPER.fill(text) + "\n"


def _json(line: Line) -> str:
    fields = msgspec.json.encode(_ordered_fields(line) if line.FIRST else line).decode()[1:]
    return f'{{"type":"{line.TYPE}"{"" if fields == "}" else ","}{fields}\n'


def _text(line: Line) -> str:
    if isinstance(line, Note):
        return f"# {line.text}".rstrip() + "\n"
    fields: Iterable[tuple[str, Any]] = zip(line.__struct_fields__, astuple(line), strict=True)
    if line.FIRST:
        fields = _ordered_fields(line).items()
    words = [
        f"{name}={value if type(value) is int else text_value(value)}"
        for name, value in fields
        if value is not UNSET
    ]
    return " ".join([line.TYPE, *words]) + "\n"


def _ordered_fields(line: Line) -> dict[str, Any]:
    fields = dict.fromkeys(line.FIRST) | asdict(line)
    return {name: value for name, value in fields.items() if value is not UNSET}


def text_value(value: Any) -> str:
    """A value as it is written after `key=`, in a reply or in a request."""
    if isinstance(value, str):
        plain = value.isprintable()
        if plain and value not in ("", "-") and " " not in value and '"' not in value:
            return value
        return json.dumps(value, ensure_ascii=not plain)
    if isinstance(value, list):
        if value and isinstance(value[0], tuple):
            return "/".join([",".join(column) or "-" for column in value])
        if value and isinstance(value[0], int):
            return ",".join(map(str, value))
        return ",".join([item or "-" for item in value]) or "-"
    if isinstance(value, datetime):
        return str(format_time(value))
    return "-" if value is None else str(value).removesuffix(".0")


def text_fields(line: str) -> dict[str, str | None]:
    """The fields of a line of text. Lists are left joined."""
    return {
        name: json.loads(value) if value.startswith('"') else None if value == "-" else value
        for name, value in _FIELD.findall(line)
    }
