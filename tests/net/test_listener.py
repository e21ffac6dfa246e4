import asyncio
import contextlib
import errno
import os
import resource
import socket
import ssl
import struct

import pytest

from busyaces.app import ServerOptions, running
from busyaces.arena.limits import Limits
from busyaces.net.connection import ClientSocket
from busyaces.net.request_queue import RequestQueue
from busyaces_client import Client
from tests.net.certificates import make_certificate
from tests.wire import Answer, metric, until


def from_v1(host):
    return f"PROXY TCP{6 if ':' in host else 4} {host} 192.0.2.9 1000 7104\r\n".encode()


def from_v2(host):
    body = socket.inet_aton(host) + socket.inet_aton("192.0.2.9") + bytes(4) + b"\x04\x00\x01x"
    return b"\r\n\r\n\x00\r\nQUIT\n\x21\x11" + struct.pack("!H", len(body)) + body


def greeting(wire):
    return Answer(wire.hello).code or "hello"


async def test_a_full_server_says_so_and_takes_clients_again(spawn, dial):
    server = spawn("--max-connections", 2)
    wires = [await dial(server, b"ping\n") for _ in range(30)]
    assert [greeting(wire) for wire in wires] == ["hello"] * 2 + ["limit"] * 28
    assert await metric(server, 'busyaces_limited_total{limit="connections"}') == 28
    for wire in wires:
        wire.close()

    async def has_room():
        return greeting(await dial(server)) == "hello"

    await until(has_room)


async def test_loopback_is_exempt_unless_asked(spawn, dial):
    flags = (
        "--max-connections-per-address",
        2,
        "--games-per-minute",
        3,
        "--accounts-per-minute",
        1,
    )
    for strict in (False, True):
        server = spawn(*flags, *["--limit-loopback"] * strict, store=":memory:")
        wires = [await dial(server) for _ in range(3)]
        past = "limit" if strict else None
        assert greeting(wires[2]) == (past or "hello")
        assert [(await wires[i % 2].ask("new")).code for i in range(4)] == [None] * 3 + [past]
        assert [(await wires[0].ask(f"register {name}")).code for name in "ab"] == [None, past]
        assert await metric(server, 'busyaces_limited_total{limit="new_games"}') == strict


async def test_limits_see_the_address_that_the_balancer_gives(spawn, dial):
    server = spawn("--proxy-protocol", "--max-connections-per-address", 1)
    for header, expected in (
        (from_v1("192.0.2.1") + b"ping\n", "hello"),
        (from_v2("192.0.2.1"), "limit"),
        (from_v1("::ffff:192.0.2.1"), "limit"),
        (from_v2("192.0.2.2"), "hello"),
        (from_v1("2001:db8::1"), "hello"),
        (from_v1("2001:db8::2"), "limit"),
        (b"PROXY UNKNOWN\r\n", "hello"),
        (b"new 1\nd\n", "bad-request"),
        (b"PROXY TCP4 nonsense\r\n", "bad-request"),
    ):
        wire = await dial(server, header)
        assert greeting(wire) == expected
        if header.endswith(b"ping\n"):
            assert (await wire.answer()).ok


@pytest.mark.parametrize(
    "header",
    [
        b"",
        b"\r\n",
        from_v1("192.0.2.1"),
        b"PROXY UNKNOWN\r\n",
        from_v2("10.13.10.13"),  # Its bytes are line ends.
        b"\r\n\r\n\x00\r\nQUIT\n\x20\x00\x00\x00",  # LOCAL.
    ],
)
async def test_a_health_check_may_begin_with_a_proxy_header(server, header):
    reader, writer = await asyncio.open_connection(*server.metrics_address.split(":"))
    writer.write(header + b"GET /healthz HTTP/1.1\r\nHost: node\r\n\r\n")
    assert (await reader.read()).startswith(b"HTTP/1.1 200 ")
    writer.close()


@pytest.mark.parametrize("address", [None, "", ("", 0)])
async def test_a_client_with_no_address_costs_no_place(dial, monkeypatch, address):
    accept = socket.socket.accept
    monkeypatch.setattr(socket.socket, "accept", lambda sock: (accept(sock)[0], address))
    limits = Limits(max_connections=1)
    options = ServerOptions(port=0, metrics_port=None, store=":memory:", limits=limits)
    async with running(options) as server:

        async def is_greeted():
            wire = await dial(server)
            wire.close()
            return greeting(wire) == "hello"

        for _ in range(20):
            await until(is_greeted)


async def test_a_client_that_is_gone_as_it_is_accepted_is_no_trouble(
    server, dial, monkeypatch, caplog
):
    errors, accept = [errno.EPROTO, errno.ENOTCONN, errno.ECONNABORTED], socket.socket.accept

    class Reset(socket.socket):
        def setsockopt(self, *args):
            monkeypatch.undo()
            del Reset.setsockopt
            raise OSError(errno.EINVAL, "as on macOS")

    def failing(sock):
        if errors:
            raise OSError(errors[-1], os.strerror(errors.pop()))
        client, address = accept(sock)
        return Reset(fileno=client.detach()), address

    monkeypatch.setattr(socket.socket, "accept", failing)
    assert greeting(await dial(server)) == "hello"
    assert not caplog.records


