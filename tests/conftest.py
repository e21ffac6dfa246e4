"""Real servers on port 0, and the real command."""

import asyncio
import os
import signal
import subprocess
import threading
from contextlib import AsyncExitStack

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from busyaces.app import ServerOptions, running
from busyaces_client.cli import main
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN, Wire

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the programs that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in [name for name in os.environ if name.startswith("BUSYACES_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def cli(tmp_path):
    """cli("verify", path, input=..., env=...) runs the command in tmp_path, to its end."""

    def run(*args, input="", env=None, **options):
        return subprocess.run(
            [*BUSYACES, *map(str, args)],
            input=input,
            env=os.environ | (env or {}),
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 100} | options,
        )

    return run


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """As `cli`, but in this process, which saves the start of Python and all the imports."""

    def run(*args, input="", env=None):
        args = list(map(str, args))
        stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        handlers = {number: signal.getsignal(number) for number in stops}
        try:
            done = CliRunner().invoke(
                main, args, input=input, env=env, catch_exceptions=False, prog_name="busyaces"
            )
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        return subprocess.CompletedProcess(args, done.exit_code, done.stdout, done.stderr)

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
async def server(tmp_path):
    """In this process, with `address`, `metrics_address` and the admin token `wire.ADMIN`."""
    store = str(tmp_path / "server.db")
    async with running(
        ServerOptions(port=0, metrics_port=0, store=store, admin_token=ADMIN)
    ) as server:
        yield server


@pytest.fixture
def quick_node(tmp_path, monkeypatch, caplog):
    """The server that commands connect to. It is a thread, which starts sooner than `spawn`."""
    store = str(tmp_path / "quick.db")
    options = ServerOptions(port=0, metrics_port=None, store=store, admin_token=ADMIN)
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    server = loop.run_until_complete(stack.enter_async_context(running(options)))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    monkeypatch.setenv("BUSYACES_CONNECT", server.address)
    monkeypatch.setenv("BUSYACES_ADMIN_TOKEN", ADMIN)
    yield server
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.run_until_complete(stack.aclose())
    loop.close()
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.fixture
async def dial():
    """await dial(server) gives a `Wire`, which is closed after the test."""
    wires = []

    async def open_wire(server, *args, **options):
        wires.append(await Wire.open(server.address, *args, **options))
        return wires[-1]

    yield open_wire
    for wire in wires:
        wire.close()


@pytest.fixture
async def wire(server, dial):
    return await dial(server)


@pytest.fixture
def spawn(tmp_path):
    """spawn(*flags, store=...) starts a `Spawned` with the admin token `wire.ADMIN`."""
    spawned = []

    def start(*args, store=None, admin=ADMIN, **options):
        args = (*args, "--admin-token", admin) if admin else args
        log_path = tmp_path / f"server-{len(spawned)}.log"
        spawned.append(Spawned(store or tmp_path / "spawned.db", log_path, *args, **options))
        return spawned[-1]

    yield start
    for server in spawned:
        server.kill()
    for server in spawned:
        assert "Traceback" not in server.log, server.log
