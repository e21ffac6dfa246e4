"""The job that follows a tournament's creation: listing its seeds, or finding its tight deals."""

import random
from collections.abc import Awaitable, Callable, Collection, Sequence
from itertools import islice

from busyaces.arena.scheduler import Share, Turns
from busyaces.game.seeds import each_seed
from busyaces.store.queries import Store
from busyaces.store.records import SHARED, Tournament, tournament_over
from busyaces.store.seeds import Listed, SeedQueries
from busyaces.tournament.choices import DealPool, Kind
from busyaces.tournament.commitments import tight_candidates

_SEEDS_A_STEP = 1000
_CANDIDATES_A_STEP = 32

# Gives the first tight seed of some, for a variant. It raises `Refusal` if the search fails.
FirstTight = Callable[[Sequence[str], str], Awaitable[str | None]]


class Preparation:
    """Each write raises `Refusal` if the tournament has closed, or was changed, since it began."""

    def __init__(self, t: Tournament, store: Store, first_tight: FirstTight, turns: Turns) -> None:
        self._t = t
        self._seeds, self._tournaments = store.seeds, store.tournaments
        self._first_tight = first_tight
        self._turns = turns
        self._share = Share()

    async def run(self) -> None:
        t = self._t
        if not t.prepared:
            # An earlier list goes last, so that a seed that is in both is hidden all along.
            listed = await self._list_seeds() if t.kind is Kind.OPEN else set()
            await unlist_seeds(t, self._seeds, self._share, self._turns, keep=listed)
            if t.pool is DealPool.TIGHT and not t.rounds:
                await self._find_tight_deals(*SHARED)
            await self._seeds.mark_prepared(t)
        for player, attempt in await self._seeds.unprepared_attempts(t.name):
            await self._find_tight_deals(player, attempt)
            await self._seeds.mark_attempt_prepared(t, player, attempt)

    async def _list_seeds(self) -> set[str]:
        """Store a row for each seed, and give them all."""
        async with self._share.turn(self._turns):
            seeds = each_seed((await self._require_unchanged()).seeds or "")
        listed: set[str] = set()
        for first in range(1, self._t.deals + 1, _SEEDS_A_STEP):
            async with self._share.turn(self._turns):
                some = [*islice(seeds, _SEEDS_A_STEP)]
                await self._seeds.add_listed(self._t, first, some)
                listed.update(some)
        return listed

    async def _find_tight_deals(self, player: str, attempt: int) -> None:
        """They are taken in a random order, so that several nodes share the work."""
        t = self._t
        assert t.secret
        for deal in random.sample(range(1, t.deals + 1), t.deals):
            candidates = tight_candidates(t.secret, t.dealing, player, attempt, deal)
            while not await self._seeds.tight_seed(t, player, attempt, deal):
                some = [*islice(candidates, _CANDIDATES_A_STEP)]
                if seed := await self._first_tight(some, t.variant):
                    await self._seeds.add_tight(t, player, attempt, deal, seed)
                else:
                    await self._require_unchanged()

    async def _require_unchanged(self) -> Tournament:
        """Raise as a write would, or else give it with its seeds."""
        stored = await self._tournaments.find(self._t.name, with_seeds=True)
        if not stored or stored.version != self._t.version or stored.closed:
            raise tournament_over(self._t.name)
        return stored


async def unlist_seeds(
    t: Tournament, seeds: SeedQueries, share: Share, turns: Turns, keep: Collection[str] = ()
) -> None:
    page = [Listed(0, "")]
    while page:
        async with share.turn(turns):
            page = await seeds.listed(t.name, page[-1], _SEEDS_A_STEP)
            if dropped := [one for one in page if one.seed not in keep]:
                await seeds.unlist(t, dropped)
