"""The hashes that let anybody audit a tournament. Exports depend on them, so they never change."""

import hashlib
import hmac
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from busyaces.game.journal import Journal, write_journal
from busyaces.tournament.choices import Dealing

_DIGESTED_HEADERS = (
    *("seed", "variant", "player", "game", "tournament", "attempt", "deal", "sequence"),
    *("finished", "status", "score", "n", "reason", "round"),
)


def commitment(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def blind_seed(secret: str, dealing: Dealing | None, player: str, attempt: int, deal: int) -> str:
    return _seed(secret, _deal_name(dealing, player, attempt, deal))


def tight_candidates(
    secret: str, dealing: Dealing | None, player: str, attempt: int, deal: int
) -> Iterator[str]:
    """With `pool=tight`, a deal's seed is the first of these that is tight."""
    name = _deal_name(dealing, player, attempt, deal)
    return (_seed(secret, f"tight:{name}:{number}") for number in count(1))


def is_shared(dealing: Dealing | None, attempt: int) -> bool:
    """Where deals are shared, a second attempt is a retry by a ruling, and that is private."""
    return dealing == Dealing.SHARED and attempt == 1


def _deal_name(dealing: Dealing | None, player: str, attempt: int, deal: int) -> str:
    return str(deal) if is_shared(dealing, attempt) else f"{player}:{attempt}:{deal}"


def _seed(secret: str, message: str) -> str:
    return "t" + hmac.new(secret.encode(), message.encode(), "sha256").hexdigest()[:32]


def journal_of(fields: Mapping[str, Any]) -> Journal:
    """The journal that a reply to `journal` describes, given its fields as JSON has them."""
    headers = {
        name: str(fields[name]) for name in _DIGESTED_HEADERS if fields.get(name) is not None
    }
    return Journal(headers, list(fields["moves"]))


class Digest:
    """SHA-256 over journals as the writer writes them.

    Add them in order of player (by ASCII), then attempt, then deal.
    """

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, journal: Journal) -> None:
        self.add_written(write_journal(journal).encode())

    def add_written(self, written: bytes) -> None:
        self._hash.update(written)

    def hex(self) -> str:
        return self._hash.hexdigest()
