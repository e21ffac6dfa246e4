"""Hints and the search for tight deals, each in a process of its own, so they hold up no move."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import Sequence
from typing import Any

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.view import View

log = logging.getLogger("busyaces")

MAX_WAITING = 64
_HINT_SECONDS = 20.0


class SolverProcess:
    """Started at the first question. It ends when its input does, so it never outlives us."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            _, said = await process.communicate()
            if said:
                log.error("the solver failed: %s", said.decode(errors="replace").strip())

    async def _ask(self, question: object, seconds: float | None) -> Any:
        async with self._turn:
            try:
                async with asyncio.timeout(seconds):
                    return await self._exchange(question)
            except (OSError, RuntimeError, msgspec.DecodeError):
                await self.close()
                raise Refusal(ErrorCode.UNAVAILABLE, "the solver failed: try again") from None

    async def _exchange(self, question: object) -> Any:
        if self._process is None or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "busyaces.net.solver_worker", self._job),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,  # A crash goes to the log, in the log's format.
                start_new_session=True,  # Ctrl-C is for the server to act on.
            )
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin
        assert stdout
        stdin.write(msgspec.json.encode(question) + b"\n")
        return msgspec.json.decode(await stdout.readline())


class HintProcess(SolverProcess):
    def __init__(self) -> None:
        super().__init__("hint")
        self._waiting = 0

    async def advise(self, view: View) -> tuple[str, str]:
        if self._waiting >= MAX_WAITING:
            raise Refusal(
                ErrorCode.LIMIT, "too many players are waiting for a hint: try again shortly"
            )
        self._waiting += 1
        try:
            move, reason = await self._ask(view, _HINT_SECONDS)
        finally:
            self._waiting -= 1
        return move, reason


class TightProcess(SolverProcess):
    def __init__(self) -> None:
        super().__init__("tight")

    async def first_tight(self, seeds: Sequence[str], variant: str) -> str | None:
        # The search counts its own work. A limit on time would only punish a busy machine.
        seed: str | None = await self._ask((seeds, variant), None)
        return seed
