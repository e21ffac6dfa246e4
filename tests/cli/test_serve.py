import contextlib
import socket
import sqlite3
import sys

import pytest


@pytest.fixture
def refusal(cli):
    def serve(*flags, **options):
        done = cli("serve", "--port", 0, "--metrics-port", 0, *flags, **options)
        assert (done.returncode, done.stdout) == (2, "")
        (line,) = done.stderr.splitlines()
        return line

    return serve


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize("flag", ["--port", "--metrics-port"])
def test_a_taken_port(refusal, flag, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        line = refusal(flag, taken.getsockname()[1])
    assert ("already in use" in line, flag in line) == (True, True)
    assert list(tmp_path.iterdir()) == []


def test_a_second_server_on_a_file_by_any_name(refusal, spawn, tmp_path):
    (tmp_path / "alias.db").symlink_to(spawn().store)
    assert "in use by another server" in refusal("--store", "alias.db")


def test_stores_that_cannot_be_used_are_left_as_they_were(refusal, spawn, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, but precious\n" * 100)
    sql(tmp_path / "other.db", "CREATE TABLE recipes (name)")
    spawn(store=tmp_path / "newer.db").kill()
    sql(tmp_path / "newer.db", "PRAGMA user_version = 99")
    before = {
        path: path.read_bytes() for path in tmp_path.glob("*.[dt][bx]*") if path.stat().st_size
    }
    assert "No such file" in refusal("--store", "nowhere/a.db")
    assert "ordinary file" in refusal("--store", ".")
    assert "not a database" in refusal("--store", "notes.txt")
    assert "another program's" in refusal("--store", "other.db")
    assert "upgrade busyaces" in refusal(env={"BUSYACES_STORE": "newer.db"})
    assert "mysql:// is no store" in refusal("--store", "mysql://a:secret@b/c")
    assert "--tls-cert" in refusal("--tls-cert", "notes.txt")
    assert {path: path.read_bytes() for path in before} == before
    assert list(tmp_path.glob("*.lock")) == []


async def test_an_empty_file_with_an_awkward_name_is_a_store(spawn, dial, tmp_path):
    path = tmp_path / "mes parties é?#%41.db"
    path.touch()
    server = spawn(store=path)
    game = (await (await dial(server)).ok("new 1"))["game"]
    server.restart()
    await (await dial(server)).ok(f"journal {game}")
    assert path.stat().st_size
    assert path.stat().st_mode & 0o077 == 0


async def test_memory_keeps_nothing(spawn, dial, tmp_path):
    server = spawn(store=":memory:", cwd=tmp_path)
    assert len((await (await dial(server)).play(["new", "d", "games"])).rows) == 1
    assert [path.suffix for path in tmp_path.iterdir()] == [".log"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2")
def test_the_metrics_port_does_not_follow_the_players_host(spawn):
    server = spawn("--host", "127.0.0.2")
    hosts = [address.partition(":")[0] for address in (server.address, server.metrics_address)]
    assert hosts == ["127.0.0.2", "127.0.0.1"]
    moved = spawn("--metrics-host", "127.0.0.2", store=":memory:")
    assert moved.metrics_address.startswith("127.0.0.2:")
