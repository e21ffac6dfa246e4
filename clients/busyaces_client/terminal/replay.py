"""Holds every position of a game, so that a viewer can step through them."""

from typing import TYPE_CHECKING, NamedTuple

from busyaces.game.cards import NAMES
from busyaces.game.journal import Journal
from busyaces.game.moves import parse_move
from busyaces.game.rules import Game
from busyaces.game.status import DECLARED_ENDS, Status
from busyaces.game.verify import JournalFault, opening, verify_journal
from busyaces.game.view import View
from busyaces.text import printable
from busyaces_client.terminal.wording import deal_name, describe_move, describe_outcome

if TYPE_CHECKING:
    from busyaces.solver.analysis import Analysis, Mistake


class ReplayFrame(NamedTuple):
    """The position after `n` moves, with the move that led to it and the card that moved."""

    view: View
    n: int
    score: int
    move: str | None = None
    card: str | None = None

    def __str__(self) -> str:
        if not self.n:
            return "The deal."
        return f"{self.n}. {self.move}: {describe_move(self.move, self.card)}"


class Replay:
    """A game and its frames. `frames[n]` is the position after `n` moves."""

    def __init__(self, game: Game, player: str | None = None) -> None:
        self.game = game
        self.player = player
        self.frames = [ReplayFrame(game.view(), 0, game.score)]
        self.fault: JournalFault | None = None
        self.bad_move: str | None = None
        self.analysis: Analysis | None = None

    @classmethod
    def of(cls, journal: Journal, seed: str | None = None, variant: str | None = None) -> "Replay":
        """Replay a journal's legal moves. Raises `JournalError` if it names no deal."""
        replay = cls(opening(journal, seed, variant), journal.headers.get("player"))
        verdict = verify_journal(journal, seed=seed, variant=variant)
        for move in journal.moves[: verdict.n]:
            replay.add(move)
        replay.end(verdict.status)
        replay.fault = verdict.error
        if replay.game.n < len(journal.moves):
            replay.bad_move = journal.moves[replay.game.n]
        return replay

    @property
    def title(self) -> str:
        by = f", by {printable(self.player[:32])}" if self.player else ""
        return f"{deal_name(self.game.seed)}, {self.game.variant}{by}"

    @property
    def verdict(self) -> str:
        """One sentence on how the game stands, or on why its journal is invalid."""
        if not self.fault:
            return describe_outcome(self.game.status, self.game.score, self.game.n)
        line = f" (line {self.fault.line})" if self.fault.line else ""
        return f"Invalid{line}: {self.fault}"

    def mistakes_at(self, n: int) -> list["Mistake"]:
        """Those to show beside move `n`, which may be both that move and giving up after it."""
        if not (analysis := self.analysis):
            return []
        return [mistake for mistake in analysis.notable if analysis.shown_at(mistake) == n]

    def add(self, text: str) -> None:
        """Play one more move. Raises `Refusal` if it is not legal."""
        game, move = self.game, parse_move(text)
        card = game.advance((move,))
        self.frames.append(ReplayFrame(game.view(), game.n, game.score, move.text, NAMES[card]))

    def end(self, status: object) -> None:
        """Record a resignation or a timeout, which the moves alone do not show."""
        if status in DECLARED_ENDS:
            self.game.end(Status(str(status)))

    def journal(self) -> Journal:
        """A journal of the moves that were legal."""
        return Journal.of(self.game, player=self.player)
