"""The process behind `hints.HintProcess`: a view on each line in, advice on each line out."""

import contextlib
import os
import sys

import msgspec

from busyaces.game.view import View
from busyaces.solver.expert.advisor import advise


def main() -> None:
    os.nice(10)
    with contextlib.suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            advice = advise(msgspec.json.decode(line, type=View))
            os.write(1, msgspec.json.encode((advice.move.text, advice.reason)) + b"\n")


if __name__ == "__main__":
    main()
