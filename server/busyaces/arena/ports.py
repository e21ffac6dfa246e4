"""What the arena needs from outside: a store that several nodes may share, and an advisor."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Protocol

from busyaces.game.view import View
from busyaces.store.records import (
    Append,
    AppendResult,
    Ban,
    BestGame,
    Erasure,
    GameRecord,
    Progress,
    Tournament,
)
from busyaces.tournament.ranking import Totals
from busyaces.tournament.rulings import EntrantState, Ruling


class GameStore(Protocol):
    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        """Add the new casual games and write the appends. Gives a result for each append."""

    async def claim(self, game: str, now: float) -> GameRecord:
        """Raise the game's epoch, so that its former owner can append no more."""

    async def load(self, games: Sequence[str], *, moves: bool = True) -> list[GameRecord]:
        """The games that exist, in order. If `moves` is false, their moves may be missing."""

    async def casual(
        self, playing: bool, player: str | None, viewer: str | None, after: str | None, most: int
    ) -> tuple[list[str], str | None]:
        """The casual games that the viewer may see, newest first, and a cursor if more may follow.

        A page with a cursor can be short, since only so many hidden games are passed over.
        """

    async def expire(self, uptime: float, skip: Collection[str], now: float) -> int:
        """End some games whose clocks ran out before `uptime`, and count them."""

    async def abandon(self, before: float, skip: Collection[str], now: float) -> int:
        """End some casual games that were last touched before that time, and count them."""

    async def end_by_close(self, game: str, closed: datetime) -> int:
        """End a game of a closed tournament. Gives 0 if it had ended already, and else 1."""

    async def end_some_by_close(self, tournament: str, closed: datetime) -> int | None:
        """End some games of a closed tournament, and count them. None if none is left."""

    async def latest_unfinished(self, player: str) -> str | None: ...

    async def count_hint(self, game: str) -> None: ...

    async def best(self, seed: str, variant: str, most: int) -> list[BestGame]:
        """Each player's best ended casual game, best first. Rarely, a player comes twice."""


class PlayerStore(Protocol):
    async def add(self, name: str, token_hash: bytes) -> bool:
        """False if the name is taken."""

    async def token_hash(self, name: str) -> bytes | None: ...

    async def token_hashes(self, names: Sequence[str]) -> dict[str, bytes]: ...

    async def reset(self, name: str, token_hash: bytes) -> bool:
        """False if there is no such player."""

    async def take_games(self, name: str, before: int | None) -> int | None:
        """Raise the epochs of some of their unfinished games, newest first.

        Gives the `before` for the next call, or None after the last game.
        """


class TournamentStore(Protocol):
    """A round's key can stand for a name. Changing what is over raises the `Refusal` `closed`."""

    async def add(self, rows: Sequence[Tournament]) -> bool:
        """Add a tournament and then its rounds. False if the name is taken."""

    async def find(self, name: str) -> Tournament | None:
        """Without its list of seeds, which can be long."""

    async def seeds(self, name: str) -> str:
        """An open tournament's list. Any other has the empty text."""

    async def rounds(self, name: str) -> list[Tournament]: ...

    async def begun_rounds(self, name: str, now: float) -> list[Tournament]:
        """The current round, after any earlier ones that an extension keeps going."""

    async def listed(self, after: str, most: int) -> list[Tournament]: ...

    async def due(self, now: float) -> list[str]:
        """Those that need a job: to be prepared, finished or erased."""

    async def has_games(self, names: Sequence[str]) -> bool: ...

    async def change(
        self,
        old: Sequence[Tournament],
        new: Sequence[Tournament],
        ruling: Ruling,
        *,
        only_before_play: bool,
    ) -> bool:
        """Replace a tournament and its rounds. False if they are no longer as in `old`."""

    async def close(self, name: str, now: float, *, only_if_due: bool) -> None:
        """From now on no move counts. Its games are ended later. It may be repeated."""

    async def publish(self, t: Tournament, digest: str) -> None: ...

    async def mark_deleted(self, name: str, now: float) -> None:
        """This closes it and its rounds too."""

    async def erase_some(self, t: Tournament) -> bool:
        """Erase some games of a deleted one, and at last the rest of it. True if more is left."""

    async def games(self, name: str, player: str | None, after: str | None, most: int) -> list[str]:
        """By player, attempt and deal."""

    async def ended_games(self, name: str, after: GameRecord | None, most: int) -> list[GameRecord]:
        """In the same order, for a tournament all of whose games have ended."""

    async def totals(self, name: str, parts: Sequence[str]) -> list[Totals]:
        """For each entrant of `name`, the sums over `parts`: itself, or some of its rounds."""


