"""A temporary folder for what strangers' programs leave behind."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# This waits for the end of its input. Unlike Python's own, these commands follow no link and cope
# with any depth that a build left. A build that is still dying may spoil the first try.
_REMOVE = (
    'trap "" HUP INT TERM; read -r _; '  # Slurm signals every process of a job that it ends.
    'for try in 1 2 3; do chmod -R u+rwX "$0"; rm -rf "$0" && break; sleep 1; done'
)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that only we can enter. It is removed even if we are killed."""
    folder = tempfile.mkdtemp(prefix="busyaces-bots-")
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as remover:
        try:
            yield Path(folder).resolve()
        finally:
            remover.communicate()
