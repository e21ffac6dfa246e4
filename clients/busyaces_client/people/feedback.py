"""A page for each person, with all that their mark follows from and nothing of anybody else."""

import base64
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from busyaces.game.errors import JournalError
from busyaces.game.journal import write_journal
from busyaces.game.moves import MAX_MOVES
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.text import counted
from busyaces.tournament.choices import Dealing
from busyaces_client.bots.builtin import STRATEGIES, BuiltInBot
from busyaces_client.bots.local import play_out
from busyaces_client.bots.referee import Caps
from busyaces_client.people.marks import Grade, Scale, written
from busyaces_client.people.names import account_name
from busyaces_client.people.own_files import OwnFiles
from busyaces_client.people.weeks import Outcome
from busyaces_client.results.analysis import AnalysedGame, first_losses
from busyaces_client.results.entrant_games import CountedGame, EntrantGames
from busyaces_client.results.folder import load_journal
from busyaces_client.results.manifest import LocalManifest, Manifest
from busyaces_client.results.pages import render
from busyaces_client.results.think_times import LOGS
from busyaces_client.workers import Workers

# The built-in bots play this many of a week's deals. Private deals are played for each entrant.
MOST_COMPARED, MOST_COMPARED_IF_PRIVATE = 1000, 20
MAX_JOURNAL_CHARACTERS = 2 * 2**20  # Of one week.


class _Deal(NamedTuple):
    seed: str
    variant: str
    most_moves: int


_Scores = dict[str, tuple[bool, int]]  # For each built-in bot, whether it won, and its score.
_Games = tuple[Path, Manifest, EntrantGames]


class FeedbackPages:
    """Making one checks that the pages may be written, and changes nothing."""

    def __init__(
        self, folder: Path, grades: Sequence[Grade], scale: Scale, own_files: OwnFiles
    ) -> None:
        self._folder, self._scale, self._own_files = folder, scale, own_files
        # The names of the pages say who is who, and a folder that is in use is not ours to close.
        if (
            folder.exists()
            and os.name == "posix"
            and folder.stat().st_mode & 0o044
            and any(folder.iterdir())
        ):
            raise FileExistsError(f"others can see into {folder}: give --feedback a new folder")
        self._pages: dict[Path, Grade] = {}
        stems: Counter[str] = Counter()
        for grade in grades:
            person = grade.student.person
            words = filter(None, (person.name, person.id, grade.student.player))
            stems[stem := "_".join(dict.fromkeys(map(account_name, words)))] += 1
            path = folder / f"{stem}{f'.{stems[stem]}' if stems[stem] > 1 else ''}.html"
            own_files.require_free(path, "--feedback")
            self._pages[path] = grade
        outcomes = [outcome for grade in grades for outcome in grade.student.outcomes]
        self._deals = list(dict.fromkeys(deal for o in outcomes for deal in _compared_deals(o)))
        self.steps = len(self._deals) + len(self._pages)

    def write(
        self, workers: Workers, advance: Callable[[int], None], tell: Callable[[str], None]
    ) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        if not any(self._folder.iterdir()):
            self._folder.chmod(0o700)
        # They go first, so that a command that is stopped leaves no page with an older mark.
        earlier = [path for path in self._folder.glob("*.html") if self._own_files.has(path)]
        for path in earlier:
            path.unlink()
        if gone := set(earlier) - set(self._pages):
            tell(f"Removed {counted(len(gone), 'page')} of earlier marks from {self._folder}.")
        scores = {}
        for deal, played in zip(self._deals, workers.map(_bot_scores, self._deals), strict=True):
            scores[deal] = played
            advance(1)
        tasks = (list(map(_games_of, grade.student.outcomes)) for grade in self._pages.values())
        reviews = workers.map(_analyse, tasks)
        for (path, grade), losses in zip(self._pages.items(), reviews, strict=True):
            pairs = zip(grade.student.outcomes, losses, strict=True)
            weeks = [WeekOnPage(outcome, own, scores) for outcome, own in pairs]
            page = render(
                "feedback.html", grade=grade, weeks=weeks, scale=self._scale, written=written
            )
            self._own_files.write(path, page.encode(), sync=False)
            advance(1)
        tell(f"Wrote {counted(len(self._pages), 'page')} to {self._folder}.")


