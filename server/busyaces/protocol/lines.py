"""Cutting a byte stream into request lines."""

MAX_LINE = 128 * 1024
LINES_A_BURST = 128  # The most of one connection's lines that the server takes up at once.
DEFAULT_PORT = 7104

# Stands for a line that was past the limit. No real line holds a line feed.
TOO_LONG = b"\n"


class LineSplitter:
    """Holds at most one line's worth of bytes. A line with no end is never given out."""

    __slots__ = ("_partial", "_skipping", "is_between_lines")

    def __init__(self) -> None:
        self._partial = bytearray()
        self._skipping = False
        self.is_between_lines = True

    def feed(self, data: bytes) -> list[bytes]:
        lines = data.split(b"\n")
        rest = lines.pop()
        if self.is_between_lines and not rest and len(data) <= MAX_LINE:
            return lines
        if lines:
            if self._skipping:
                del lines[0]
            else:
                lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
            self._skipping = False
            lines = [TOO_LONG if is_too_long(line) else line for line in lines]
        if not self._skipping:
            self._partial += rest
            if is_too_long(self._partial):
                self._partial.clear()
                self._skipping = True
                lines.append(TOO_LONG)
        self.is_between_lines = not (self._partial or self._skipping)
        return lines


def is_too_long(line: bytes | bytearray) -> bool:
    return len(line) > MAX_LINE and len(line) - line.endswith(b"\r") > MAX_LINE
