"""Wires a store, an arena and the listeners into a server."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from busyaces.arena.arena import Arena
from busyaces.arena.limits import Limits
from busyaces.net.certificate import Certificate
from busyaces.net.listener import Listener, address_of, bind
from busyaces.net.solver_process import HintProcess, TightProcess
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.store.errors import StoreError, Unavailable, UnknownOutcome
from busyaces.store.store import open_store

_METRICS_FLAGS = "--metrics-host and --metrics-port"


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = DEFAULT_PORT + 1
    store: str = field(default="busyaces.db", repr=False)
    admin_token: str | None = field(default=None, repr=False)
    tls_cert: str | None = None
    tls_key: str | None = None
    proxy_protocol: bool = False
    limits: Limits = field(default_factory=Limits)


@dataclass
class Server:
    address: str
    metrics_address: str | None
    arena: Arena
    certificate: Certificate | None = None
    draining: bool = False  # Fails /healthz, so that a balancer sends no more players.

    def fault(self) -> str | None:
        if self.draining:
            return "the server is stopping"
        return self.arena.health.advice if self.arena.health.fault else None


@contextlib.asynccontextmanager
async def running(options: ServerOptions) -> AsyncIterator[Server]:
    """A server that takes connections. What keeps it from starting is raised as an OSError."""
    async with contextlib.AsyncExitStack() as stack:
        tls = Certificate(options.tls_cert, options.tls_key) if options.tls_cert else None
        sock = stack.enter_context(bind(options.host, options.port, "--host and --port"))
        metrics_sock = None
        if options.metrics_port is not None:
            metrics_sock = stack.enter_context(
                bind(options.metrics_host, options.metrics_port, _METRICS_FLAGS)
            )
        store = await stack.enter_async_context(open_store(options.store))
        hints, finder = HintProcess(), TightProcess()
        stack.push_async_callback(hints.close)
        stack.push_async_callback(finder.close)
        arena = Arena(store, hints.advise, finder.first_tight, options.limits, options.admin_token)
        try:
            await stack.enter_async_context(arena.running())
        except (Unavailable, UnknownOutcome) as error:
            raise StoreError(f"cannot write to the store: {error}") from None
        metrics_address = address_of(metrics_sock) if metrics_sock else None
        server = Server(address_of(sock), metrics_address, arena, tls)
        listener = Listener(arena, sock, tls, options.proxy_protocol)
        if metrics_sock:
            # An embedded server has no metrics, and starts sooner without their library.
            from busyaces.net.metrics import measure_loop_lag, registry_for
            from busyaces.net.monitor import Monitor

            monitor = Monitor(registry_for(arena, listener.connections), server.fault)
            stack.callback((await asyncio.start_server(monitor.serve, sock=metrics_sock)).close)
            stack.callback(asyncio.create_task(measure_loop_lag(arena.counters)).cancel)
        try:
            yield server
        finally:
            server.draining = True
            await listener.close()
