"""The program behind `SolverProcess`: a question on each line in, its answer on each line out."""

import contextlib
import os
import signal
import sys

import msgspec

from busyaces.game.view import View


def _hint(line: bytes) -> object:
    from busyaces.solver.expert.advisor import advise

    advice = advise(msgspec.json.decode(line, type=View))
    return advice.move.text, advice.reason


def _first_tight(line: bytes) -> object:
    from busyaces.solver.tight import is_tight

    seeds, variant = msgspec.json.decode(line, type=tuple[list[str], str])
    return next((seed for seed in seeds if is_tight(seed, variant)), None)


def main(job: str) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # One sent by name is meant for the server.
    os.nice(10)
    answer = {"hint": _hint, "tight": _first_tight}[job]
    with contextlib.suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            os.write(1, msgspec.json.encode(answer(line)) + b"\n")


if __name__ == "__main__":
    main(sys.argv[1])
