"""The player's unfinished and finished games: the state file's lists, checked with the server."""

from collections.abc import Sequence

from msgspec import to_builtins

from busyaces.game.errors import ErrorCode, JournalError, Refusal
from busyaces.game.status import EndReason, Status
from busyaces.tournament.commitments import journal_of
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.terminal.account import Account
from busyaces_client.terminal.game_records import MAX_SAVED_GAMES, GameRecords
from busyaces_client.terminal.replay import Replay
from busyaces_client.terminal.saved_state import PastGame, SavedGame
from busyaces_client.terminal.wording import describe_outcome


class MyGames:
    def __init__(
        self, client: InternalClient, records: GameRecords, account: Account, is_own_server: bool
    ) -> None:
        self._client, self._records, self._account = client, records, account
        self._is_own_server = is_own_server

    def set_aside(self) -> list[SavedGame]:
        """The state file's unfinished games that are not on the table, the most recent first."""
        games = reversed(self._records.server.games)
        return [saved for saved in games if saved.game != self._on_table and not saved.lost]

    async def from_elsewhere(self) -> list[SavedGame]:
        """The account's unfinished games that the state file lacks, the newest first."""
        if not self._account.name:
            return []
        rows = await self._client.casual_games(MAX_SAVED_GAMES, self._account.name, playing=True)
        return [
            SavedGame(
                str(row.game), None, row.seed or None, str(row.variant), None, row.n, row.score
            )
            for row in rows
            if row.game != self._on_table and not self._records.server.find(str(row.game))
        ]

    async def unfinished(self) -> tuple[list[SavedGame], list[str]]:
        """The games to go back to, and a message for each that turns out to have ended."""
        news = await self.drop_ended(self.set_aside())
        return [
            *(saved for saved in await self.from_elsewhere() if saved.n),
            *self.set_aside(),
        ], news

    async def latest_unfinished(self) -> str:
        for saved in (await self.unfinished())[0]:
            return saved.game
        raise Refusal(ErrorCode.NOT_FOUND, "you have no other unfinished game here")

    async def drop_ended(self, games: Sequence[SavedGame]) -> list[str]:
        """Drop those that have ended on the server, or are gone. Returns a message for each."""
        news = []
        for saved in games:
            try:
                line = await self._client.stored_game(saved.game, saved.key)
            except Refusal as refusal:
                if refusal.code == ErrorCode.NOT_FOUND:
                    self._records.drop(saved.game, None)
                    news.append(f"Your game ({saved.name}) is no longer on the server.")
                continue
            if line.status != Status.PLAYING:
                self._records.drop(saved.game, line)
                if line.reason == EndReason.ABANDONED:
                    news.append(f"Your game ({saved.name}) was left for too long and has ended.")
                else:
                    outcome = describe_outcome(line.status, line.score, line.n)
                    news.append(f"Your game ({saved.name}) has ended. {outcome}")
        return news

    async def finished(self) -> list[PastGame]:
        """The latest first. They include the account's, and all on a server of one's own."""
        games = {one.game: one for one in reversed(self._records.server.finished)}
        if self._is_own_server or self._account.name:
            player = None if self._is_own_server else self._account.name
            for row in await self._client.casual_games(MAX_SAVED_GAMES, player):
                if row.status != Status.PLAYING and row.n and row.game not in games:
                    games[str(row.game)] = PastGame(
                        str(row.game),
                        seed=row.seed or None,
                        variant=str(row.variant),
                        n=row.n,
                        score=row.score,
                        status=row.status,
                        finished=row.finished or None,
                    )
        latest_first = sorted(games.values(), key=lambda one: one.finished or "", reverse=True)
        return latest_first[:MAX_SAVED_GAMES]

    async def replay(self, game: str) -> Replay:
        server = self._records.server
        keys = {one.game: one.key for one in server.finished}
        key = saved.key if (saved := server.find(game)) else keys.get(game)
        try:
            journal = journal_of(to_builtins(await self._client.stored_game(game, key)))
        except Refusal as refusal:
            if refusal.code == ErrorCode.NOT_FOUND:
                self._records.drop_finished(game)
            raise
        if "seed" not in journal.headers:
            raise Refusal(
                ErrorCode.DENIED, "a replay needs the deal, which is secret until the close"
            )
        try:
            return Replay.of(journal)
        except JournalError as error:
            raise Refusal(ErrorCode.DAMAGED, f"game {game} cannot be replayed: {error}") from None

    @property
    def _on_table(self) -> str | None:
        return self._client.position.game if self._client.position else None
