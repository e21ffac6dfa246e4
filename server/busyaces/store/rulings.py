"""The queries about rulings. Each is added in the transaction that carries it out."""

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store.database import Database, Transaction, insert_into
from busyaces.store.tournament_rows import stored
from busyaces.tournament.rulings import MAX_RULINGS, Ruling

_FIELDS = Ruling.__struct_fields__
COLUMNS = ("tournament", *_FIELDS)


class RulingQueries:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def listed(self, name: str) -> list[Ruling]:
        sql = f"SELECT {', '.join(_FIELDS)} FROM rulings WHERE tournament = $1 ORDER BY number"
        rows = [
            dict(zip(_FIELDS, row, strict=True)) for row in await self._database.query(sql, name)
        ]
        return msgspec.convert(rows, list[Ruling], strict=False)


async def add_ruling(tx: Transaction, name: str, ruling: Ruling) -> None:
    """The transaction must hold the lock on games alone, so that no number is given twice."""
    sql = "SELECT max(number) FROM rulings WHERE tournament = $1"
    ruling.number = ((await tx.rows(sql, name))[0][0] or 0) + 1
    if ruling.number > MAX_RULINGS:
        raise Refusal(ErrorCode.LIMIT, f"a tournament takes {MAX_RULINGS:,} rulings at most")
    await tx.rows(
        insert_into("rulings", COLUMNS), name, *map(stored, msgspec.structs.astuple(ruling))
    )
