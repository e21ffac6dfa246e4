"""Telnet over a socket, and Debian's telnet on a terminal."""

import contextlib
import gc
import os
import pty
import socket
import subprocess
import sys

import pytest

from busyaces.net.connection import ClientSocket
from busyaces.net.request_queue import QueueState
from tests.postgres import program
from tests.wire import until

DO_ECHO, WONT_ECHO = b"\xff\xfd\x01", b"\xff\xfc\x01"


async def test_only_a_telnet_client_gets_answers_and_carriage_returns(wire):
    wire.send(b"# \xff\xfd\x01\r\0quit\nping\r\n")
    assert await wire.reader.readline() == b"ok\n"
    wire.send(DO_ECHO + b"\xff\xfb\nping\r\0")
    assert await wire.reader.readuntil(b"ok\r\n") == WONT_ECHO + b"\xff\xfe\nok\r\n"


@pytest.mark.parametrize("sends", [(b"\xff", b"\xf2"), (b"\xff\xf2", b"")], ids=["bsd", "putty"])
def test_the_urgent_byte_of_a_synch_is_kept_in_its_place(spawn, sends):
    host, port = spawn(store=":memory:").address.split(":")
    with socket.create_connection((host, port), 30) as sock, sock.makefile("rb") as replies:
        replies.readline()
        sock.sendall(b"pi")
        sock.send(sends[0], socket.MSG_OOB)
        sock.sendall(sends[1] + b"ng\r\n")
        assert replies.readline() == b"ok\r\n"


async def test_a_client_that_half_closes_gets_every_answer(wire):
    wire.send((DO_ECHO * 300 + b"ping\r\0") * 10)
    wire.writer.write_eof()
    said = await wire.reader.read()
    assert (said.count(WONT_ECHO), said.replace(WONT_ECHO, b"")) == (3000, b"ok\r\n" * 10)


async def test_commands_after_quit_are_dropped(wire, caplog):
    wire.send(b"quit\r\0" + DO_ECHO * 50_000)
    assert (await wire.reader.read()).endswith(b"ok\r\n")
    assert not caplog.records


async def test_a_flood_that_is_not_read_stops_being_read_and_loses_nothing(server, dial):
    deaf, other = await dial(server), await dial(server)
    address = deaf.writer.get_extra_info("sockname")
    (connection,) = [c for c in connections() if c._transport.get_extra_info("peername") == address]
    ours = connection._transport
    ours.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 16384)
    deaf.writer.transport.pause_reading()
    deaf.send(b"\xff\xf6" * 100_000 + b"ping\r\n")
    await until(lambda: connection.is_full)
    unsent = connection.unsent_bytes()
    await other.play(["new 1", *["d", "u"] * 10, "state"])
    assert (connection.unsent_bytes() <= unsent < 100_000, ours.is_reading()) == (True, False)
    deaf.writer.transport.resume_reading()
    assert (await deaf.reader.readuntil(b"ok\r\n")).count(b"# Yes") == 100_000


def connections():
    return [
        thing
        for thing in gc.get_objects()
        if isinstance(thing, ClientSocket) and thing.queue.state is QueueState.IDLE
    ]


class Terminal:
    def __init__(self, *command):
        self._keyboard, terminal = pty.openpty()
        os.set_blocking(self._keyboard, False)
        # As the program's controlling terminal, it turns Ctrl-C into a signal.
        adopt = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen([sys.executable, "-c", adopt, *command], stdin=terminal)
        os.close(terminal)
        self._unseen = b""

    async def type(self, keys, *, until_shown):
        def is_shown():
            with contextlib.suppress(OSError):
                self._unseen += os.read(self._keyboard, 65536)
            return until_shown in self._unseen

        os.write(self._keyboard, keys)
        await until(is_shown)
        end = self._unseen.index(until_shown) + len(until_shown)
        before, self._unseen = self._unseen[:end], self._unseen[end:]
        assert b"err code" not in before

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)


async def test_a_game_goes_on_in_real_telnet_after_ctrl_c(server):
    with contextlib.closing(Terminal(program("telnet"), *server.address.split(":"))) as telnet:
        await telnet.type(b"", until_shown=b"hello protocol=1")
        await telnet.type(b"new 1\r", until_shown=b"ok game=")
        await telnet.type(b"resi", until_shown=b"resi")
        await telnet.type(b"\x03", until_shown=b"")
        await until(lambda: any(c._telnet and c._telnet.is_telnet for c in connections()))
        await telnet.type(b"d\r", until_shown=b"ok n=1 ")
        await telnet.type(b"\x1d", until_shown=b"telnet> ")
        await telnet.type(b"send synch ayt\r", until_shown=b"the server is here")
        await telnet.type(b"dx\x7f\r", until_shown=b"ok n=2 ")
        await telnet.type(b"\x04", until_shown=b"Connection closed")