class SeedStore(Protocol):
    """A write raises `Refusal` if the stored tournament no longer has the version of `t`."""

    async def deal_of(self, name: str, seed: str) -> int | None:
        """The seed's place in a running open tournament."""

    async def count_listed(self, name: str) -> int: ...

    async def add_listed(self, t: Tournament, first_deal: int, seeds: Sequence[str]) -> None:
        """Make some seeds known to `deal_of`."""

    async def unlist_some(self, t: Tournament, most: int) -> bool:
        """Undo `add_listed` for some of them. True if more are left."""

    async def tight_seed(
        self, t: Tournament, player: str, attempt: int, deal: int
    ) -> str | None: ...

    async def add_tight(
        self, t: Tournament, player: str, attempt: int, deal: int, seed: str
    ) -> None: ...

    async def unprepared_attempts(self, name: str) -> list[tuple[str, int]]:
        """The player and attempt of each retry whose tight deals are still to be found."""

    async def mark_prepared(self, t: Tournament) -> None: ...

    async def mark_attempt_prepared(self, t: Tournament, player: str, attempt: int) -> None: ...

    async def require_unchanged(self, t: Tournament) -> None:
        """Raise as a write would, and also if it has closed."""


class EntrantStore(Protocol):
    """As for tournaments, and a change for a removed entrant raises the `Refusal` `denied`.

    A tournament and each of its rounds have a row for an entrant. A ruling names its player.
    """

    async def progress(self, tournament: str, player: str) -> Progress | None: ...

    async def listed(self, tournament: str) -> list[EntrantState]: ...

    async def admit(
        self, tournament: str, player: str, invitation: bytes | None, now: float
    ) -> bool:
        """Make the player an entrant, and say whether an account was made for them.

        `invitation` is the token hash for that account. It is None if players enter themselves.
        """

    async def set_removed(self, tournament: str, ruling: Ruling, now: float) -> None:
        """Remove or reinstate an entrant, in every round and even after the close."""

    async def extend(
        self, tournament: str, closes: datetime, ruling: Ruling, now: float
    ) -> None: ...

    async def begin_attempt(
        self, tournament: str, player: str, attempt: int, now: float, retry: Ruling | None = None
    ) -> None:
        """Move on to that attempt, resigning an unfinished game. Never moves back."""

    async def add_deal(self, game: GameRecord, version: str, now: float) -> bool:
        """False if that deal was dealt already, or its attempt or the version is past."""

    async def submit(self, game: GameRecord, version: str, now: float) -> bool:
        """Keep it if it is the entrant's best for its deal, and say so."""


class RulingStore(Protocol):
    async def listed(self, name: str) -> list[Ruling]: ...


class BanStore(Protocol):
    async def changed(self, after: int, most: int) -> list[Ban]:
        """Those with a higher number, in order."""

    async def ban(self, target: str, until: float | None, reason: str | None, now: float) -> None:
        """This replaces any ban of the same target."""

    async def unban(self, target: str, now: float) -> bool:
        """False if it was not banned."""

    async def kick(self, target: str, now: float) -> None:
        """A change that neither bans nor unbans."""

    async def forget_ended(self, before: float) -> None:
        """Erase the bans that ended, and were last changed, before that time."""


class ErasureStore(Protocol):
    async def erase_game(self, game: str) -> bool:
        """False if there is no such casual game."""

    async def count_some(
        self, erasure: Erasure, after: tuple[int, ...]
    ) -> tuple[int, tuple[int, ...]]:
        """Count some of its games, and give the next `after`. It is empty at both ends."""

    async def count_tournaments(self, player: str) -> int: ...

    async def begin(self, erasure: Erasure) -> bool:
        """Its player's token stops working at once. False if there is no such player."""

    async def unfinished(self) -> list[Erasure]: ...

    async def erase_some(self, erasure: Erasure) -> bool:
        """True if more is left. Any node may call this, at any time."""


class Store(Protocol):
    """Every write is synced before it returns, and every read sees only what is synced.

    Any call may raise `Unavailable`, and a write `UnknownOutcome`. None waits without end.
    Calls of different `scheduler.current_priority` do not wait for each other's connections.
    """

    @property
    def shared(self) -> bool:
        """Whether other nodes may be using it."""

    @property
    def games(self) -> GameStore: ...

    @property
    def players(self) -> PlayerStore: ...

    @property
    def tournaments(self) -> TournamentStore: ...

    @property
    def entrants(self) -> EntrantStore: ...

    @property
    def seeds(self) -> SeedStore: ...

    @property
    def rulings(self) -> RulingStore: ...

    @property
    def bans(self) -> BanStore: ...

    @property
    def erasures(self) -> ErasureStore: ...

    async def heartbeat(self, uptime: float) -> float:
        """Raise the stored uptime to at least this, and give it."""


class Advisor(Protocol):
    async def advise(self, view: View) -> tuple[str, str]:
        """A move and its reason. Raises `Refusal` when there are too many waiting."""


class TightFinder(Protocol):
    async def first_tight(self, seeds: Sequence[str], variant: str) -> str | None:
        """Raises `Refusal` if the search fails."""
