"""A bot's own clock. It runs while the bot computes or sleeps, and not while it waits for a core.

Computing is the CPU time of all of its processes. Sleep is sampled: a stretch of time counts if at
its end the bot still keeps us waiting, and none of its threads wants a core. The clock never runs
faster than real time, and except on Linux it is real time.
"""

import sys
import time
from collections.abc import Callable

LONGEST_PAUSE = 0.05
# A longer gap means that this process was held up, which is not the bot's fault.
_LONGEST_GAP = 2 * LONGEST_PAUSE
# CPU time comes in hundredths of a second, so a short stretch may leave this much for later ones.
_CPU_STEP, _MAX_CARRIED = 0.01, 0.03


class Stopwatch:
    """A reading takes longer than most moves do, so time gathers in `unread` until the next."""

    def __init__(self, pid: int) -> None:
        self.used = self.unread = 0.0
        self._pid = pid
        self._since = self._read_at = time.monotonic()
        self._cpu = self._carried = 0.0
        self._is_asleep = False

    def resume(self) -> None:
        """Do not count the time since the last `tick`."""
        self._since = time.monotonic()

    def tick(self) -> None:
        gap = (now := time.monotonic()) - self._since
        self.unread += gap if gap < _LONGEST_GAP else _LONGEST_GAP
        self._since = now

    def read(self, is_awaited: Callable[[], bool] | None = None) -> float:
        """Bring `used` up to date. Without `is_awaited`, the bot counts as it was last seen."""
        charge = self._charge(is_awaited) if sys.platform == "linux" else self.unread
        self.used, self.unread, self._read_at = self.used + charge, 0, time.monotonic()
        return self.used

    def lap(self, afresh: bool) -> float:
        """A reading from which to time a game. With `afresh`, nothing is carried over into it."""
        # What a bot has computed so soon after a reading would be carried over all the same.
        if afresh or time.monotonic() - self._read_at > _CPU_STEP:
            self.read()
        self._is_asleep = False
        if afresh:
            self._carried = 0
        return self.used

    def _charge(self, is_awaited: Callable[[], bool] | None) -> float:
        # Imported late, since psutil is slow to load and built-in bots do without it.
        from busyaces_client.bots import process_tree

        if is_awaited:
            tree = process_tree.ProcessTrees().under(self._pid)
            # A bot also sleeps once it has answered, which it may have done as we looked.
            self._is_asleep = process_tree.is_asleep(tree) and is_awaited()
        else:
            tree = process_tree.living_or_lately_ended(self._pid)
        before, self._cpu = self._cpu, round(process_tree.cpu_seconds(tree), 6)
        if self._cpu < before:
            return self.unread  # A child has gone and taken its figures along, so all time counts.
        owed = self._carried + self._cpu - before + (self.unread if self._is_asleep else 0)
        charge = min(owed, self.unread)
        self._carried = min(owed - charge, _MAX_CARRIED)
        return charge
