"""The server as a process of its own, for tests and benchmarks."""

import re
import resource
import subprocess
import sys

BUSYACES = [sys.executable, "-m", "busyaces_client"]


def memory_cap(megabytes):
    """A `preexec_fn` that does what `ulimit -v` does."""
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes * 10**6,) * 2)


class Spawned:
    """`busyaces serve` as a process. `start` after `kill` brings it back on the same ports."""

    def __init__(self, store, log_path, *args, prefix=(), **options):
        self.store = store
        self._command = [*prefix, *BUSYACES, "serve", "--store", str(store), *map(str, args)]
        self._log_path, self._options = log_path, options
        self.address = self.metrics_address = ":0"
        self.start()

    def start(self):
        port, metrics_port = (a.rpartition(":")[2] for a in (self.address, self.metrics_address))
        with open(self._log_path, "a") as log:
            self.process = subprocess.Popen(
                [*self._command, "--port", port, "--metrics-port", metrics_port],
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                **self._options,
            )
        with self.process.stdout as stdout:
            ready = re.fullmatch(r"listening on (\S+), metrics on (\S+)\n", stdout.readline())
        assert ready, self.log
        self.address, self.metrics_address = ready.groups()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    @property
    def log(self):
        return self._log_path.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()
