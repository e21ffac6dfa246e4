"""One client's requests, answered in order, with no reply sent before its commit.

There is no socket here. `connection.py` feeds the queue and carries out what it asks of its `Peer`.
"""

import asyncio
import logging
from enum import Enum, auto
from importlib.metadata import version
from time import monotonic
from typing import Protocol

from busyaces.arena.arena import Arena
from busyaces.arena.handlers import LONG_LINE, answer, unavailable
from busyaces.arena.moderation.event_log import Event
from busyaces.arena.play.committer import CommitResult
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.net.pending_lines import PendingLines
from busyaces.protocol.addresses import IpAddress
from busyaces.protocol.commands import Quit
from busyaces.protocol.encode import encode
from busyaces.protocol.lines import LINES_A_BURST
from busyaces.protocol.parse import SplitLine, is_http, split_line
from busyaces.protocol.replies import Hello
from busyaces.store.errors import Unavailable, UnknownOutcome
from busyaces.store.records import DONE

log = logging.getLogger("busyaces")

_HELLO = encode([Hello(version=version("busyaces"))]).encode()
_MAX_UNCUT = 64 * 1024  # Past this we stop reading, and TCP holds the client back.
_REST_SECONDS = 0.001  # A request that took longer has waited for something, which is a rest.
_MAX_UNSENT_EVENTS = 1024 * 1024


class QueueState(Enum):
    """OPENING -> IDLE <-> BUSY -> FINISHING, and from any of those to CLOSED."""

    OPENING = auto()  # The greeting has not been sent, as during a TLS handshake.
    IDLE = auto()  # Waiting for a request, or for the client to read its replies.
    BUSY = auto()  # With one burst of moves or one other request, or letting other connections go.
    FINISHING = auto()  # Busy with the last request that it will answer.
    CLOSED = auto()


OPENING, IDLE, BUSY, FINISHING, CLOSED = QueueState


class Peer(Protocol):
    """The client's end, as the queue needs it."""

    is_full: bool  # Whether too many replies wait for the client to read them.

    def write(self, data: bytes) -> None: ...

    def unsent_bytes(self) -> int: ...

    def pause_reading(self) -> None: ...

    def resume_reading(self) -> None: ...

    def close(self, *, linger: bool) -> None:
        """Send what is left first. With `linger`, more input may be on its way."""

    def abort(self) -> None: ...


