"""A private PostgreSQL, started from the programs that are installed."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.wire import until

PASSWORD = "hunter2-of-the-tests"


def program(name):
    """Its path. A missing program skips the test, but in CI it fails it."""
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"], "/usr/sbin"]))
    if not path:
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"needs {name}")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


async def run(url, sql):
    """One statement on a connection of its own. Gives the first value."""
    import asyncpg

    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval(sql)
    finally:
        await connection.close()


async def reload(url, **settings):
    """Change the whole server's settings, as an operator would while nodes run."""
    for name, value in settings.items():
        await run(url, f"ALTER SYSTEM SET {name} = '{value}'")
    await run(url, "SELECT pg_reload_conf()")
    await until(lambda: run(url, f"SELECT current_setting('{name}') = '{value}'"))


class Postgres:
    def __init__(self, *, is_quick=False):
        """A quick one never waits for the disk, and has no slow hash for each login to pay for."""
        program("initdb")
        self._settings = "-c fsync=off" if is_quick else ""
        self.folder = Path(tempfile.mkdtemp(prefix="busyaces-pg-"))
        self.port = free_port()
        self._login = ("-h", "127.0.0.1", "-p", str(self.port), "-U", "aces")
        self._names = itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        method = "md5" if is_quick else "password"
        self._run("initdb", "-D", "data", "-U", "aces", "--pwfile=password", "-A", method, "-N")
        self.start()

    def _run(self, name, *args):
        subprocess.run(
            [program(name), *args],
            cwd=self.folder,
            user=self._user,
            env=os.environ | {"PGPASSWORD": PASSWORD, "LC_ALL": "C"},
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self._settings}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    def new_database(self):
        name = f"db{next(self._names)}"
        self._run("createdb", *self._login, name)
        return f"postgresql://aces:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        self._run("dropdb", *self._login, "--force", url.rpartition("/")[2])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)


@pytest.fixture(scope="session")
def postgres():
    with Postgres(is_quick=True) as postgres:
        yield postgres


@pytest.fixture
def postgres_url(postgres):
    """An empty database. Its 300 files go before they reach the disk, where they are dear."""
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)
