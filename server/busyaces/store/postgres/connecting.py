"""Connecting to PostgreSQL, and saying why that failed without showing a password."""

import asyncio
import contextlib
import os
import socket
import ssl
from collections.abc import AsyncIterator

import asyncpg

from busyaces.store import schema
from busyaces.store.errors import StoreError
from busyaces.store.postgres.connection import PostgresConnection
from busyaces.store.postgres.url import TLS_FILES, Host, PostgresUrl, parse_url

STALL_SECONDS = 5.0
NODE_NAME = "busyaces"  # By this name, a migration sees the nodes of every release.
# PostgreSQL applies these after the URL's options, and over a role's or a database's settings.
_SETTINGS = {
    "application_name": NODE_NAME,
    "busyaces.schema": str(len(schema.POSTGRES)),  # A newer schema refuses this node's writes.
    "lock_timeout": "4s",  # Before we give up, so that the outcome is known.
    "statement_timeout": "4500ms",  # It does not cut short a commit's wait for a standby.
    "idle_in_transaction_session_timeout": "2s",  # A frozen node must not keep its locks.
    "default_transaction_isolation": "read committed",
    "client_min_messages": "warning",  # Only a warning tells that a commit is not replicated.
    "tcp_keepalives_idle": "60",  # So that the backends of a machine that vanished end.
}
# Long work may wait on a reader, such as a pager. Older servers lack the last two settings.
_FOR_LONG_WORK = """
    SET application_name = 'busyaces maintenance';
    SET lock_timeout = '60s';
    SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN (
        'statement_timeout', 'idle_in_transaction_session_timeout',
        'idle_session_timeout', 'transaction_timeout')"""
FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)


async def connect(text: str, *, must_write: bool = True) -> PostgresConnection:
    """To the first of the URL's hosts that suits. A failure is a `ConnectionError`."""
    url = parse_url(text)
    target = url.target or os.environ.get("PGTARGETSESSIONATTRS")
    if target == "prefer-standby":
        targets = ["standby", "any"]
    elif target or len(url.hosts) == 1:
        targets = [target or ""]
    else:
        targets = ["read-write"] if must_write else ["read-write", "any"]
    causes: dict[Host, str] = {}
    hosts = list(url.hosts)
    for target in targets:
        for host in list(hosts):
            try:
                return await connect_to(url, host, target)
            except BaseException as error:
                # It goes last, or a silent host would use up the time of every request.
                url.hosts.sort(key=host.__eq__)
                if not isinstance(error, Exception):
                    raise
                if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
                    causes[host] = f"the server is not {target or 'of the kind asked for'}"
                else:
                    causes[host] = _why_not_connected(url, error)
                    hosts.remove(host)
    if len(set(causes.values())) == 1:
        raise ConnectionError(causes.popitem()[1])
    raise ConnectionError("; ".join(sorted(f"{host}: {cause}" for host, cause in causes.items())))


async def connect_to(url: PostgresUrl, host: Host, target: str) -> PostgresConnection:
    dsn, tls = url.dsn(), None
    if url.options.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) == "system":
        dsn, tls = url.dsn("sslrootcert"), _trusting_the_system(url)
    async with asyncio.timeout(url.numbers.get("connect_timeout", STALL_SECONDS) or None):
        connection: PostgresConnection = await asyncpg.connect(
            dsn,
            host=host.name,
            port=host.port,
            ssl=tls,
            timeout=None,
            target_session_attrs=target or None,
            server_settings=_SETTINGS,
            connection_class=PostgresConnection,
        )
        try:
            await connection.set_up(url.numbers)
        except BaseException:
            connection.terminate()
            raise
    return connection


def _trusting_the_system(url: PostgresUrl) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if certificate := _tls_file(url, "sslcert"):
        password = url.options.get("sslpassword", "")
        context.load_cert_chain(certificate, _tls_file(url, "sslkey"), password)
    return context


def _tls_file(url: PostgresUrl, option: str) -> str | None:
    return url.options.get(option, os.environ.get(f"PG{option.upper()}"))


@contextlib.asynccontextmanager
async def session(url: str) -> AsyncIterator[PostgresConnection]:
    """A connection for long work outside a server. A failure becomes `StoreError`."""
    name = safe_url(url)
    try:
        connection = await connect(url, must_write=False)
        try:
            await connection.execute(_FOR_LONG_WORK)
            yield connection
            connection.check_replicated()
        finally:
            connection.terminate()
    except (StoreError, BrokenPipeError):  # The second is from a pager that was closed.
        raise
    except FAILURES as error:
        raise StoreError(f"cannot use the store {name}: {cause_of(error)}") from None


def safe_url(url: str) -> str:
    """The URL without its user, password and options."""
    return parse_url(url).shown


def cause_of(error: BaseException) -> str:
    # Only the first line: a DETAIL can quote a row, and so a blind seed.
    if isinstance(error, TimeoutError):
        return "PostgreSQL does not answer"
    return str(error).partition("\n")[0] or type(error).__name__


def _why_not_connected(url: PostgresUrl, error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its TLS certificate was refused: {error.verify_message.rstrip('.')} "
            "(check sslrootcert and the host's name)"
        )
    if isinstance(error, ssl.SSLError | FileNotFoundError | PermissionError | IsADirectoryError):
        files = {option: path for option in TLS_FILES if (path := _tls_file(url, option))}
        for option, path in files.items():
            if path != "system" and not (os.path.isfile(path) and os.access(path, os.R_OK)):
                return f"{option} names {path}, which is not a file that can be read"
        if isinstance(error, ssl.SSLError):
            cause = (error.reason or "a file is not PEM").lower().replace("_", " ")
            return f"TLS failed: {cause}" + (f" (check {', '.join(files)})" if files else "")
        return f"cannot open its socket: {error.strerror}"
    if isinstance(error, socket.gaierror | UnicodeError):
        return "the host's name is not known"
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused: check that PostgreSQL runs, and its port"
    if not isinstance(error, FAILURES):  # Its message could quote anything.
        return f"check the URL, the password and the PG variables ({type(error).__name__})"
    cause = cause_of(error)
    if any(f'"{option}"' in cause for option in url.doubtful):
        return "an option after the password is not valid (in a password, write & as %26)"
    return cause
