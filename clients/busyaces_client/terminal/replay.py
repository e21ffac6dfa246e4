"""Every position of a game, to step through."""

from typing import NamedTuple

from busyaces.game.cards import NAMES
from busyaces.game.journal import Journal
from busyaces.game.moves import parse_move
from busyaces.game.rules import Game
from busyaces.game.status import DECLARED_ENDS, Status
from busyaces.game.verify import Fault, opening, verify_journal
from busyaces.game.view import View
from busyaces.text import printable
from busyaces_client.terminal.wording import deal_name, outcome, told


class Frame(NamedTuple):
    view: View
    n: int
    score: int
    move: str | None = None  # The one that led here.
    card: str | None = None

    def __str__(self) -> str:
        return f"{self.n}. {self.move}: {told(self.move, self.card)}" if self.n else "The deal."


class Reel:
    def __init__(self, game: Game, player: str | None = None) -> None:
        self.game = game
        self.player = player
        self.frames = [Frame(game.view(), 0, game.score)]
        self.fault: Fault | None = None
        self.bad_move: str | None = None

    @classmethod
    def of(cls, journal: Journal, seed: str | None = None, variant: str | None = None) -> "Reel":
        """As far as the journal's moves are legal. Raises `JournalError` if it has no deal."""
        reel = cls(opening(journal, seed, variant), journal.headers.get("player"))
        verdict = verify_journal(journal, seed=seed, variant=variant)
        for move in journal.moves[: verdict.n]:
            reel.add(move)
        reel.end(verdict.status)
        reel.fault = verdict.error
        if reel.game.n < len(journal.moves):
            reel.bad_move = journal.moves[reel.game.n]
        return reel

    @property
    def title(self) -> str:
        by = f", by {printable(self.player[:32])}" if self.player else ""
        return f"{deal_name(self.game.seed)}, {self.game.variant}{by}"

    @property
    def verdict(self) -> str:
        if not self.fault:
            return outcome(self.game.status, self.game.score, self.game.n)
        line = f" (line {self.fault.line})" if self.fault.line else ""
        return f"Invalid{line}: {self.fault}"

    def add(self, text: str) -> None:
        """Raises `Refusal` if the move is not legal."""
        game, move = self.game, parse_move(text)
        card = game.advance((move,))
        self.frames.append(Frame(game.view(), game.n, game.score, move.text, NAMES[card]))

    def end(self, status: object) -> None:
        """Take over an end that moves cannot show."""
        if status in DECLARED_ENDS:
            self.game.end(Status(str(status)))

    def journal(self) -> Journal:
        """Of the moves that were legal."""
        return Journal.of(self.game, player=self.player)
