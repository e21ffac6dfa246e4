"""Each entrant's running totals, so that standings need not read the games.

A submission counts as it stands, and `count_submission` adds it. A blind game counts once it has
ended, and a trigger in the schema adds it. Both happen in the transaction that writes the game.
"""

from busyaces.game.status import Status
from busyaces.store.database import Transaction, insert_into
from busyaces.store.records import GameRecord
from busyaces.tournament.ranking import MAX_WINNING_MOVES

_KEY = ("tournament", "player", "attempt")
_SUMS = ("played", "wins", "score", "moves", "winning_moves")
_COLUMNS = ", ".join((*_KEY, *_SUMS, "sequence"))

# In a sound store these two give the same rows.
STORED = f"SELECT {_COLUMNS} FROM totals ORDER BY 1, 2, 3"
FROM_GAMES = f"""
    SELECT tournament, player, attempt, count(*), count(CASE WHEN status = 'won' THEN 1 END),
        sum(score), sum(n),
        sum(CASE WHEN status <> 'won' THEN 0 WHEN n < {MAX_WINNING_MOVES} THEN n
            ELSE {MAX_WINNING_MOVES} END),
        coalesce(max(sequence), 0)
    FROM games WHERE tournament IS NOT NULL AND (sequence IS NOT NULL OR status <> 'playing')
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
WRONG = f"""
    SELECT DISTINCT tournament, player FROM (
        SELECT * FROM ({STORED}) stored UNION ALL SELECT * FROM ({FROM_GAMES}) rebuilt) either
    GROUP BY {_COLUMNS} HAVING count(*) <> 2"""
REBUILD = f"INSERT INTO totals ({_COLUMNS}) {FROM_GAMES}"

_ADD = f"""
    {insert_into("totals", (*_KEY, *_SUMS, "sequence"))} ON CONFLICT ({", ".join(_KEY)})
    DO UPDATE SET {", ".join(f"{name} = totals.{name} + excluded.{name}" for name in _SUMS)},
        sequence = excluded.sequence"""


async def count_submission(tx: Transaction, game: GameRecord, replaced: GameRecord | None) -> None:
    before = _sums(replaced) if replaced else (0,) * len(_SUMS)
    gains = [new - old for new, old in zip(_sums(game), before, strict=True)]
    await tx.rows(_ADD, game.tournament, game.player, game.attempt, *gains, game.sequence)


def _sums(game: GameRecord) -> tuple[int, ...]:
    wins = int(game.status is Status.WON)
    return 1, wins, game.score, game.n, wins * min(game.n, MAX_WINNING_MOVES)
