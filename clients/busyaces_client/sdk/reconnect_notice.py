"""Telling the user that the server went away, and that it is back."""

import sys
from collections.abc import Callable

from busyaces.text import printable


class ReconnectNotice:
    """An `on_trouble` that prints one line when an outage begins, and one when it ends.

    `wording` gives the line for a cause, or for None when the server answers again.
    """

    def __init__(self, wording: Callable[[str | None], str]) -> None:
        self._wording = wording
        self._in_outage = False

    def __call__(self, cause: str | None) -> None:
        if (cause is not None) != self._in_outage:
            print(printable(self._wording(cause)), file=sys.stderr)
        self._in_outage = cause is not None
