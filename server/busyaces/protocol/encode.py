"""Reply structs to lines of text or JSON, and text lines back to fields."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import asdict, astuple

from busyaces.protocol.replies import Line, Note
from busyaces.protocol.reply_style import Format
from busyaces.values import format_time

_FIELD = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)')


def encode(lines: Iterable[Line], format: Format = Format.TEXT) -> str:
    return "".join(map(_json if format == Format.JSON else _text, lines))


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
