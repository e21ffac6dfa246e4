"""Starts a server inside the client's process, for a player who names no other."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from busyaces.app import ServerOptions, running
from busyaces.store.errors import StoreInUse

MAX_WINDOWS = 32


@asynccontextmanager
async def embedded_server(folder: Path) -> AsyncIterator[tuple[str, str]]:
    """Run a server on a loopback port, and yield its store's file name and its address.

    Each open window has a store of its own, so closing one never disturbs another.
    """
    logging.getLogger("busyaces").addHandler(logging.NullHandler())
    folder.mkdir(0o700, parents=True, exist_ok=True)
    async with AsyncExitStack() as stack:
        for window in range(1, MAX_WINDOWS + 1):
            store = folder / ("games.db" if window == 1 else f"games-{window}.db")
            settings = ServerOptions(port=0, metrics_port=None, store=str(store))
            try:
                server = await stack.enter_async_context(running(settings))
            except StoreInUse:
                continue
            yield store.name, server.address
            return
    raise OSError(f"{MAX_WINDOWS} windows are playing already: close one")
