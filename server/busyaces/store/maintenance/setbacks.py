"""What would be undone if a backup took the place of a store."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from busyaces.game.status import PLAYING
from busyaces.store.maintenance.snapshot import Snapshot
from busyaces.text import counted, some_of
from busyaces.tournament.rounds import split_key, title_of

Table = dict[Any, Any]


async def setbacks(store: Snapshot, backup: Snapshot, damage: list[str]) -> list[str]:
    """Each goes on from "it would". `damage` grows as reading the store meets any.

    What a damaged store lacks may never have been erased, so bringing it back is no setback.
    """

    async def both(table: str, key: tuple[str, ...], value: str) -> tuple[Table, Table]:
        return await _read(store, table, key, value), await _read(backup, table, key, value)

    closed, was_closed = await both("tournaments", ("name",), "closed")
    secrets, old_secrets = await both("tournaments", ("name",), "secret")
    tokens, old_tokens = await both("players", ("name",), "token_hash")
    entrants, old_entrants = await both("entrants", ("tournament", "player"), "removed")
    rulings, old_rulings = await both("rulings", ("tournament", "number"), "time")
    bans, old_bans = await both("bans", ("target",), "until")
    games = await _compare_games(store, backup)

    # Rounds come and go with their tournament. An entrant who was erased keeps an empty token.
    whole, old_whole = ({k for k in keys if title_of(k) == k} for keys in (closed, was_closed))
    reopened = [title_of(k) for k in was_closed if closed.get(k) and not was_closed[k]]
    remade = {split_key(k)[0] for k in secrets if secrets[k] and secrets[k] != old_secrets.get(k)}
    replaced = [p for p in old_tokens if tokens.get(p) and tokens[p] != old_tokens[p]]
    erased = [p for p in old_tokens if old_tokens[p] and not tokens.get(p, bool(damage))]
    seated = [key for key in entrants.keys() - old_entrants.keys() if key[0] in old_whole]
    targets = bans.keys() if damage else bans.keys() | old_bans.keys()
    rebanned = [t for t in targets if _banned_until(bans, t) != _banned_until(old_bans, t)]
    return [
        *_named("reopen {}, whose games and any secret are public", reopened),
        *_named("bring back the replaced token of {}", replaced),
        *_named("bring back the erased account of {}", erased),
        *_named("bring back the deleted tournament {}", () if damage else old_whole - whole),
        *_counted("bring back {}", 0 if damage else games["erased"], "erased game"),
        *_named("lose the tournament {}", whole - old_whole),
        *_named("change the commitment of {}", remade & old_whole),
        *_named("lose the account of {}", tokens.keys() - old_tokens.keys()),
        *_counted("lose {}", len(seated), "invitation"),
        *_counted("lose {}", len(rulings.items() - old_rulings.items()), "ruling"),
        *_named("undo a ban or unban of {}", rebanned),
        *_counted("lose {}", games["lost"], "game"),
        *_counted("lose {}", games["moves"], "move"),
        *_counted("take back the result of {}", games["results"], "game"),
    ]


async def _read(source: Snapshot, table: str, key: tuple[str, ...], value: str) -> Table:
    if table not in source.tables:  # It is of an older schema.
        return {}
    return {
        row[:-1] if len(key) > 1 else str(row[0]): row[-1]
        async for page in source.rows(table, (*key, value))
        for row in page
    }


def _banned_until(bans: Table, target: str) -> object:
    """None is for good, and 0 is not at all: a kick or an ended ban is as good as no row."""
    until = bans.get(target, 0)
    return 0 if isinstance(until, float) and until <= time.time() else until


async def _compare_games(store: Snapshot, backup: Snapshot) -> Counter[str]:
    """A page at a time, since a store may hold millions."""
    found = Counter(erased=await backup.count_games())
    sql = f"SELECT {', '.join(backup.game_fields)} FROM games WHERE id = ANY($1)"
    async for games in store.games():
        pages = backup.reader.pages(sql, [game.id for game in games])
        earlier = {old.id: old async for page in pages for old in map(backup.record_of, page)}
        found["erased"] -= len(earlier)
        for game in games:
            old = earlier.get(game.id)
            if old and old.sequence == game.sequence:
                found["moves"] += max(0, game.n - old.n)
                found["results"] += old.status is PLAYING and game.status is not PLAYING
            else:
                found.update(lost=1, moves=game.n)
    return found


def _named(phrase: str, names: Iterable[str]) -> Iterator[str]:
    if ordered := sorted(names):
        yield phrase.format(some_of(ordered))


def _counted(phrase: str, number: int, noun: str) -> Iterator[str]:
    if number:
        yield phrase.format(counted(number, noun))
