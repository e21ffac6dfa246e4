"""Running the shared queries, which are written for PostgreSQL, on SQLite."""

import json
import re
import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=256)
def translate(sql: str) -> str:
    sql = re.sub(r"= ANY\((\$\d+)\)", r"IN (SELECT value FROM json_each(\1))", sql)
    sql = re.sub(
        r"unnest\((\$\d+)::text\[\]\) WITH ORDINALITY AS items \(value, number\)",
        r"(SELECT value, key + 1 AS number FROM json_each(\1))",
        sql,
    )
    sql = re.sub(r" FOR UPDATE( SKIP LOCKED)?", "", sql)  # There is only one writer.
    return sql.replace("$", "?")


def rows(connection: sqlite3.Connection, sql: str, args: Sequence[object]) -> list[Any]:
    return execute(connection, sql, args).fetchall()


def execute(connection: sqlite3.Connection, sql: str, args: Sequence[object]) -> sqlite3.Cursor:
    values = [json.dumps(arg) if isinstance(arg, list) else arg for arg in args]
    return connection.execute(translate(sql), values)
