"""The private copy of the tokens that a server has made, since it shows each only once."""

import os
from pathlib import Path
from urllib.parse import quote

from busyaces_client.people.names import organiser_folder
from busyaces_client.sdk.address import parse_address


class TokenCopies:
    """Those of one server, so that no other is ever sent them. Hold `lock` while you use them."""

    def __init__(self, address: str) -> None:
        from filelock import FileLock

        server = parse_address(address)
        host = "localhost" if server.host in ("127.0.0.1", "::1") else server.host.lower()
        self._folder = organiser_folder() / quote(f"{host}-{server.port}", safe="")
        self._folder.mkdir(0o700, exist_ok=True)
        self._log = self._folder / "tokens.log"
        self._log.touch(0o600)
        # One for all servers, since a file of tokens may be reached under two of a server's names.
        self.lock = FileLock(organiser_folder() / "tokens.lock", mode=0o600)

    def sheet_of(self, tournament: str) -> Path:
        """What stands in for `--out`, to say who is who."""
        return self._folder / f"{tournament}.csv"

    def latest(self) -> dict[str, str]:
        """By player. A token may have been replaced from another machine since."""
        lines = (line.split() for line in self._log.read_text("ascii", "replace").splitlines())
        return {words[0]: words[1] for words in lines if len(words) == 2}

    def add(self, player: str, token: str) -> None:
        with open(self._log, "ab") as log:
            log.write(f"\n{player} {token}".encode())  # A crash may have cut the last line short.
            log.flush()
            os.fsync(log.fileno())
