"""The last lines that passed between the referee and a bot program, to explain a forfeit."""

from collections import deque

from busyaces.text import printable

_POSITIONS = 3
_LINES_A_POSITION = 4
_MAX_BYTES = 8192


class Transcript:
    """Keeps the last few positions, each with the end of what the bot printed after it."""

    def __init__(self) -> None:
        self._turns: deque[list[bytes]] = deque(maxlen=_POSITIONS)

    def sent(self, line: bytes) -> None:
        self._turns.append([line, b""])

    def received(self, data: bytes) -> None:
        if self._turns:
            self._turns[-1][1] = (self._turns[-1][1] + data)[-_MAX_BYTES:]

    def forget_up_to(self, output: bytes) -> None:
        self._turns[-1][1] = self._turns[-1][1].rpartition(output)[2]

    def clear(self) -> None:
        self._turns.clear()

    def lines(self) -> tuple[str, ...]:
        lines = []
        for position, output in self._turns:
            *said, unfinished = output.decode(errors="replace").split("\n")
            said = [_shortened(line) for line in said]
            if unfinished:
                said.append(_shortened(unfinished) + " (with no line end)")
            lines.append("> " + position.decode().rstrip())
            lines += ["< " + line for line in said[-_LINES_A_POSITION:]]
        return tuple(map(printable, lines))


def _shortened(line: str) -> str:
    return line.removesuffix("\r") if len(line) <= 200 else line[:200] + "..."
