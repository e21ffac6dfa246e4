"""Logs of what bots write to stderr. Long output loses its middle, and keeps its start and end."""

from collections.abc import Sequence
from pathlib import Path

from busyaces.text import printable
from busyaces_client.results.folder import make_private_folder
from busyaces_client.results.think_times import LOGS

_MAX_GAME_BYTES = 64 * 2**10
MAX_LOG_BYTES = 512 * 2**10
_GAP = b"\n[busyaces: some output is left out here]\n"


def _shortened(data: bytes, size: int) -> bytes:
    return data[: size // 4] + _GAP + data[-size // 4 :]


class StderrExcerpt:
    """What a bot wrote during one game."""

    def __init__(self) -> None:
        self._data = b""

    def add(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > _MAX_GAME_BYTES:
            self._data = _shortened(self._data, _MAX_GAME_BYTES)

    def take(self) -> bytes:
        data, self._data = self._data, b""
        return data


def log_path(out: Path, bot: str, is_handed_in: bool) -> Path:
    """A stranger's program may print anything, such as its author's name."""
    return (make_private_folder(out) if is_handed_in else out) / LOGS / f"{bot}.log"


def append_log(path: Path, heading: str, stderr: bytes, last_lines: Sequence[str] = ()) -> None:
    """Control characters are escaped, because people will print the log in a terminal."""
    lines = [f"--- {heading}", *stderr.decode(errors="replace").expandtabs().splitlines()]
    if last_lines:
        lines += ["[busyaces: the last lines to (>) and from (<) the bot]", *last_lines]
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as log:
        log.write("".join(printable(line) + "\n" for line in lines).encode())
        size = log.tell()
    if size > MAX_LOG_BYTES:
        path.write_bytes(
            _shortened(path.read_bytes(), MAX_LOG_BYTES).decode(errors="ignore").encode()
        )
