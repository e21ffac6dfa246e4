"""Letting a server's reads pass over the games on damaged pages. The file is not changed."""

import json
import sqlite3
import threading
import time
from collections.abc import Sequence
from typing import Any

from busyaces.store.damage import report
from busyaces.store.sqlite import dialect, salvage

_GAMES_A_TEST = 1000
_REST_PER_SEARCH = 20  # A search reads every game, so it may take only a little of the time.
_TEST = """
    SELECT count(*), max(moves) FROM main.games WHERE serial IN (SELECT value FROM json_each(?))"""


class UnreachableGames:
    """It is shared by the threads that read."""

    def __init__(self) -> None:
        self._serials: dict[str, int] = {}
        self._next_search = 0.0
        self._searching = threading.Lock()

    def among(self, games: Sequence[str]) -> list[str]:
        return [game for game in games if game in self._serials] if self._serials else []

    def read_around(
        self, connection: sqlite3.Connection, sql: str, args: Sequence[object]
    ) -> list[Any]:
        try:
            return dialect.rows(connection, sql, args)
        except salvage.FAILURES as error:
            if not salvage.is_damage(error):
                raise
            with self._searching:
                if (began := time.monotonic()) >= self._next_search:
                    try:
                        self._search(connection)
                    finally:
                        self._next_search = began + _REST_PER_SEARCH * (time.monotonic() - began)
            if not self._serials:
                raise
        # Every index holds `serial`, so SQLite tests it before it goes to the damaged page.
        connection.executescript(
            f"""PRAGMA temp_store = MEMORY; DROP VIEW IF EXISTS temp.games;
                CREATE TEMP VIEW games AS SELECT * FROM main.games
                WHERE +serial NOT IN ({", ".join(map(str, self._serials.values()))})"""
        )
        return dialect.rows(connection, sql, args)

    def _search(self, connection: sqlite3.Connection) -> None:
        def can_read(games: list[salvage.Row]) -> bool:
            found = salvage.attempt(connection, _TEST, json.dumps([serial for serial, _ in games]))
            return found is not None and found[0][0] == len(games)

        listed = connection.execute(
            f"{salvage.LISTED_GAMES} WHERE typeof(serial) = 'integer' ORDER BY +serial"
        )
        while games := listed.fetchmany(_GAMES_A_TEST):
            if not can_read(games):
                lost = {game: serial for serial, game in games if not can_read([(serial, game)])}
                self._serials = self._serials | lost
                for game in lost:
                    report(f"game {game} is damaged: its page of the file cannot be read")
