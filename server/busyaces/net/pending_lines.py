"""A client's input that has not been answered yet."""

from busyaces.protocol.lines import LINES_A_BURST, LineSplitter

_BYTES_A_CUT = 2048


class PendingLines:
    """Input is cut into lines a little at a time, so that a flood is cheap to hold."""

    __slots__ = ("_splitter", "ended", "lines", "uncut")

    def __init__(self) -> None:
        self._splitter = LineSplitter()
        # Moves stay here until they are committed, so that they can be run again.
        self.lines: list[bytes] = []
        self.uncut = bytearray()
        self.ended = False  # Whether the client has closed its sending side.

    def add(self, data: bytes) -> None:
        if self.lines or self.uncut or len(data) > _BYTES_A_CUT:
            self.uncut += data
        else:
            self.lines = self._splitter.feed(data)

    def cut_more(self) -> None:
        """Afterwards there is a line, unless the input holds no whole one."""
        while self.uncut and len(self.lines) < LINES_A_BURST:
            self.lines += self._splitter.feed(bytes(self.uncut[:_BYTES_A_CUT]))
            del self.uncut[:_BYTES_A_CUT]
            if self.lines:
                break
