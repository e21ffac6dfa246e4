import json
import logging
import re
import signal
import sys
from datetime import UTC, datetime

from busyaces.cli.logs import JsonFormatter, TextFormatter
from tests.wire import ADMIN, until

FORGERY = "x\n2030-01-01 00:00:00,000 INFO forged\r\x1b[2J\x9b\x7f\u2028\udcff"


def record(*, failing=False, **extra):
    error = None
    if failing:
        try:
            raise OSError(FORGERY) from ValueError(FORGERY)
        except OSError:
            error = sys.exc_info()
    log = logging.getLogger("busyaces")
    return log.makeRecord(log.name, logging.WARNING, "", 0, "by %s", (FORGERY,), error, extra=extra)


def test_text_escapes_what_a_user_sent():
    first, *rest = TextFormatter().format(record(failing=True, event="e")).split("\n")
    escaped = r"x\n2030-01-01 00:00:00,000 INFO forged\r\x1b[2J\x9b\x7f\u2028\udcff"
    assert re.fullmatch(r"[-\d]{10} [:\d]{8},\d{3} WARNING by " + re.escape(escaped), first)
    assert (rest[0], rest[-1]) == (f"ValueError: {escaped}", f"OSError: {escaped}")
    assert "    raise OSError(FORGERY) from ValueError(FORGERY)" in rest


def test_json_is_one_printable_line_that_loses_nothing():
    made = record(failing=True, event="login_failed", address="203.0.113.9")
    line = JsonFormatter().format(made)
    assert (line.isascii(), line.isprintable()) == (True, True)
    entry = json.loads(line)
    assert entry.pop("traceback").endswith(f"OSError: {FORGERY}")
    when = datetime.fromisoformat(entry.pop("time"))
    assert abs(when - datetime.fromtimestamp(made.created, UTC)).total_seconds() < 0.002
    assert entry == {
        "level": "warning",
        "message": f"by {FORGERY}",
        "event": "login_failed",
        "address": "203.0.113.9",
    }
    bare = json.loads(JsonFormatter().format(record(address=None)))
    assert list(bare) == ["time", "level", "message"]


async def test_a_server_writes_only_json_even_when_its_solver_crashes(
    spawn, dial, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text("import os\ndel os.nice")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    server = spawn("--log-format", "json", store=":memory:")
    wire = await dial(server)
    await wire.ok("new 1")
    assert (await wire.ask("hint")).code == "unavailable"
    server.process.terminate()
    assert server.process.wait() == 0
    crash, stop = map(json.loads, server.log.splitlines())
    assert (crash["level"], "no attribute 'nice'" in crash["message"]) == ("error", True)
    assert (stop["level"], stop["message"]) == ("info", "stopping")
    (tmp_path / "server-0.log").write_text("")  # The fixture allows no traceback in it.


def test_a_failure_to_start_is_json_too(cli):
    done = cli("serve", "--tls-cert", "missing.pem", env={"BUSYACES_LOG_FORMAT": "json"})
    assert (done.returncode, "No such file" in json.loads(done.stderr)["message"]) == (2, True)


async def test_the_level_hides_what_is_less_serious(spawn, dial):
    server = spawn("--log-level", "WARNING", "--max-connections", 1, store=":memory:")
    wire = await dial(server)
    await wire.play([f"admin {ADMIN}", "tournament create cup kind=blind deals=1"])
    await dial(server)
    await until(lambda: "WARNING full at 1 connections" in server.log)
    server.process.send_signal(signal.SIGTERM)
    assert (server.process.wait(), "INFO" in server.log) == (0, False)
