"""The player's part in one tournament: their total, and an open one's deals and submissions."""

from collections.abc import Sequence
from contextlib import suppress

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import parse_move, standing_moves
from busyaces.game.seeds import parse_seeds
from busyaces.game.status import Status
from busyaces.protocol.replies import TournamentLine
from busyaces.protocol.request_lines import request_line
from busyaces.text import counted
from busyaces.tournament.choices import Kind, TournamentStatus
from busyaces.tournament.ranking import Standing
from busyaces_client.bots.waiting import published_seeds
from busyaces_client.sdk.internal import InternalClient


class TournamentPlay:
    def __init__(self, client: InternalClient, settings: TournamentLine) -> None:
        self._client, self.settings = client, settings
        self.name, self.is_open = settings.name, settings.kind == Kind.OPEN
        self.standing: Standing | None = None
        self._entrants = 0
        self._round: int | None = None
        self._seeds = parse_seeds(",".join(settings.seeds)) if settings.seeds else []

    @property
    def is_closed(self) -> bool:
        return self.settings.status == TournamentStatus.CLOSED

    def has_deal(self, seed: str | None, variant: str) -> bool:
        return variant == self.settings.variant and seed in self._seeds

    async def refresh_total(self, player: str | None, round: int | None) -> None:
        self.standing, self._round = None, round
        with suppress(Refusal):  # Play goes on without a total.
            standings = await self._client.standings(self.name, round)
            self.standing = next((row for row in standings if row.player == player), None)
            self._entrants = len(standings)

    def describe_total(self) -> str:
        """The total over the games that have ended, or were submitted. Empty if it is unknown."""
        own = self.standing
        if not own or own.score is None:
            return ""
        where = f"round {self._round}" if self._round else self.name
        # Once a tournament of rounds has closed, its `deals` is no longer that of one round.
        deals = counted(own.played, "deal")
        if not (self._round and self.is_closed):
            deals = f"{own.played:,} of {counted(self.settings.deals, 'deal')}"
        cost = f", cost {own.cost:,}" if own.cost else ""
        rank = f" Rank {own.rank:,} of {self._entrants:,}." if own.rank else ""
        return f"Total in {where}: {deals}, {own.wins} won, score {own.score:,}{cost}.{rank}"

    async def enter_open(self) -> None:
        """Raise now whatever would refuse a submission, and not after a whole game."""
        await self._client.request(request_line("enter", self.name), repeatable=True)
        try:
            published_seeds(self.settings)
        except Refusal as refusal:  # As it is, it would pass for a store that is failing.
            raise Refusal(ErrorCode.DENIED, refusal.message) from None

    async def next_seed(self, after: str | None) -> str:
        """The next of an open tournament's seeds with no submission, or else with no win."""
        games = [row async for page in self._client.tournament_games(self.name) for row in page]
        start = self._seeds.index(after) + 1 if after in self._seeds else 0
        in_turn = self._seeds[start:] + self._seeds[:start]
        submitted = {row.seed for row in games}
        won = {row.seed for row in games if row.status == Status.WON}
        for done in (submitted, won):
            if seed := next((seed for seed in in_turn if seed not in done), None):
                return seed
        advice = "to try for fewer moves, name one with --seed"
        raise Refusal(ErrorCode.DONE, f"you have won every deal of {self.name}: {advice}")

    async def submit(self, seed: str, moves: Sequence[str]) -> str:
        """Submit the moves that were not taken back. Returns a message for the player."""
        solution = [move.text for _, move in standing_moves(map(parse_move, moves))]
        if not solution:
            return f"There is no move to submit to {self.name}."
        is_best = await self._client.submit(self.name, seed, solution)
        verdict = "your best on this deal" if is_best else "but your earlier best stands"
        return f"Submitted {counted(len(solution), 'move')} to {self.name}, {verdict}."
