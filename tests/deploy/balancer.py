"""HAProxy, run on the configuration that ships."""

import contextlib
import subprocess
from types import SimpleNamespace

from tests.postgres import free_port, program
from tests.wire import ROOT, Wire, until

CONFIG = ROOT / "deploy" / "haproxy.cfg"


@contextlib.contextmanager
def process(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as started:
        try:
            yield started
        finally:
            started.kill()


@contextlib.asynccontextmanager
async def balancer(nodes, config=CONFIG, **settings):
    address = f"127.0.0.1:{free_port()}"
    env = {"LISTEN": address}
    for i, node in enumerate(nodes, 1):
        env |= {f"NODE{i}": node.address, f"HEALTH_PORT{i}": node.metrics_address.split(":")[1]}

    async def answers():
        with contextlib.suppress(OSError), contextlib.closing(await Wire.open(address)) as wire:
            return wire.hello

    with process(program("haproxy"), "-db", "-n", "1000", "-f", config, env=env | settings):
        await until(answers)
        yield SimpleNamespace(address=address)
