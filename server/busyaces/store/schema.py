"""The numbered migrations in `migrations/`, and the columns that they leave a store with."""

from pathlib import Path

from busyaces.store import game_rows, tournament_rows
from busyaces.store.errors import StoreError
from busyaces.tournament.rulings import Ruling


def _read_migrations(database: str) -> tuple[str, ...]:
    folder = Path(__file__).with_name("migrations") / database
    return tuple(path.read_text("utf-8") for path in sorted(folder.glob("[0-9]*.sql")))


SQLITE = _read_migrations("sqlite")
POSTGRES = _read_migrations("postgres")

# All that a store holds, but for `totals`, `casual_scores` and `first_deadline`, which follow from
# the games. A test keeps this in step with the migrations.
COLUMNS = {
    "players": ("name", "token_hash", "invited"),
    "tournaments": (*tournament_rows.COLUMNS, "submissions"),
    "entrants": (
        *("tournament", "player", "attempt", "removed", "retries", "closes"),
        *("prepared", "dealt_up_to"),
    ),
    "rulings": ("tournament", *Ruling.__struct_fields__),
    "tight_seeds": ("tournament", "player", "attempt", "deal", "seed"),
    "open_seeds": ("seed", "tournament", "deal"),
    "games": ("serial", "touched", *game_rows.COLUMNS, "hints", "stopped_clock"),
    "bans": ("target", "number", "until", "reason", "changed"),
    "erasures": ("player", "ended_before"),
    "heartbeat": ("uptime",),
}


def pending(migrations: tuple[str, ...], version: int, store: str) -> tuple[str, ...]:
    if version > len(migrations):
        raise too_new(store, version)
    return migrations[version:]


def too_new(store: str, version: int) -> StoreError:
    return StoreError(
        f"{store} has schema {version}, which is newer than this busyaces knows "
        f"({len(SQLITE)}): upgrade busyaces"
    )
