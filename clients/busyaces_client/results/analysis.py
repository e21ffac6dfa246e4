"""Analysing journals, and adding up what a player's games gave away."""

import heapq
import shlex
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal
from busyaces.game.status import DECLARED_ENDS, Status
from busyaces.game.verify import no_seed_message, opening, replay, verify_journal
from busyaces.solver.analysis import Analysis, Mistake, MistakeKind, analyse
from busyaces_client.results.entrant_games import EntrantGames
from busyaces_client.results.folder import load_journal
from busyaces_client.results.manifest import Manifest

LOSSES_ON_A_PAGE = 3
WORST_KEPT = 5
UNLUCKY_KEPT = 10


class AnalysedGame(NamedTuple):
    file: str
    index_in_file: int | None  # None if the file has no other journal.
    seed: str
    player: str | None
    analysis: Analysis

    def replay_command(self, mistake: Mistake) -> str:
        """The command that shows the mistake."""
        index = ["--index", str(self.index_in_file)] if self.index_in_file else []
        move = self.analysis.shown_at(mistake)
        return shlex.join(["busyaces", "replay", self.file, *index, "--move", str(move)])


def analyse_journal(journal: Journal, file: str, index_in_file: int | None = None) -> AnalysedGame:
    """Raises `JournalError` if the journal is invalid, or has no seed."""
    if "seed" not in journal.headers:
        raise JournalError(no_seed_message(journal))
    verdict = verify_journal(journal)
    if fault := verdict.error:
        raise JournalError(str(fault), fault.line)
    game = opening(journal)
    replay(game, journal.moves)
    if verdict.status in DECLARED_ENDS:
        game.end(Status(verdict.status))
    return AnalysedGame(file, index_in_file, game.seed, verdict.player, analyse(game))


def first_losses(folder: Path, manifest: Manifest, games: EntrantGames) -> list[AnalysedGame]:
    """For a page, which cannot wait for every game. Their files are named within the folder."""
    player = games.totals.player
    lost = (game.deal for game in games if game.status != Status.WON and game.moves)
    attempt = next((one.attempt for one in manifest.entrants if one.player == player), 1)
    analysed = []
    for deal in islice(lost, LOSSES_ON_A_PAGE):
        file = manifest.path_of(player, attempt, deal)
        with suppress(JournalError):  # A folder still passes its audit if a journal was renamed.
            analysed.append(analyse_journal(load_journal(folder / file), file))
    return analysed


class LossSummary:
    """One player's games, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.games = self.wins = self.lost_by_mistakes = self.lost_by_luck = 0
        self.loss_by_kind: dict[MistakeKind, float] = defaultdict(float)
        self.notable_by_kind: Counter[MistakeKind] = Counter()
        self.first_unlucky: list[AnalysedGame] = []
        self.worst: list[tuple[Mistake, AnalysedGame]] = []  # No two are from one game.

    def add(self, game: AnalysedGame) -> None:
        analysis = game.analysis
        self.games += 1
        self.wins += analysis.status == Status.WON
        if analysis.bad_luck:
            self.lost_by_luck += 1
            self.first_unlucky = [*self.first_unlucky, game][:UNLUCKY_KEPT]
        elif analysis.is_lost:
            self.lost_by_mistakes += 1
        for mistake in analysis.mistakes:
            self.loss_by_kind[mistake.kind] += mistake.cost
        self.notable_by_kind.update(mistake.kind for mistake in analysis.notable)
        candidates = [*self.worst, *((mistake, game) for mistake in analysis.notable[:1])]
        self.worst = heapq.nlargest(WORST_KEPT, candidates, key=lambda pair: pair[0].cost)

    @property
    def loss(self) -> float:
        """The mean of the games."""
        return sum(self.loss_by_kind.values()) / self.games