def reset(sock):
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


async def test_closing_on_a_client_that_has_just_reset(server):
    with socket.create_server(("127.0.0.1", 0)) as door:
        client, lost = socket.create_connection(door.getsockname()), []
        connection = ClientSocket(RequestQueue(server.arena, None), None, lost.append)
        await asyncio.get_running_loop().connect_accepted_socket(
            lambda: connection, door.accept()[0]
        )
    reset(client)
    connection.queue.finish()
    await until(lambda: lost == [connection])


@pytest.mark.parametrize("loop", ["uvloop", "asyncio"])
@pytest.mark.parametrize("mode", ["plain", "proxy", "tls"])
async def test_clients_that_reset_at_any_moment_leave_nothing(
    spawn, certificate, tmp_path, loop, mode
):
    if loop == "asyncio":
        (tmp_path / "uvloop.py").write_text("raise ImportError")
    flags = {
        "plain": [],
        "proxy": ["--proxy-protocol"],
        "tls": ["--tls-cert", certificate[0], "--tls-key", certificate[1]],
    }[mode]
    server = spawn(*flags, "--max-connections", 5, store=":memory:", cwd=tmp_path)
    context = ssl.create_default_context(cafile=certificate[0])
    requests = [b"", b"quit\n", b"new 1\nd\nquit\n", b"GET / HTTP/1.1\r\n\r\n", b"help\n" * 99]
    for i in range(150):
        host, port = (server.address if i % 7 else server.metrics_address).split(":")
        sock = socket.create_connection((host, port), 30)
        with contextlib.suppress(OSError):  # A full server hangs up first.
            if mode == "tls" and i % 7 and i % 3 == 0:
                sock = context.wrap_socket(sock, server_hostname=host)
            sock.sendall(from_v2("192.0.2.1")[: i % 60] * (mode == "proxy") + requests[i % 5])
            if i % 7 and i % 6 == 0 and mode != "proxy":
                sock.recv(1)
            reset(sock)
        sock.close()

    async def is_empty():
        return await metric(server, "busyaces_connections") == 0

    await until(is_empty)
    server.process.terminate()
    assert server.process.wait() == 0
    assert "ERROR" not in server.log


async def test_both_families_on_a_system_without_dual_stack(monkeypatch):
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: False)
    with pytest.raises(OSError, match=r"cannot listen .* give 0\.0\.0\.0 for IPv4"):
        await running(ServerOptions(host="::", port=0, store=":memory:")).__aenter__()


async def test_an_idle_or_trickling_client_is_told_and_its_game_is_kept(spawn, dial):
    server = spawn("--idle-seconds", 1)
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    told = asyncio.ensure_future(wire.answer())
    await until(lambda: told.done() or wire.send(b" "))
    assert (told.result().code, await wire.line()) == ("limit", "")

    async def is_gone():
        return await metric(server, "busyaces_connections") == 0

    await until(is_gone)
    assert await metric(server, 'busyaces_limited_total{limit="idle"}') == 1
    await (await dial(server)).ok(f"resume {dealt['game']} key={dealt['key']}")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
async def test_running_out_of_descriptors_does_not_stop_the_server(spawn, dial):
    server = spawn()
    pid = server.process.pid
    player = await dial(server)
    await player.ok("new 1")
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE, (100, 1000))
    wires = [await dial(server) for _ in range(120)]
    assert {greeting(wire) for wire in wires} == {"hello", "limit"}
    await player.ok("d")
    for wire in wires:
        wire.close()
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (8, 1000))
    waiting = asyncio.ensure_future(dial(server))
    await player.ok("d")
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (min(limits[0], 1000), 1000))
    assert greeting(await waiting) == "hello"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


async def test_tls_from_the_sdk(spawn, certificate, monkeypatch):
    server = spawn("--tls-cert", certificate[0], "--tls-key", certificate[1])
    with pytest.raises(OSError, match="SSL_CERT_FILE"):
        await Client(f"tls://{server.address}").__aenter__()
    monkeypatch.setenv("SSL_CERT_FILE", "elsewhere.pem")
    with pytest.raises(OSError, match=r"set to elsewhere\.pem, but there is no such file"):
        await Client(f"tls://{server.address}").__aenter__()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    async with Client(f"tls://{server.address}") as client:
        await client.new(1)
        assert (await client.play("d")).card == "6C"

    async def is_empty():
        return await metric(server, "busyaces_connections") == 0

    await until(is_empty)


def test_tls_that_follows_a_proxy_header_in_the_same_packet(spawn, certificate):
    server = spawn("--tls-cert", certificate[0], "--tls-key", certificate[1], "--proxy-protocol")
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    context = ssl.create_default_context(cafile=certificate[0])
    tls = context.wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    header, hello = from_v2("192.0.2.1"), None
    with socket.create_connection(("127.0.0.1", int(server.address.split(":")[1])), 30) as sock:
        while not hello:
            try:
                hello = tls.read()
            except ssl.SSLWantReadError:
                sock.sendall(header + outgoing.read())
                header = b""
                incoming.write(sock.recv(65536) or pytest.fail("closed"))
    assert hello.startswith(b"hello protocol=1")
