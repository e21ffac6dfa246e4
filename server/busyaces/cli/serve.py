"""`busyaces serve`."""

import contextlib
import gc
import logging
import signal
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from busyaces.arena.limits import Limits
from busyaces.cli.options import Failure, admin_token_option, store_option
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.text import describe_os_error

if TYPE_CHECKING:
    from busyaces.app import ServerOptions
    from busyaces.net.certificate import Certificate

log = logging.getLogger("busyaces")

_PORT = click.IntRange(0, 65535)
_MOST = 10**9


def _seconds(text: str) -> float:
    if not 0 <= float(text) <= _MOST:  # Also refuses nan, which click's ranges let through.
        raise ValueError(f"{text} is not between 0 and {_MOST}")
    return float(text)


def _span(text: str) -> float:
    if not _seconds(text):
        raise ValueError("it must be above 0")
    return float(text)


def _limit(name: str, help: str) -> Callable[[Any], Any]:
    default = getattr(Limits, name.replace("-", "_"))
    kind = _span if name.endswith(("seconds", "days")) else click.IntRange(1, _MOST)
    return click.option(f"--{name}", type=kind, default=default, metavar="N", help=help)


@click.command(context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address to listen on. 0.0.0.0 is all.")
@click.option("--port", type=_PORT, default=DEFAULT_PORT, help="For players. 0 picks a free one.")
@click.option("--metrics-host", default="127.0.0.1", help="An address that players cannot reach.")
@click.option("--metrics-port", type=_PORT, default=DEFAULT_PORT + 1, help="/metrics and /healthz.")
@store_option
@admin_token_option
@click.option("--tls-cert", metavar="FILE", help="Speak TLS, with this PEM certificate chain.")
@click.option("--tls-key", metavar="FILE", help="Its key, unless the same file holds that too.")
@click.option("--proxy-protocol", is_flag=True, help="Expect a balancer's PROXY header.")
@click.option(
    "--drain-seconds",
    type=_seconds,
    default=0,
    metavar="N",
    help="After SIGTERM, fail /healthz but serve on for this long.",
)
@_limit("max-connections", "In all. Each can hold one game.")
@_limit("max-connections-per-address", "From one address.")
@_limit("idle-seconds", "Close a connection that sends no request for this long.")
@_limit("games-per-minute", "New casual games from one address.")
@_limit("accounts-per-minute", "New accounts from one address.")
@_limit("failed-logins-per-minute", "Wrong tokens from one address.")
@_limit("abandoned-days", "End a casual game that nobody touches for this long.")
@click.option("--limit-loopback", is_flag=True, help="Hold loopback to the per-address limits too.")
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    help="Log nothing that is less serious.",
)
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    help="json writes one object a line.",
)
def serve(drain_seconds: float, log_level: str, log_format: str, **options: Any) -> None:
    """Run the server.

    With --store :memory: nothing is kept. SIGTERM or Ctrl-C finishes what is in flight, and stops.
    SIGHUP reads the certificate again.
    """
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The certificate has yet to be read.
    import asyncio

    from busyaces.app import ServerOptions
    from busyaces.cli.logs import start_logging
    from busyaces.protocol.fields import MAX_SECRET

    if options["tls_key"] and not options["tls_cert"]:
        raise click.UsageError("--tls-key needs --tls-cert")
    if len(token := options["admin_token"] or "") > MAX_SECRET or not token.isprintable():
        raise click.UsageError(f"--admin-token has at most {MAX_SECRET:,} printable characters")
    limits = Limits(**{field.name: options.pop(field.name) for field in fields(Limits)})
    start_logging(log_level, as_json=log_format == "json")
    _allow_many_files(limits.max_connections)
    try:
        from uvloop import new_event_loop
    except ImportError:
        new_event_loop = asyncio.new_event_loop  # type: ignore[assignment]
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        try:
            runner.run(_serve(ServerOptions(**options, limits=limits), drain_seconds))
        except OSError as error:
            if log_format != "json":
                raise
            log.error("%s", describe_os_error(error))
            sys.exit(Failure.exit_code)


async def _serve(options: "ServerOptions", drain_seconds: float) -> None:
    import asyncio

    from busyaces.app import running

    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)

    async def signal_to_stop() -> int:
        while (number := await signals.get()) == signal.SIGHUP:
            _reload(server.certificate)
        return number

    async with running(options) as server:
        # A full collection walks every connection, and all players would wait for it.
        gc.freeze()
        gc.set_threshold(20_000, 20, 1000)
        # The store's thread needs the GIL several times a commit, and may wait this long for each.
        sys.setswitchinterval(0.0005)
        print(f"listening on {server.address}, metrics on {server.metrics_address}", flush=True)
        if sys.stderr.isatty():
            host, _, port = server.address.rpartition(":")
            log.info("to play, open another terminal and run: nc %s %s", host.strip("[]"), port)
        if await signal_to_stop() == signal.SIGTERM and drain_seconds:
            log.info("draining for %g s", drain_seconds)
            server.draining = True
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(signal_to_stop(), drain_seconds)
        log.info("stopping")


def _reload(certificate: "Certificate | None") -> None:
    if not certificate:
        log.info("SIGHUP: there is no certificate to reload")
        return
    try:
        certificate.load()
    except OSError as error:
        log.error("the old certificate stays: %s", error, extra={"event": "certificate_refused"})
    else:
        extra = {"event": "certificate_reloaded"}
        log.info("reloaded the certificate %s", certificate.path, extra=extra)


def _allow_many_files(connections: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = connections + 1024
    for files in (wanted if hard < 0 else min(wanted, hard), 10240):  # macOS may refuse the first.
        with contextlib.suppress(ValueError, OSError):
            if 0 <= soft < files:
                resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
            return
