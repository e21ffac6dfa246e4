"""Keeps the state file's unfinished games, finished games and results true for one server."""

from datetime import UTC, datetime

from busyaces.game.status import Status
from busyaces.protocol.replies import GameLine
from busyaces.values import format_time
from busyaces_client.sdk.position import Position
from busyaces_client.terminal.saved_state import (
    PastGame,
    PlayerResults,
    SavedGame,
    ServerState,
    StateFile,
)

MAX_SAVED_GAMES = 100


class GameRecords:
    def __init__(self, state_file: StateFile, server_key: str) -> None:
        self._state_file, self._server_key = state_file, server_key

    @property
    def server(self) -> ServerState:
        """Each edit reads the file again, so do not hold on to this."""
        return self._state_file.state.server(self._server_key)

    def make_current(self, position: Position, open_tournament: str | None) -> SavedGame | None:
        """Record the game that has come onto the table. Returns any that this sets aside."""
        with self._state_file.editing() as state:
            server = self.server
            known, previous = server.find(position.game), server.find(server.current)
            if not previous or previous is known or previous.lost or not previous.n:
                previous = None
            else:
                state.results.setdefault(previous.variant, PlayerResults()).streak = 0
            server.current = position.game
            server.tournament = position.tournament or open_tournament
            server.games = [
                saved
                for saved in server.games
                if (saved.n or saved.tournament) and not saved.lost and saved is not known
            ]
            # Do not add a finished game: it was counted when it ended, or was not played here.
            if known or position.status == Status.PLAYING:
                saved = known or SavedGame(
                    str(position.game),
                    position.key,
                    position.seed,
                    position.variant,
                    position.tournament,
                )
                saved.open_tournament = open_tournament
                # Moves made elsewhere, or just before a crash, took a time that is not known.
                saved.timed = position.n == 0 or (saved.timed and position.n == saved.n)
                server.games.append(saved)
            del server.games[:-MAX_SAVED_GAMES]
        return previous

    def update(self, position: Position, seconds: float) -> None:
        """Bring the entry of the game on the table, and the player's results, up to date."""
        with self._state_file.editing() as state:
            server = self.server
            saved = server.find(position.game)
            if saved is None or position.n < saved.n:  # Another window has played further.
                return
            results = state.results.setdefault(position.variant, PlayerResults())
            results.played += position.n > 0 and saved.n == 0
            saved.n, saved.score, saved.seconds = position.n, position.score, round(seconds, 1)
            saved.lost = position.status == Status.LOST
            if position.status == Status.PLAYING:
                server.finished = [one for one in server.finished if one.game != saved.game]
                return
            if position.status == Status.WON:
                results.add_win(position.n, saved.seconds if saved.timed else None)
            elif position.n:
                results.streak = 0
            self._add_finished(saved, position.status, None)
            # A lost casual game stays saved for now, because an undo can bring it back.
            if not saved.lost or position.tournament:
                server.games.remove(saved)

    def stop_timing(self, game: str | None) -> None:
        """Keep a game from setting the best time."""
        with self._state_file.editing():
            if saved := self.server.find(game):
                saved.timed = False

    def drop(self, game: str, end: GameLine | None) -> None:
        """Take a game off the unfinished list. `end` is how it ended, or None if it is deleted."""
        with self._state_file.editing():
            if saved := self.server.find(game):
                self.server.games.remove(saved)
                if end:
                    saved.n, saved.score, saved.timed = end.n, end.score, False
                    self._add_finished(saved, end.status, end.finished or None)

    def drop_finished(self, game: str) -> None:
        with self._state_file.editing():
            self.server.finished = [one for one in self.server.finished if one.game != game]

    def clear_current(self) -> None:
        with self._state_file.editing():
            self.server.current = None

    def _add_finished(self, saved: SavedGame, status: str, time: str | None) -> None:
        if not saved.n:
            return  # There is nothing to replay.
        finished = PastGame(
            saved.game,
            saved.key,
            saved.seed,
            saved.variant,
            saved.tournament or saved.open_tournament,
            saved.n,
            saved.score,
            str(status),
            time or format_time(datetime.now(UTC).replace(microsecond=0)),
            saved.seconds if saved.timed else None,
        )
        others = [one for one in self.server.finished if one.game != saved.game]
        self.server.finished = [*others, finished][-MAX_SAVED_GAMES:]
