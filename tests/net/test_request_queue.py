"""The order of requests and the holding of replies, with no socket."""

import asyncio
import itertools

import pytest

from busyaces.arena.arena import Arena
from busyaces.arena.limits import Limits
from busyaces.arena.scheduler import Turns
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.net.request_queue import QueueState, RequestQueue
from busyaces.protocol.reply_style import Detail, Format
from busyaces.store.errors import Unavailable, UnknownOutcome
from busyaces.store.store import open_store
from tests.wire import Answer, until


class RecordingPeer:
    def __init__(self):
        self.is_full = self.is_paused = False
        self.replies = []
        self.end = None

    def write(self, data):
        self.replies += [Answer(line) for line in data.decode().splitlines() if line[0] != "#"]

    def unsent_bytes(self):
        return 0

    def pause_reading(self):
        self.is_paused = True

    def resume_reading(self):
        self.is_paused = False

    def close(self, *, linger):
        self.end = "lingering" if linger else "closed"

    def abort(self):
        self.end = "aborted"


@pytest.fixture
async def arena():
    async with open_store(":memory:") as store:
        arena = Arena(store, None, None, Limits(), None)
        yield arena
        await arena.committer.finish()


@pytest.fixture
def peer():
    return RecordingPeer()


@pytest.fixture
async def queue(arena, peer):
    """Idle, with a game on deal 1."""
    queue = RequestQueue(arena, None)
    queue.start(peer)
    queue.receive(b"new 1\n")
    await until(lambda: queue.state is QueueState.IDLE)
    peer.replies.clear()
    return queue


@pytest.fixture
async def commit(arena, queue, monkeypatch):
    """Commits wait for this future, and raise its exception if it gets one."""
    future, real = asyncio.get_running_loop().create_future(), arena.games.commit

    async def held(*args):
        await future
        return await real(*args)

    monkeypatch.setattr(arena.games, "commit", held)
    return future


async def test_nothing_overtakes_a_move_that_waits_for_its_commit(queue, peer, commit):
    queue.receive(b"d\nw-11\nping\n")
    await asyncio.sleep(0)  # It is taken up in the loop's next turn.
    queue.receive(b"d\n")
    for _ in range(20):
        await asyncio.sleep(0)
    assert (queue.state, peer.replies) == (QueueState.BUSY, [])
    commit.set_result(None)
    await until(lambda: queue.state is QueueState.IDLE)
    assert [reply.get("n") for reply in peer.replies] == ["1", "2", None, "3"]


async def test_a_failed_commit_refuses_each_move_of_its_burst(queue, peer, commit):
    queue.receive(b"d\nd\nping\n")
    commit.set_exception(Unavailable("the disk is full"))
    await until(lambda: queue.state is QueueState.IDLE)
    assert [reply.code for reply in peer.replies] == ["unavailable", "unavailable", None]


async def test_a_commit_that_may_have_failed_gets_no_reply(queue, peer, commit):
    queue.receive(b"d\nping\n")
    commit.set_exception(UnknownOutcome("the disk has stalled"))
    await until(lambda: peer.end)
    assert (queue.state, peer.end, peer.replies) == (QueueState.CLOSED, "aborted", [])


async def test_a_fault_in_a_move_ends_only_its_own_connection(arena, queue, peer, caplog):
    other, other_peer = RequestQueue(arena, None), RecordingPeer()
    other.start(other_peer)
    queue.session.live.game = None
    queue.receive(b"d\n")
    other.receive(b"ping\n")
    await until(lambda: other_peer.replies[1:])
    assert (peer.end, peer.replies, other_peer.replies[1].line) == ("aborted", [], "ok")
    assert [record.message for record in caplog.records] == ["a connection failed"]
    caplog.clear()


async def test_finishing_answers_the_request_in_hand_and_no_more(queue, peer, commit):
    queue.receive(b"d\nping\n")
    await asyncio.sleep(0)  # It is taken up in the loop's next turn.
    queue.finish()
    assert (queue.state, peer.end) == (QueueState.FINISHING, None)
    commit.set_result(None)
    await until(lambda: peer.end)
    assert ([reply["n"] for reply in peer.replies], peer.end) == (["1"], "lingering")


async def test_the_end_of_input_closes_after_the_last_whole_line(queue, peer):
    queue.receive(b"d\nping\n1-1")
    queue.input_ended()
    await until(lambda: peer.end)
    assert (len(peer.replies), peer.end) == (2, "closed")


async def test_a_client_that_does_not_read_is_neither_read_nor_answered(queue, peer):
    peer.is_full = True
    queue.receive(b"# " + b"x" * 70_000 + b"\nping\n")
    await asyncio.sleep(0)  # It is taken up in the loop's next turn.
    assert (queue.state, peer.is_paused, peer.replies) == (QueueState.IDLE, True, [])
    peer.is_full = False
    queue.peer_has_room()
    await until(lambda: peer.replies)
    assert (peer.replies[0].line, peer.is_paused) == ("ok", False)


async def test_a_queue_that_is_finished_before_it_starts_sends_no_greeting(arena, peer):
    queue = RequestQueue(arena, None)
    queue.finish()
    queue.start(peer)
    assert (peer.replies, peer.end) == ([], "lingering")


