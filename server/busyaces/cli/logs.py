"""The server's log on stderr, as text or JSON. Nothing that a user sent can start a line."""

import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

from busyaces.text import printable

log = logging.getLogger("busyaces")

_EXTRA_FIELDS = ("event", "address")
_FRAME = re.compile(r'[ |]*File "')


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        """A frame keeps its lines. An exception's message, which may quote a user, gets one."""
        lines = []
        for part in traceback.format_exception(*ei):
            lines += part.splitlines() if _FRAME.match(part) else [part.strip("\n")]
        return "\n".join(map(printable, lines))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        for name in _EXTRA_FIELDS:
            if (value := getattr(record, name, None)) is not None:
                entry[name] = str(value)
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)  # It escapes all but printable ASCII.


def start_logging(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler])
    if as_json:  # Python would write these to stderr as plain text.
        logging.captureWarnings(True)
        sys.excepthook = lambda *error: log.critical("the server crashed", exc_info=error)
