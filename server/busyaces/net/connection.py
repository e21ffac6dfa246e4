"""One client's socket: it takes lines in turn, and lets no reply out before its commit."""

import asyncio
import logging
from collections.abc import Callable
from itertools import takewhile
from time import monotonic
from typing import cast

from busyaces.arena.arena import Arena
from busyaces.arena.committer import Result
from busyaces.arena.handlers import answer, unavailable
from busyaces.arena.ports import Unavailable, UnknownOutcome
from busyaces.arena.records import Outcome
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import Move
from busyaces.protocol.commands import Quit, Request
from busyaces.protocol.encode import encode
from busyaces.protocol.lines import LineSplitter
from busyaces.protocol.parse import BARE_MOVES, is_http, move_in, parse_request
from busyaces.protocol.replies import Hello

log = logging.getLogger("busyaces")

_HELLO = encode([Hello()]).encode()
_LONE_MOVES = {line + b"\n": ([line], move) for line, move in BARE_MOVES.items()}
_LINES_A_TURN = 128  # Then the other connections go first.
_BYTES_A_TURN = 2048
_MAX_UNREAD = 64 * 1024  # Past this we stop reading, and TCP holds the client back.
_MAX_UNSENT_EVENTS = 1024 * 1024
_LONG_LINE = 2048
_LINGER_SECONDS = 2.0