class RequestQueue:
    __slots__ = (
        "_held",
        "_input",
        "_last_words",
        "_peer",
        "_session",
        "_task",
        "state",
    )

    def __init__(self, arena: Arena, address: str | None, ip: IpAddress | None = None) -> None:
        self.state = OPENING
        self._session = Session(arena, address, self._send_events, ip)
        self._peer: Peer = _NOBODY
        self._input = PendingLines()
        self._held: list[str] = []  # The replies of a burst that is not synced yet.
        self._last_words: Refusal | None = None  # Why it is being closed.
        self._task: asyncio.Task[None] | None = None

    @property
    def session(self) -> Session:
        return self._session

    def start(self, peer: Peer, refusal: Refusal | None = None) -> None:
        """Greet the client, or turn it away."""
        self._peer = peer
        if refusal or self.state is CLOSED:
            self._close(refusal)
        else:
            self.state = IDLE
            peer.write(_HELLO)

    def receive(self, data: bytes) -> None:
        if self.state is IDLE:
            # The loop lets go of the GIL after each read. So the store's threads get in the way
            # less if all sockets are read first, and their moves are then played in one go.
            self._let_others_go()
        elif self.state is not BUSY:
            return
        self._input.add(data)
        if len(self._input.uncut) > _MAX_UNCUT:
            self._peer.pause_reading()

    def input_ended(self) -> None:
        self._input.ended = True
        if self.state is IDLE:
            self._let_others_go()

    def peer_has_room(self) -> None:
        if self.state is IDLE:
            self._let_others_go()

    def finish(self, refusal: Refusal | None = None) -> None:
        """Answer the request in hand, if there is one, and close."""
        if self.state is BUSY:
            self.state, self._last_words = FINISHING, refusal
        elif self.state in (OPENING, IDLE):
            self._close(refusal)

    def turn_out(self, refusal: Refusal) -> None:
        """As `finish`, but it does not wait for a client that has stopped reading."""
        if self.state in (FINISHING, CLOSED) or self._peer.is_full:
            self.abort()
        else:
            self.finish(refusal)

    def abort(self) -> None:
        self.state = CLOSED
        self._peer.abort()

    def peer_lost(self) -> None:
        self.state = CLOSED
        self._peer = _NOBODY  # This breaks a reference cycle, so both are freed at once.
        if not self._task:
            self._session.end()

    def _close(self, refusal: Refusal | None = None) -> None:
        self.state, session = CLOSED, self._session
        if refusal:
            advice = encode(session.how_to_resume(), session.format)
            self._peer.write((advice + session.refuse(refusal)).encode())
        session.end()
        self._peer.close(linger=not self._input.ended)

    def _go_on(self) -> None:
        """Take up the next request, once other connections have had their go."""
        if self.state is not BUSY:
            if self.state is FINISHING:
                self._close(self._last_words)
            return
        if self._peer.is_full:
            self.state = IDLE
            return
        pending = self._input
        try:
            if pending.uncut:
                self._cut_more()
            if pending.lines:
                self._session.active_at = monotonic()
                self._held = self._session.play_burst(pending.lines, self._burst_committed)
                if not self._held:
                    self._task = asyncio.create_task(self._run_request())
            elif pending.ended:
                self._close()
            else:
                self.state = IDLE
        except Exception:
            self.abort()
            raise

    def _cut_more(self) -> None:
        self._input.cut_more()
        if not self._input.uncut:
            self._peer.resume_reading()

    def _burst_committed(self, result: CommitResult) -> None:
        held, self._held = self._held, []
        if result is not DONE:
            if isinstance(result, UnknownOutcome):
                return self.abort()  # Neither `ok` nor `err` would be true. `resume` will tell.
            if isinstance(result, Unavailable):
                held = [self._session.refuse(unavailable()) for _ in held]
            else:
                held = []  # The game was not as we thought, so the same lines run again.
        del self._input.lines[: len(held)]
        return self._reply("".join(held), len(held))

    async def _run_request(self) -> None:
        try:
            text = await self._answer_next_line()
        except Exception as error:
            if not isinstance(error, UnknownOutcome):
                log.exception("a request failed")
            text = ""
            self.abort()
        self._task = None
        if self.state is CLOSED:
            self._session.end()
        elif self.state is BUSY and self._input.uncut and not self._input.lines:
            self._cut_more()  # A line that came in meanwhile may be a move, which has no rest.
        self._reply(text, 1 if text else 0, self._should_rest())

    def _should_rest(self) -> bool:
        """A loop that never rests keeps the GIL from the store's threads, and delays every move."""
        session, live, lines = self._session, self._session.live, self._input.lines
        if lines and live and not live.stale and live.move_in(lines[0]):
            return False  # Its clock is running, and the move will wait for a commit anyway.
        is_quick = monotonic() - session.active_at < _REST_SECONDS
        return is_quick and session.arena.scheduler.is_anybody_playing()

    async def _answer_next_line(self) -> str:
        """Skips blank lines and comments. Gives nothing if it finds only those."""
        session, lines = self._session, self._input.lines
        for _ in range(min(len(lines), LINES_A_BURST)):
            line = lines.pop(0)
            try:
                split = await self._split(line)
            except Refusal as refusal:
                if not is_http(line):
                    return session.refuse(refusal)
                self.finish()
                message = "this is a Busy Aces server, not a web server: connect with netcat"
                return session.refuse(Refusal(ErrorCode.BAD_REQUEST, message))
            if split:
                if split.command.request is Quit:
                    self.finish()
                return await answer(session, split)
        if lines or self._input.uncut:  # A flood of them waits like any other.
            await session.share.take(session.arena.scheduler.play)
            session.share.give_back()
        return ""

    async def _split(self, line: bytes) -> SplitLine | None:
        share, scheduler = self._session.share, self._session.arena.scheduler
        if len(line) > LONG_LINE:
            async with share.turn(scheduler.long_play):
                return split_line(line)
        try:
            return split_line(line)
        except Refusal:
            async with share.turn(scheduler.play):  # A flood of nonsense waits like any other.
                raise

    def _reply(self, text: str, count: int, rests: bool = False) -> None:
        if self.state is CLOSED:
            return
        if count:
            self._peer.write(text.encode())
            seconds = monotonic() - self._session.active_at
            self._session.arena.counters.reply_seconds.observe(seconds, count)
        pending = self._input
        if self.state is FINISHING:
            self._close(self._last_words)
        elif pending.lines or pending.uncut or pending.ended:
            self._let_others_go(rests)
        else:
            self.state = IDLE

    def _let_others_go(self, rests: bool = False) -> None:
        """Let other connections go first. A client that pipelines also sends more meanwhile."""
        self.state = BUSY
        if rests:
            asyncio.get_running_loop().call_later(_REST_SECONDS, self._go_on)
        else:
            self._session.arena.scheduler.call_soon(self._go_on)

    def _send_events(self, text: str) -> None:
        if self.state not in (IDLE, BUSY):
            return
        if self._peer.unsent_bytes() > _MAX_UNSENT_EVENTS:
            self._session.arena.counters.limited["slow_watcher"] += 1
            self._session.arena.events.write(Event.LIMIT, self._session.ip, "events are not read")
            self.abort()
            return
        if self.state is IDLE:  # While it is busy, `active_at` times the reply.
            self._session.active_at = monotonic()
        self._peer.write(text.encode())


class _Nobody:
    """The peer before the connection is made, and after it is lost."""

    is_full = False

    def write(self, data: bytes) -> None: ...

    def unsent_bytes(self) -> int:
        return 0

    def pause_reading(self) -> None: ...

    def resume_reading(self) -> None: ...

    def close(self, *, linger: bool) -> None: ...

    def abort(self) -> None: ...


_NOBODY = _Nobody()
