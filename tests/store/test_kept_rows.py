import contextlib
import sqlite3

import pytest

from busyaces.store.sqlite.kept_rows import KeptRows

SQL = "SELECT token, meanwhile() FROM players WHERE name = $1"


@pytest.fixture
def connection():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE players AS SELECT 'ada' AS name, 'old' AS token")
        connection.create_function("meanwhile", 0, lambda: 0)
        yield connection


def test_a_row_is_kept_until_a_write_and_not_during_one(connection):
    kept = KeptRows()
    kept.read(connection, SQL, ("ada",))
    assert kept.get(SQL, ("ada",)) == [("old", 0)]
    with kept.while_changing():
        assert kept.read(connection, SQL, ("ada",)) == [("old", 0)]
        connection.execute("UPDATE players SET token = 'new'")
        assert kept.read(connection, SQL, ("ada",)) == [("new", 0)]
    assert kept.get(SQL, ("ada",)) is None


def test_a_read_that_a_write_overtakes_is_not_kept(connection):
    kept = KeptRows()

    def write():
        with kept.while_changing():
            return 1

    connection.create_function("meanwhile", 0, write)
    assert kept.read(connection, SQL, ("ada",)) == [("old", 1)]
    assert kept.get(SQL, ("ada",)) is None


def test_past_the_limit_rows_are_read_but_not_kept(connection, monkeypatch):
    monkeypatch.setattr("busyaces.store.sqlite.kept_rows._MAX_KEPT", 1)
    connection.execute("INSERT INTO players VALUES ('bob', 'his')")
    kept, names = KeptRows(), [("ada",), ("bob",)]
    assert [kept.read(connection, SQL, name) for name in names] == [[("old", 0)], [("his", 0)]]
    assert [kept.get(SQL, name) for name in names] == [[("old", 0)], None]


def test_names_that_nobody_has_take_no_memory(connection):
    kept = KeptRows()
    assert kept.read(connection, SQL, ("bob",)) == []
    assert kept.get(SQL, ("bob",)) is None
