"""The advisor, in a process of its own, so that thinking never holds up a move."""

import asyncio
import contextlib
import sys

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.view import View

MAX_WAITING = 64
_THINKING_SECONDS = 20.0


class HintProcess:
    """Started at the first hint. It ends when its input does, so it never outlives the server."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def advise(self, view: View) -> tuple[str, str]:
        if self._waiting >= MAX_WAITING:
            raise Refusal(
                ErrorCode.LIMIT, "too many players are waiting for a hint: try again shortly"
            )
        self._waiting += 1
        try:
            async with self._turn:
                return await self._ask(view)
        finally:
            self._waiting -= 1

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _ask(self, view: View) -> tuple[str, str]:
        try:
            async with asyncio.timeout(_THINKING_SECONDS):
                if self._process is None or self._process.returncode is not None:
                    self._process = await asyncio.create_subprocess_exec(
                        *(sys.executable, "-P", "-m", "busyaces.net.hint_worker"),
                        stdin=asyncio.subprocess.PIPE,
                        stdout=asyncio.subprocess.PIPE,
                        start_new_session=True,  # Ctrl-C is for the server to act on.
                    )
                stdin, stdout = self._process.stdin, self._process.stdout
                assert stdin
                assert stdout
                stdin.write(msgspec.json.encode(view) + b"\n")
                return msgspec.json.decode(await stdout.readline(), type=tuple[str, str])
        except (OSError, RuntimeError, msgspec.DecodeError):
            await self.close()
            raise Refusal(ErrorCode.UNAVAILABLE, "no hint could be worked out: try again") from None