async def test_a_client_that_is_turned_away_is_told_why_and_not_served(arena, peer):
    queue = RequestQueue(arena, None)
    queue.start(peer, Refusal(ErrorCode.LIMIT, "full"))
    queue.receive(b"ping\n")
    assert ([reply.code for reply in peer.replies], queue.state) == (["limit"], QueueState.CLOSED)


@pytest.mark.parametrize("detail", [Detail.BOARD, Detail.BRIEF])
@pytest.mark.parametrize("line", [b"3-3\n", b"u\n", b"d n=9\n", b"d\n", b"1-11 11-1\n"])
@pytest.mark.parametrize(("seconds", "bursts"), [(-1, 5), (60, 1)])
async def test_a_burst_ends_when_its_time_is_up(
    arena, queue, peer, monkeypatch, detail, line, seconds, bursts
):
    queue.session.set_style(detail, Format.TEXT)
    monkeypatch.setattr(arena.committer, "seconds_for_a_burst", lambda: seconds)
    written = []
    monkeypatch.setattr(peer, "write", written.append)
    queue.receive(line * 5)
    await until(lambda: queue.state is QueueState.IDLE)
    assert len(written) == bursts


async def test_each_line_of_a_burst_is_held_to_its_own_guards(queue, peer):
    queue.session.set_style(Detail.BRIEF, Format.TEXT)
    game = queue.session.live.id
    lines = ["d n=1", "d n=1", f"1-11 11-1 n=2 game={game}", "d n=3", "d n=4 game=g1", "d n=4"]
    queue.receive("".join(line + "\n" for line in lines).encode())
    await until(lambda: queue.state is QueueState.IDLE)
    assert [(reply.code, reply["n"]) for reply in peer.replies] == [
        *((None, "1"), ("stale", "1"), (None, "3"), ("stale", "3"), ("stale", "3"), (None, "4"))
    ]


@pytest.fixture
async def rests(monkeypatch):
    """Time stands still, so every request is quick. Each rest is counted."""
    loop, taken = asyncio.get_running_loop(), []
    call_later = loop.call_later

    def counted(seconds, then, *args, **options):
        if isinstance(getattr(then, "__self__", None), RequestQueue):
            taken.append(seconds)
        return call_later(seconds, then, *args, **options)

    monkeypatch.setattr("busyaces.net.request_queue.monotonic", lambda: 0.0)
    monkeypatch.setattr(loop, "call_later", counted)
    return taken


@pytest.mark.parametrize(
    ("lines", "is_anybody_playing", "count"),
    [
        (b"ping\n" * 3, True, 2),
        (b"nonsense\n" * 3, True, 2),
        (b"nonsense\n" * 3, False, 0),
        (b"ping\nd\n" * 3, True, 0),
    ],
)
async def test_quick_requests_rest_while_anybody_plays_but_never_before_a_move(
    arena, queue, peer, rests, monkeypatch, lines, is_anybody_playing, count
):
    monkeypatch.setattr(arena.scheduler, "is_anybody_playing", lambda: is_anybody_playing)
    queue.receive(lines)
    await until(lambda: queue.state is QueueState.IDLE)
    assert (len(peer.replies), len(rests)) == (lines.count(b"\n"), count)


async def test_a_move_that_comes_during_a_request_has_no_rest(
    arena, queue, peer, rests, monkeypatch
):
    monkeypatch.setattr(arena.scheduler, "is_anybody_playing", lambda: True)
    queue.receive(b"ping\n")
    await asyncio.sleep(0)  # It is taken up in the loop's next turn.
    queue.receive(b"d\n")
    await until(lambda: queue.state is QueueState.IDLE)
    assert (len(peer.replies), rests) == (2, [])


async def test_moves_with_no_game_rest_like_any_other_refusal(arena, peer, rests, monkeypatch):
    monkeypatch.setattr(arena.scheduler, "is_anybody_playing", lambda: True)
    queue = RequestQueue(arena, None)
    queue.start(peer)
    queue.receive(b"d\n" * 3)
    await until(lambda: queue.state is QueueState.IDLE)
    assert len(rests) == 2


async def test_a_slow_request_needs_no_rest(arena, queue, peer, rests, monkeypatch):
    monkeypatch.setattr(arena.scheduler, "is_anybody_playing", lambda: True)
    monkeypatch.setattr("busyaces.net.request_queue.monotonic", itertools.count().__next__)
    queue.receive(b"ping\n" * 3)
    await until(lambda: queue.state is QueueState.IDLE)
    assert (len(peer.replies), rests) == (3, [])


@pytest.mark.parametrize("line", [b"\n", b"# A comment.\n"])
async def test_a_flood_of_lines_that_get_no_reply_waits_for_turns(arena, queue, peer, line):
    arena.scheduler.play = turns = Turns(1)
    await turns.take(0)
    queue.receive(line * 1000)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(until(lambda: queue.state is QueueState.IDLE), 0.1)
    turns.give_back(0)
    await until(lambda: queue.state is QueueState.IDLE)
    assert not peer.replies
