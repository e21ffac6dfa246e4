"""A Dask scheduler and its workers as processes on loopback, for tests and benchmarks."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.bots.scripts import eventually

# Even with no dashboard, Dask serves its health on the dashboard's address.
_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class DaskWorker(NamedTuple):
    process: subprocess.Popen
    address: str
    tmp: Path  # Its TMPDIR.

    def kill(self):
        """With all that it has started."""
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


class DaskCluster:
    def __init__(self, folder):
        self._folder = folder
        self.workers = []
        file = folder / "scheduler.json"
        self.scheduler = self._start(folder, "scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, threads=1, nanny=False, python=(sys.executable,), **variables):
        """It has a working folder and a TMPDIR of its own."""
        home = self._folder / f"worker-{len(self.workers)}"
        (tmp := home / "tmp").mkdir(parents=True)
        flags = ["--nthreads", threads, "--local-directory", home]
        flags.append("--nanny" if nanny else "--no-nanny")
        variables["TMPDIR"] = str(tmp)
        process = self._start(home, "worker", self.address, *flags, python=python, **variables)
        self.workers.append(DaskWorker(process, "", tmp))
        log = home / "worker.log"
        eventually(lambda: "Registered to" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        address = log.read_text().partition("Start worker at:")[2].split()[0]
        self.workers[-1] = DaskWorker(process, address, tmp)
        return self.workers[-1]

    def _start(self, folder, role, *args, python=(sys.executable,), **variables):
        command = [*python, "-m", f"distributed.cli.dask_{role}", *_ON_LOOPBACK, *map(str, args)]
        with open(folder / f"{role}.log", "w") as log:
            return subprocess.Popen(
                command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for worker in self.workers:
            if worker.process.poll() is None:
                worker.kill()
        self.scheduler.kill()
        self.scheduler.wait()
