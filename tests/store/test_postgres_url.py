"""The URLs that people bring work, or get the real cause."""

import os
import shutil
import socket
import subprocess
from urllib.parse import quote

import pytest

from busyaces.store.errors import StoreError, Unavailable
from busyaces.store.postgres import pool
from busyaces.store.postgres.connecting import session
from busyaces.store.store import open_store
from tests.postgres import PASSWORD, Postgres, free_port, program, run


@pytest.fixture(scope="module")
def secure():
    """It speaks TLS as 127.0.0.1, with `ours.pem`, and takes a password by SCRAM."""
    with Postgres() as postgres:
        postgres.stop()
        data = postgres.folder / "data"
        for name in ("other", "ours"):
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
            request += f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
            files = ["-out", postgres.folder / f"{name}.pem", "-keyout", data / "server.key"]
            command = [program("openssl"), *request.split(), *files]
            subprocess.run(command, check=True, capture_output=True)
        shutil.copy(postgres.folder / "ours.pem", data / "server.crt")
        os.chown(data / "server.key", data.stat().st_uid, -1)
        (data / "postgresql.auto.conf").write_text("ssl = on")
        (data / "pg_hba.conf").write_text(
            "local all all scram-sha-256\nhost all all all scram-sha-256"
        )
        postgres.start()
        yield postgres


@pytest.fixture
def url_of(secure, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(secure.folder / "ours.pem"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield (
            lambda pattern: (
                "postgresql://"
                + pattern.format(
                    me=f"aces:{PASSWORD}",
                    password=PASSWORD,
                    db=f"aces:{PASSWORD}@127.0.0.1:{secure.port}/postgres",
                    port=secure.port,
                    folder=secure.folder,
                    quoted=quote(str(secure.folder), safe=""),
                    closed=free_port(),
                    silent=silent.getsockname()[1],
                )
            )
        )


@pytest.mark.parametrize(
    "pattern",
    [
        "{db}?connect_timeout=10&application_name=me@home&client_encoding=LATIN1",
        "{db}?keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=2",
        "{db}?tcp_user_timeout=9000&channel_binding=prefer&gssencmode=disable&sslsni=1",
        "{db}?sslmode=verify-full&sslrootcert={folder}/ours.pem",
        "{db}?sslmode=verify-full&sslrootcert=system",
        "{db}?ssl=true&target_session_attrs=read-write&",
        "{db}?target_session_attrs=prefer-standby",
        "{me}@localhost:{port}/postgres?sslmode=verify-ca&sslrootcert={folder}/ours.pem",
        "{me}@127.0.0.1/postgres?port={port}",
        "{me}@a-name:{port}/postgres?hostaddr=127.0.0.1",
        "{me}@127.0.0.1:{closed},[::1]:{closed},127.0.0.1:{port}/postgres",
        "{me}@127.0.0.1:{silent},127.0.0.1:{port}/postgres?connect_timeout=1",
        "{me}@/postgres?host=127.0.0.1,127.0.0.1&port={closed},{port}",
        "{me}@{quoted}:{port}/postgres",
        "?host={folder}&port={port}&dbname=postgres&user=aces&password={password}",
    ],
)
async def test_a_usual_url_works(url_of, pattern):
    async with open_store(url_of(pattern)) as store:
        assert await store.heartbeat(1) == 1


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{db}?sslmode=verify-ca&sslrootcert={folder}/other.pem", "certificate was refused: self"),
        ("{me}@localhost:{port}/postgres?sslrootcert=system", "not valid for 'localhost'"),
        ("{db}?sslmode=verify-full", "root.crt. does not exist"),
        ("{db}?sslmode=verify-full&sslrootcert={folder}/no.pem", "sslrootcert names .*no.pem"),
        ("{db}?sslmode=verify-full&sslrootcert={folder}/log", "no certificate.*sslrootcert"),
        ("{db}?sslmode=require&sslcert={folder}/ours.pem&sslkey={folder}/no", "sslkey names"),
        ("{db}?sslmode=require&sslcert={folder}/log", "TLS failed.*sslcert"),
        ("{db}?sslmode=yes", "sslmode.* must be one of"),
        ("{db}?channel_binding=require", "channel_binding.*sslmode=verify-full"),
        ("{db}?connect_timeout=soon", "connect_timeout must be a whole number"),
        ("{db}?target_session_attrs=standby", "the server is not standby"),
        ("{db}?target_session_attrs=leader", "must be one of any, read-write"),
        ("{db}?colour=red", 'unrecognized configuration parameter "colour"'),
        ("{db}x", '"postgresx" does not exist'),
        ("aces@127.0.0.1:{port}/postgres", "password"),
        ("{me}@127.0.0.1:99999/postgres", "up to 65535"),
        ("{me}@{quoted}:{closed}/postgres", "cannot open its socket"),
        (
            "{me}@127.0.0.1:{closed},127.0.0.1:{silent}/postgres?connect_timeout=1",
            r"(?=.*port \d+: the connection was refused).*port \d+: PostgreSQL does not answer",
        ),
        ("{me}/postgres", "not of the form"),
        ("aces:123?{password}=x@127.0.0.1/postgres", "not of the form"),
        ("{db}?password=a&{password}", "not of the form"),
        ("{db}?password=a&{password}=b", "write & as %26"),
        ("aces:[{password}]@127.0.0.1:{port}/postgres", "password authentication failed"),
    ],
)
async def test_a_url_that_cannot_work_gets_the_cause_and_no_password(url_of, pattern, cause):
    with pytest.raises(StoreError, match=cause) as refusal:
        async with session(url_of(pattern)):
            pass
    assert PASSWORD not in str(refusal.value)


async def test_options_apply_but_do_not_overrule_a_nodes_own(url_of):
    ours = {
        "application_name": "busyaces",
        "synchronous_commit": "on",
        "lock_timeout": "4s",
        "default_transaction_isolation": "read committed",
    }
    theirs = ["application_name=x", "synchronous_commit=off", "LOCK_TIMEOUT=0"]
    theirs += ["default_transaction_isolation=serializable", "work_mem=5MB"]
    for query in ("&".join(theirs), "options=" + quote(" ".join(f"-c {one}" for one in theirs))):
        one = pool.Pool(url_of("{db}?keepalives_count=7&") + query, 1)
        async with one.connection() as connection:
            assert {name: await connection.fetchval(f"SHOW {name}") for name in ours} == ours
            assert await connection.fetchval("SHOW work_mem") == "5MB"
            assert connection.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 7
        one.close()


async def test_a_node_passes_over_silent_and_read_only_hosts(
    url_of, secure, postgres, postgres_url, monkeypatch, caplog
):
    name = postgres_url.split("/")[-1]
    await run(url_of("{db}"), f"CREATE DATABASE {name}")
    await run(url_of("{db}"), f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    hosts = f"127.0.0.1:{{silent}},127.0.0.1:{{port}},127.0.0.1:{postgres.port}"
    url = url_of(f"{{me}}@{hosts}/{name}?connect_timeout=60")
    one = pool.Pool(url, 1)
    with monkeypatch.context() as patch:
        patch.setattr(pool, "STALL_SECONDS", 0.1)
        with pytest.raises(Unavailable):
            await one.connection().__aenter__()
    async with one.connection() as connection:
        assert await connection.fetchval("SELECT inet_server_port()") == postgres.port
    one.close()
    async with open_store(url) as store:
        await store.heartbeat(1)
    assert "a failover can lose acknowledged moves" in caplog.text
