"""Erasing casual games and accounts in short steps, which any node takes up after a crash."""

import logging

from busyaces.arena.scheduler import Share, Turns
from busyaces.store.erasures import ErasureQueries
from busyaces.store.records import Erasure

log = logging.getLogger("busyaces")


async def count_games(store: ErasureQueries, erasure: Erasure, share: Share, turns: Turns) -> int:
    games, after = 0, tuple[int, ...]()
    while True:
        async with share.turn(turns):
            some, after = await store.count_some(erasure, after)
        games += some
        if not after:
            return games


async def erase(store: ErasureQueries, erasure: Erasure, share: Share, turns: Turns) -> None:
    while True:
        async with share.turn(turns):
            if not await store.erase_some(erasure):
                return


async def finish_erasures(store: ErasureQueries, turns: Turns) -> None:
    for erasure in await store.unfinished():
        await erase(store, erasure, Share(), turns)
        if not erasure.player:
            log.info("pruning has finished")
