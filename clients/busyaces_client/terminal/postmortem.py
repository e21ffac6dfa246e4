"""Asking the solver where a game was lost.

It runs as a process of its own, which leaves the screen lively and can be stopped at once.
"""

import asyncio
import sys
from asyncio.subprocess import PIPE

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.verify import opening, replay

SECONDS = 20


async def where_lost(journal: Journal) -> str:
    if "seed" not in journal.headers:
        raise Refusal(
            ErrorCode.DENIED, "the solver needs the deal, which is secret until the close"
        )
    solver = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, str(SECONDS)),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        answer, complaint = await solver.communicate(write_journal(journal).encode())
    finally:
        if solver.returncode is None:
            solver.kill()
            await solver.wait()
    if solver.returncode:
        cause = complaint.decode(errors="replace").strip().rpartition("\n")[2] or "it was killed"
        raise Refusal(ErrorCode.UNAVAILABLE, f"the solver failed: {cause}")
    return answer.decode().strip()


if __name__ == "__main__":
    from busyaces.solver.postmortem import postmortem

    [asked] = read_journals(sys.stdin.buffer.read())
    game = opening(asked)
    replay(game, asked.moves)
    sys.stdout.buffer.write(str(postmortem(game, float(sys.argv[1]))).encode())
