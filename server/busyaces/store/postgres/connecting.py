"""Connecting to PostgreSQL, and saying why that failed without showing a password."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from busyaces.arena.ports import StoreError
from busyaces.store import schema

STALL_SECONDS = 5.0
_SETTINGS = {
    "application_name": "busyaces",
    "busyaces.schema": str(len(schema.POSTGRES)),  # The schema refuses older nodes by this.
    "lock_timeout": "4s",  # Before we give up, so that the outcome is known.
    "idle_in_transaction_session_timeout": "2s",  # A frozen node must not keep its locks.
}
FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)


async def connect(url: str) -> Any:
    connection = await asyncpg.connect(url, timeout=STALL_SECONDS, server_settings=_SETTINGS)
    try:
        # An `ok` is a promise, whatever the database's default. A stronger setting is kept.
        await connection.execute(
            """SELECT set_config('synchronous_commit', 'on', false)
               WHERE current_setting('synchronous_commit') = 'off';
               SET default_transaction_isolation = 'read committed'"""
        )
    except BaseException:
        connection.terminate()
        raise
    return connection


@contextlib.asynccontextmanager
async def session(url: str) -> AsyncIterator[Any]:
    """A connection for long work outside a server. A failure becomes `StoreError`."""
    name = safe_url(url)
    try:
        try:
            connection = await connect(url)
        except (ValueError, IndexError):  # The message could quote a part of the password.
            raise _malformed() from None
        try:
            await connection.execute(
                "SET lock_timeout = '60s'; SET idle_in_transaction_session_timeout = '60s'"
            )
            yield connection
        finally:
            connection.terminate()
    except StoreError:
        raise
    except FAILURES as error:
        raise StoreError(f"cannot use the store {name}: {cause_of(error)}") from None


def safe_url(url: str) -> str:
    """The URL without its user, password and options."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise _malformed() from None
    # A bare / ? # or @ in a password would make its pieces look like a host or a database.
    if "@" in parts.path + parts.fragment or parts.netloc.count("@") > 1:
        raise _malformed()
    if "@" in parts.query.partition("=")[0]:
        raise _malformed()
    return f"postgresql://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _malformed() -> StoreError:
    return StoreError(
        "the store's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
        "(in a password, write / ? # @ as %2F %3F %23 %40)"
    )


def cause_of(error: BaseException) -> str:
    # Only the first line: a DETAIL can quote a row, and so a blind seed.
    if isinstance(error, TimeoutError):
        return "PostgreSQL does not answer"
    return str(error).partition("\n")[0] or type(error).__name__
