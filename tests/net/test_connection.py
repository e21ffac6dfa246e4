import asyncio
import gc
import json
import socket

import pytest

from busyaces import Game
from busyaces.net.connection import ClientSocket
from busyaces.protocol.commands import COMMANDS
from tests.wire import Answer, metric, until, winning_moves


async def test_a_whole_game_pipelined_behind_its_new(wire):
    assert wire.hello.startswith("hello protocol=1 ")
    last = await wire.play(["set detail=brief", "new 1", *winning_moves()])
    assert (last["status"], last["score"], last.notes) == ("won", "104", [])


@pytest.mark.parametrize("detail", ["brief", "full"])
async def test_pipelined_moves_get_the_replies_that_they_get_one_by_one(server, dial, detail):
    win = winning_moves()
    lines = [*win[:40], "3-3", *win[40:170], "d n=1", *win[170:180], "u", *win[179:], "d", "1-2"]
    together, apart = await dial(server), await dial(server)
    for wire in (together, apart):
        await wire.play([f"set detail={detail}", "new 1"])
    together.send("\n".join(lines))
    replies = [(await together.answer()).line for _ in lines]
    assert replies == [(await apart.ask(line)).line for line in lines]
    assert "status=won" in replies[-3]


async def test_every_command_answers_once_with_no_arguments(wire):
    verbs = [verb for verb in COMMANDS if verb != "quit"]
    wire.send("\n".join([*verbs, "", "# nothing", "verify seed=1 moves=d", "quit"]))
    answers = [await wire.answer() for _ in verbs]
    assert "unknown-command" not in [answer.code for answer in answers]
    assert (await wire.answer()).line == "ok n=1 status=playing score=1"
    assert [(await wire.answer()).line, await wire.line()] == ["ok", ""]


async def test_json_applies_from_its_own_reply(wire):
    wire.send("set format=json detail=full\nnew 18446744073709551617\nd\n13-1")
    chosen, dealt, drawn, refused = [json.loads(await wire.line()) for _ in range(4)]
    assert (chosen["type"], dealt["seed"], dealt["waste"]) == ("ok", "18446744073709551617", [])
    assert (drawn["waste"], drawn["stock"], refused["type"]) == ([drawn["card"]], 91, "err")


async def test_a_long_line_is_one_error_and_the_next_is_run(wire):
    wire.send(b"x" * 200 * 1024 + b"\nping\n")
    assert [(await wire.answer()).code, (await wire.answer()).line] == ["too-long", "ok"]


async def test_a_client_that_half_closes_gets_every_reply_but_none_for_half_a_line(server, dial):
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    wire.send(b"d\nu\nping\n2-1\n" * 125 + b"1-11")
    wire.writer.write_eof()
    answers = [await wire.answer() for _ in range(500)]
    assert [answer.code for answer in answers] == [None, None, None, "illegal-move"] * 125
    assert await wire.line() == ""
    assert (await (await dial(server)).ok(f"journal {dealt['game']}"))["n"] == "250"


@pytest.mark.parametrize("junk", [b"\xffd", b"caf\xe9", b"\x00", b"d\x00"])
async def test_bytes_that_are_no_request_cost_one_error(wire, junk):
    await wire.ok("new 1")
    wire.send(junk + b"\r\nd\r\n")
    assert [(await wire.answer()).ok, (await wire.answer())["n"]] == [False, "1"]


async def test_untidy_lines_that_arrive_a_byte_at_a_time(wire):
    for byte in b"\t new 1 \r\n d\t\r\n\r\nw 11\r\n":
        wire.send(bytes([byte]))
        await asyncio.sleep(0)
    assert [(await wire.answer())["n"] for _ in range(3)] == ["0", "1", "2"]


async def test_the_end_of_a_split_line_is_not_taken_for_a_move(wire):
    wire.send(b"new 1\n1")
    await wire.answer()
    assert (await wire.ask("2-11"))["move"] == "12-11"


async def test_an_http_request_gets_one_error_and_runs_nothing(server, wire):
    wire.send(b"POST / HTTP/1.1\r\nHost: x\r\n\r\nnew 1\n")
    assert "not a web server" in (await wire.answer())["message"]
    assert await wire.line() == ""
    assert server.arena.counters.games_started == 0


async def test_a_move_whose_reply_was_lost_is_never_played_twice(server, dial):
    for _ in range(10):
        first, second = await dial(server), await dial(server)
        dealt = await first.ok("new 1")
        first.send("d n=1")
        first.close()
        found = await second.ok(f"resume {dealt['game']} key={dealt['key']}")
        assert (await second.ask("d n=1")).code == {"0": None, "1": "stale"}[found["n"]]
        assert (await second.ok("journal"))["moves"] == "d"