def _compared_deals(outcome: Outcome) -> list[_Deal]:
    if not outcome.standing:
        return []
    audit, player = outcome.week.audit, outcome.player
    manifest, attempt = audit.manifest, outcome.week.entrants[player].attempt
    most = MOST_COMPARED_IF_PRIVATE if manifest.dealing == Dealing.PRIVATE else MOST_COMPARED
    moves = (isinstance(manifest, LocalManifest) and manifest.max_moves) or MAX_MOVES
    numbers = range(1, min(manifest.deals, most) + 1)
    return [_Deal(audit.seed_of(player, attempt, n), manifest.variant, moves) for n in numbers]


def _bot_scores(deal: _Deal) -> _Scores:
    scores = {}
    for name in STRATEGIES:
        game = Game(deal.seed, deal.variant)
        play_out(game, BuiltInBot(name), Caps(deal.most_moves))
        scores[name] = game.status is Status.WON, game.score
    return scores


def _games_of(outcome: Outcome) -> _Games:
    audit = outcome.week.audit
    games = audit.scoreboard.games[outcome.player] if outcome.standing else EntrantGames("")
    return audit.folder, audit.manifest, games


def _analyse(weeks: list[_Games]) -> list[list[AnalysedGame]]:
    return [first_losses(*games) for games in weeks]


class WeekOnPage:
    """What templates/feedback.html shows of one week."""

    def __init__(
        self, outcome: Outcome, losses: list[AnalysedGame], scores: dict[_Deal, _Scores]
    ) -> None:
        self.outcome = outcome
        self._week = week = outcome.week
        self._folder, self.manifest, self.games = _games_of(outcome)
        self.entrant = week.entrants.get(outcome.player)
        self.sources = [Path(row.source).name for row in outcome.hand_ins]
        self.compared = [(deal.seed, scores[deal]) for deal in _compared_deals(outcome)]
        self.journals_file = f"{account_name(week.name)}.aces"
        self.forfeits: list[tuple[CountedGame, str]] = []
        self.journals: list[str] = []
        places = self._read_journals()
        self.losses = [
            game._replace(file=self.journals_file, index_in_file=places[game.file])
            for game in losses
            if game.file in places
        ]

    def _read_journals(self) -> dict[str, int]:
        """Gives the place of each file among those on the page, from 1."""
        places, size = {}, 0
        for game in self.games:
            attempt = self._week.entrants[self.outcome.player].attempt
            file = self.manifest.path_of(self.outcome.player, attempt, game.deal)
            # A folder still passes its audit if a journal was renamed.
            with suppress(JournalError):
                journal = load_journal(self._folder / file)
                if journal.headers.get("player") != self.outcome.player:
                    continue
                if reason := journal.headers.get("reason"):
                    self.forfeits.append((game, reason))
                size += len(text := write_journal(journal))
                if size <= MAX_JOURNAL_CHARACTERS:
                    self.journals.append(text)
                    places[file] = len(self.journals)
        return places

    def journals_address(self) -> str:
        text = "\n".join(self.journals)
        return f"data:application/octet-stream;base64,{base64.b64encode(text.encode()).decode()}"

    def totals(self) -> Iterator[tuple[str, int, int]]:
        """The wins and the total score on the compared deals, the entrant's first."""
        own = [game for game in self.games if game.deal <= len(self.compared)]
        yield "you", sum(g.status is Status.WON for g in own), sum(g.score for g in own)
        for name in STRATEGIES:
            results = [scores[name] for _, scores in self.compared]
            yield name, sum(is_won for is_won, _ in results), sum(score for _, score in results)

    @cached_property
    def log(self) -> list[str]:
        """Its entries, oldest first. Each starts with a line such as `--- deal 3: ...`."""
        text = self._week.private_file(f"{LOGS}/{self.outcome.player}.log").decode(errors="replace")
        return [entry for entry in re.split(r"(?m)^(?=--- )", text) if entry]

    def last_entry(self, heading: str) -> str:
        """The log also has the games of a program that was replaced."""
        return next((e for e in reversed(self.log) if e.startswith(f"--- {heading}:")), "")
