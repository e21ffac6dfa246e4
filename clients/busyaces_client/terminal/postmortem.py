"""Asks the solver where a game was lost.

The solver runs in a child process, which executes this module. That keeps the screen responsive,
and lets the search be stopped at once.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.verify import opening, replay

SOLVER_SECONDS = 20


class SolverAnswer(NamedTuple):
    text: str
    back_to: int | None  # The last move after which a win is known, if the game went on from there.
    instead: str | None  # The move that wins from there, if the solver has named one.


async def where_lost(journal: Journal) -> SolverAnswer:
    """Cancelling this kills the solver."""
    if "seed" not in journal.headers:
        raise Refusal(
            ErrorCode.DENIED, "the solver needs the deal, which is secret until the close"
        )
    solver = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, str(SOLVER_SECONDS)),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        answer, stderr = await solver.communicate(write_journal(journal).encode())
    finally:
        if solver.returncode is None:
            solver.kill()
            await solver.wait()
    if solver.returncode:
        cause = stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise Refusal(ErrorCode.UNAVAILABLE, f"the solver failed: {cause}")
    return SolverAnswer(*json.loads(answer))


if __name__ == "__main__":
    from busyaces.solver.postmortem import postmortem

    [journal] = read_journals(sys.stdin.buffer.read())
    game = opening(journal)
    replay(game, journal.moves)
    found = postmortem(game, float(sys.argv[1]))
    back_to = None if found.open_until == game.n else found.open_until
    print(json.dumps([str(found), back_to, found.instead and found.instead.text]))
