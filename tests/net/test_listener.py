import asyncio
import resource
import socket
import ssl
import struct
import subprocess

import pytest

from busyaces_client import Client
from tests.postgres import program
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


async def test_an_idle_or_trickling_client_is_told_and_its_game_is_kept(spawn, dial):
    server = spawn("--idle-seconds", 1)
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    told = asyncio.ensure_future(wire.answer())
    await until(lambda: told.done() or wire.send(b" "))
    assert (told.result().code, await wire.line()) == ("limit", "")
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


@pytest.fixture
def certificate(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


async def test_tls_from_the_sdk(spawn, certificate, monkeypatch):
    server = spawn("--tls-cert", certificate[0], "--tls-key", certificate[1])
    with pytest.raises(OSError, match="SSL_CERT_FILE"):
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