async def test_every_pipelined_move_on_a_taken_game_is_told_so(server, dial):
    old, new = await dial(server), await dial(server)
    dealt = await old.ok("new 1")
    await new.ok(f"resume {dealt['game']} key={dealt['key']}")
    old.send("d\n2-1\n\nd\nnew 2\nd")
    assert [(await old.answer()).code for _ in range(5)] == ["taken"] * 3 + [None] * 2


async def test_quit_shows_a_line_that_resumes(server, dial):
    wire = await dial(server)
    await wire.play(["new", "d"])
    line = (await wire.ok("quit")).notes[-1].removeprefix("# ")
    assert (await (await dial(server)).ok(line))["n"] == "1"


async def test_a_closed_connection_is_freed_without_the_garbage_collector(server, dial):
    def connections():
        return sum(isinstance(thing, ClientSocket) for thing in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before, wire = connections(), await dial(server)
        await wire.play(["new 1", "d", "state"])
        assert connections() == before + 1
        wire.close()
        await until(lambda: connections() <= before)
    finally:
        gc.enable()


async def test_the_ten_thousand_and_first_move(wire):
    await wire.play(["set detail=brief", "new 1", *["d", "u"] * 5000])
    assert (await wire.ask("d")).code == "limit"
    assert (await wire.ok("resign"))["n"] == "10000"


async def test_a_client_that_never_reads_is_no_longer_read_and_loses_nothing(spawn, dial):
    server = spawn()
    deaf, other = await dial(server), await dial(server)
    deaf.writer.transport.pause_reading()
    deaf.writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    before = await metric(server, "busyaces_process_resident_memory_bytes")
    deaf.send(b"help\n" * 4_000_000)
    counts = []

    async def has_stopped():
        counts.append(await metric(server, "busyaces_reply_seconds_count"))
        return counts[-5:] == [counts[-1]] * 5 and counts[-1]

    answered = await until(has_stopped)
    await other.play(["new 1", "d"])
    assert answered < 100_000
    assert deaf.writer.transport.get_write_buffer_size() > 5_000_000
    assert await metric(server, "busyaces_process_resident_memory_bytes") < before + 10e6
    deaf.writer.transport.resume_reading()
    for _ in range(int(answered) + 10):
        await deaf.reader.readuntil(b"\nok\n")


async def test_a_flooder_does_not_take_the_others_turn(server, dial):
    flooder, player = await dial(server), await dial(server)
    await flooder.play(["set detail=brief", "new 1"])
    flooder.send(b"d\nu\n" * 5000)
    await player.play(["new 1", "d"])
    assert server.arena.counters.moves < 5000


async def test_a_hint_is_legal_and_changes_nothing(wire):
    await wire.play(["new 1", "d"])
    hint = await wire.ok("hint")
    game = Game(1)
    game.play("d")
    assert (hint["move"] in game.legal(), bool(hint["reason"])) == (True, True)
    assert (await wire.ok("state"))["n"] == "1"


async def test_hints_queue_within_a_bound_and_moves_do_not_wait_for_them(server, dial, monkeypatch):
    monkeypatch.setattr("busyaces.net.solver_process.MAX_WAITING", 2)
    wires = [await dial(server) for _ in range(4)]
    for wire in wires:
        await wire.ok("new 1")
    hints = server.arena.advise.__self__
    async with hints._turn:
        for wire in wires[:2]:
            wire.send("hint")
        await until(lambda: hints._waiting == 2)
        assert (await wires[2].ask("hint")).code == "limit"
        await wires[3].ok("d")
    assert [(await wire.answer()).ok for wire in wires[:2]] == [True, True]


async def test_a_watcher_gets_each_move_in_order_and_no_key(server, dial):
    player, fan = await dial(server), await dial(server)
    dealt = await player.ok("new 1")
    watched = await fan.ok(f"watch {dealt['game']}")
    await player.play(winning_moves())
    events = [await fan.event() for _ in winning_moves()]
    assert [event["move"] for event in events] == winning_moves()
    assert (events[-1]["status"], events[-1]["game"]) == ("won", dealt["game"])
    assert dealt["key"] not in watched.text + "".join(event.line for event in events)


async def test_a_slow_watcher_is_dropped_and_the_player_goes_on(server, dial):
    player, fan = await dial(server), await dial(server)
    await player.ok("set detail=brief")
    games = [await player.ok("new 1") for _ in range(20)]
    await fan.play([f"watch {dealt['game']}" for dealt in games])
    fan.writer.transport.pause_reading()
    for dealt in games:
        player.send(f"resume {dealt['game']} key={dealt['key']}" + "\nd\nu" * 5000)
        await player.reader.readuntil(b"ok n=10000 ")
        assert Answer("ok " + await player.line())["move"] == "u"
        if server.arena.counters.limited["slow_watcher"]:
            break
    await until(
        lambda: server.arena.counters.limited["slow_watcher"] and not len(server.arena.spectators)
    )
