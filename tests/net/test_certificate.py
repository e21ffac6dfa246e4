"""SIGHUP, sent to a real server."""

import contextlib
import shutil
import signal
import sqlite3
import ssl
import subprocess

import psutil
import pytest

from tests.net.certificates import make_certificate
from tests.spawned import BUSYACES
from tests.wire import until

EC = "ec -pkeyopt ec_paramgen_curve:P-256"


@pytest.fixture
def pairs(tmp_path):
    kinds = {"old": EC, "new": EC, "other": "ed25519"}
    return {name: make_certificate(tmp_path, name, kind) for name, kind in kinds.items()}


@pytest.fixture
def trusting(pairs):
    context = ssl.create_default_context(cafile=pairs["old"][0])
    context.load_verify_locations(pairs["new"][0])
    return context


def install(folder, cert, key):
    return shutil.copy(cert, folder / "cert.pem"), shutil.copy(key, folder / "key.pem")


def name_shown_to(wire):
    return wire.writer.get_extra_info("peercert")["subject"][0][0][1]


async def hang_up(server):
    """Gives the line that the server logs."""
    before = len(server.log)
    server.process.send_signal(signal.SIGHUP)
    return await until(lambda: server.log[before:])


async def test_only_a_good_certificate_is_taken_and_nobody_is_dropped(
    spawn, dial, pairs, trusting, tmp_path
):
    cert, key = install(tmp_path, *pairs["old"])
    server = spawn("--tls-cert", cert, "--tls-key", key)
    player = await dial(server, ssl=trusting)
    await player.ok("new 1")
    half = tmp_path / "half.pem"
    half.write_text(pairs["new"][0].read_text()[:300])
    for files, cause in (
        ((pairs["new"][0], pairs["old"][1]), "the key does not match"),
        ((pairs["new"][0], pairs["other"][1]), "the key does not match"),
        ((half, pairs["new"][1]), "not a PEM certificate"),
        (None, "key.pem: No such file"),
    ):
        install(tmp_path, *files) if files else key.unlink()
        line = await hang_up(server)
        assert "ERROR the old certificate stays" in line
        assert cause in line
        assert name_shown_to(await dial(server, ssl=trusting)) == "old"
    install(tmp_path, *pairs["new"])
    assert "INFO reloaded the certificate" in await hang_up(server)
    assert name_shown_to(await dial(server, ssl=trusting)) == "new"
    assert (await player.ok("d"))["n"] == "1"


async def test_without_tls_the_server_and_its_solver_go_on(spawn, dial):
    server = spawn()
    wire = await dial(server)
    await wire.play(["new 1", "hint"])
    [solver] = psutil.Process(server.process.pid).children()
    solver.send_signal(signal.SIGHUP)
    assert "no certificate to reload" in await hang_up(server)
    await wire.play(["d", "hint"])
    assert psutil.Process(server.process.pid).children() == [solver]
    server.process.terminate()
    assert server.process.wait() == 0


async def test_a_renewal_while_the_server_starts_is_not_missed(dial, pairs, trusting, tmp_path):
    cert, key = install(tmp_path, *pairs["old"])
    flags = ["--port", "0", "--metrics-port", "0", "--tls-cert", cert, "--tls-key", key]
    blocker = sqlite3.connect(tmp_path / "busyaces.db", isolation_level=None)
    blocker.execute("BEGIN EXCLUSIVE")
    with subprocess.Popen(
        [*BUSYACES, "serve", *flags], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            with contextlib.closing(blocker):
                # By now it has read the certificate, and it waits for the store.
                await until((tmp_path / "busyaces.db.lock").exists)
                install(tmp_path, *pairs["new"])
                server.send_signal(signal.SIGHUP)
            server.address = server.stdout.readline().split()[2].rstrip(",")
            assert name_shown_to(await dial(server, ssl=trusting)) == "new"
        finally:
            server.kill()