class Connection(asyncio.Protocol):
    """At any moment it is idle, or busy with one thing: a round of moves, or another request."""

    __slots__ = (
        "_at",
        "_began",
        "_busy",
        "_choked",
        "_ending",
        "_eof",
        "_held",
        "_lines",
        "_on_lost",
        "_paused",
        "_refusal",
        "_round_start",
        "_session",
        "_splitter",
        "_task",
        "_transport",
        "_unread",
        "active_at",
    )

    def __init__(
        self,
        arena: Arena,
        address: str | None,
        refusal: Refusal | None,
        on_lost: Callable[["Connection"], None],
    ) -> None:
        self._session = Session(arena, address, self._send_events)
        self._refusal = refusal
        self._on_lost: Callable[[Connection], None] | None = on_lost
        self._splitter = LineSplitter()
        self._unread = bytearray()
        self._lines: list[bytes] = []
        self._at = self._round_start = 0  # Places in `_lines`.
        self._held: list[str] = []  # The round's replies, one for each request.
        self._task: asyncio.Task[None] | None = None
        self._busy = self._choked = self._paused = self._eof = self._ending = False
        self.active_at = self._began = monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._refusal or self._ending:
            self.end(self._refusal)
        else:
            self._transport.write(_HELLO)

    def data_received(self, data: bytes) -> None:
        if self._ending:
            return
        if self._busy or self._choked or len(data) > _BYTES_A_TURN:
            self._unread += data
            if len(self._unread) > _MAX_UNREAD and not self._paused:
                self._paused = True
                self._transport.pause_reading()
        elif (
            (lone := _LONE_MOVES.get(data))
            and self._splitter.is_between_lines
            and self._session.open_round()
        ):
            # The commonest input of all, taken straight to where `_work` would bring it.
            self._lines, move = lone
            self._round_start, self._at, self._busy = 0, 1, True
            self.active_at = self._began = monotonic()
            self._held = [self._session.play(move)]
            self._session.close_round(self._round_done)
            return
        else:
            self._lines, self._at = self._splitter.feed(data), 0
        self._work()

    def eof_received(self) -> bool:
        self._eof = True
        if self._ending and not self._busy:
            return False
        self._work()
        return self._transport.can_write_eof()  # Stay open for the replies. TLS cannot.

    def pause_writing(self) -> None:
        self._choked = True

    def resume_writing(self) -> None:
        self._choked = False
        if not self._busy:
            self._yield_turn()

    def connection_lost(self, exc: Exception | None) -> None:
        on_lost, self._on_lost = self._on_lost, None
        self._ending = True
        if not self._task:
            self._session.end()
        if on_lost:
            on_lost(self)

    def end(self, refusal: Refusal | None = None) -> None:
        """Run no more requests. Answer the one in hand, and close."""
        self._ending = True
        if self._busy or not hasattr(self, "_transport") or self._transport.is_closing():
            return
        self._session.end()
        transport = self._transport
        if refusal:
            transport.write(self._session.refuse(refusal).encode())
        if self._eof or not transport.can_write_eof():
            transport.close()
            return
        # Closing with input unread resets the connection, which can destroy our last replies.
        transport.write_eof()
        transport.resume_reading()
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.close)

    def time_out(self, refusal: Refusal) -> None:
        if self._ending or self._choked:
            self.abort()
        else:
            self.end(refusal)

    def abort(self) -> None:
        self._ending = True
        if hasattr(self, "_transport"):
            self._transport.abort()

    def _work(self) -> None:
        """Take the next turn, if it is ours to take."""
        if self._busy or self._choked or self._ending:
            return
        while self._unread and len(self._lines) - self._at < _LINES_A_TURN:
            more = self._splitter.feed(bytes(self._unread[:_BYTES_A_TURN]))
            del self._unread[:_BYTES_A_TURN]
            self._lines, self._at = self._lines[self._at :] + more, 0
            if self._lines:
                break
        if self._at == len(self._lines):
            self._lines, self._at = [], 0
            if self._eof:
                self.end()
            elif self._paused:
                self._paused = False
                self._transport.resume_reading()
            return
        self.active_at = self._began = monotonic()
        self._busy = True
        if not self._play_round():
            self._task = asyncio.create_task(self._serve())

    def _play_round(self) -> bool:
        """Play the moves that come next, if any do, and hold their replies."""
        session, lines = self._session, self._lines
        at = self._round_start = self._at
        if not (first := move_in(lines[at])) or not session.open_round():
            return False
        if at + 1 == len(lines):
            held = [session.play(first.move, first.n, first.game)]
        else:
            lines = lines[at : at + _LINES_A_TURN]
            bare = cast("list[Move]", list(takewhile(bool, map(BARE_MOVES.get, lines))))
            held = session.play_all(bare) if bare else []
            for line in lines[len(bare) :]:
                if not (request := move_in(line)):
                    break
                held.append(session.play(request.move, request.n, request.game))
        self._held, self._at = held, at + len(held)
        session.close_round(self._round_done)
        return True

    def _round_done(self, result: Result) -> None:
        held, self._held = self._held, []
        if result is Outcome.DONE:
            self._reply("".join(held), len(held))
        elif isinstance(result, Unavailable):
            self._reply("".join(self._session.refuse(unavailable()) for _ in held), len(held))
        elif isinstance(result, UnknownOutcome):
            self.abort()  # Neither `ok` nor `err` would be true. `resume` will tell.
        else:
            self._at = self._round_start  # The game was not as we thought: run them again.
            self._reply("", 0)

    async def _serve(self) -> None:
        """Answer the next line that wants an answer."""
        try:
            text = await self._answer()
        except Exception as error:
            if not isinstance(error, UnknownOutcome):
                log.exception("a request failed")
            text = ""
            self.abort()
        self._task = None
        if not self._on_lost:
            self._session.end()
        self._reply(text, 1 if text else 0)

    async def _answer(self) -> str:
        session = self._session
        request: Request | None = None
        for line in self._lines[self._at : self._at + _LINES_A_TURN]:
            self._at += 1
            if len(line) > _LONG_LINE:
                await session.arena.take_turn()
            try:
                request = parse_request(line)
            except Refusal as refusal:
                if is_http(line):
                    self._ending = True
                    message = "this is a Busy Aces server, not a web server: connect with netcat"
                    return session.refuse(Refusal(ErrorCode.BAD_REQUEST, message))
                return session.refuse(refusal)
            if request:
                self._ending |= isinstance(request, Quit)
                return await answer(session, request)
        return ""

    def _reply(self, text: str, count: int) -> None:
        self._busy = False
        if self._transport.is_closing():
            return
        if count:
            self._transport.write(text.encode())
            self._session.arena.tally.reply_seconds.observe(monotonic() - self._began, count)
        if self._ending:
            self.end()
        elif self._at < len(self._lines) or self._unread or self._eof or self._paused:
            # Not at once: by then a pipelining client has sent more, and one round takes it all.
            self._yield_turn()
        else:
            self._lines, self._at = [], 0

    def _yield_turn(self) -> None:
        self._busy = True
        asyncio.get_running_loop().call_soon(self._take_turn)

    def _take_turn(self) -> None:
        self._busy = False
        if self._ending:
            self.end()
        else:
            self._work()

    def _send_events(self, text: str) -> None:
        if self._ending or self._transport.is_closing():
            return
        if self._transport.get_write_buffer_size() > _MAX_UNSENT_EVENTS:
            self._session.arena.tally.limited["slow_watcher"] += 1
            self.abort()
        else:
            self.active_at = monotonic()
            self._transport.write(text.encode())
