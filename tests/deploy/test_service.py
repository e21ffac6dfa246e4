"""The systemd unit, and the line for cron in docs/operations.md."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from busyaces.arena.limits import Limits
from tests.postgres import program
from tests.wire import ADMIN, ROOT

UNIT = ROOT / "deploy" / "busyaces.service"
BIN = str(Path(sys.executable).parent)


def settings(name):
    return re.findall(rf"^{name}=(.*)", UNIT.read_text(), re.MULTILINE)


def analyze(*words):
    done = subprocess.run(
        [program("systemd-analyze"), *words, UNIT], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_systemd_accepts_the_unit_and_finds_it_hardened():
    assert UNIT.name not in analyze("verify")  # A misspelt setting is only a warning.
    analyze("security", "--offline=true", "--threshold=20")
    assert int(*settings("LimitNOFILE")) >= Limits.max_connections + 1024


async def test_the_units_commands_start_and_reload_a_server(dial, tmp_path):
    env = dict(pair.split("=") for pair in settings("Environment"))
    env["PATH"] = env["PATH"].replace("/opt/busyaces/bin", BIN)
    env["BUSYACES_STORE"] = env["BUSYACES_STORE"].replace("/var/lib/busyaces", str(tmp_path))
    env |= {"BUSYACES_ADMIN_TOKEN": ADMIN, "BUSYACES_PORT": "0", "BUSYACES_METRICS_PORT": "0"}
    start, reload = (shlex.split(*settings(name)) for name in ("ExecStart", "ExecReload"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(start, env=env, cwd=tmp_path, **pipes) as server:
        try:
            server.address = server.stdout.readline().split()[2].rstrip(",")
            program("kill")
            subprocess.run([w.replace("$MAINPID", str(server.pid)) for w in reload], check=True)
            assert "no certificate to reload" in server.stderr.readline()
            await (await dial(server)).ok(f"admin {ADMIN}")
        finally:
            server.kill()
    assert (tmp_path / "games.db").exists()


async def test_the_nightly_backup_works_twice_and_deletes_only_after_success(
    spawn, dial, cli, tmp_path
):
    (line,) = re.findall(r"```crontab\n(.*)\n```", (ROOT / "docs" / "operations.md").read_text())
    *_, user, command = line.split(None, 6)
    assert [user] == settings("User")
    command = re.split(r"(?<!\\)%", command)[0].replace(r"\%", "%")  # As cron reads it.
    backups = tmp_path / "backups"
    for real, ours in (
        ("/opt/busyaces/bin", BIN),
        ("/var/backups/busyaces", backups),
        ("/var/lib/busyaces", tmp_path),
    ):
        command = command.replace(real, shlex.quote(str(ours)))

    def night():
        done = subprocess.run(["sh", "-c", command], env={"PATH": os.defpath}, capture_output=True)
        return done.returncode, done.stdout + done.stderr

    backups.mkdir()
    old = backups / "games-old.db"
    old.touch()
    os.utime(old, (time.time() - 16 * 86_400,) * 2)
    assert (night()[0], old.exists()) == (2, True)  # There is no store yet.
    await (await dial(spawn(store=tmp_path / "games.db"))).play(["new 1", "d"])
    assert [night(), night()] == [(0, b"")] * 2
    assert (len(made := list(backups.iterdir())), old.exists()) == (2, False)
    assert "1 game" in cli("check", "--store", made[0]).stdout
