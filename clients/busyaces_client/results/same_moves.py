"""Finding entrants who made the same moves as another entrant, or as a built-in bot.

The thresholds are stated in docs/report.md. The work is in proportion to the games.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, islice, repeat
from typing import NamedTuple

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.moves import DRAW, FOUNDATION, Move, pack, parse_move, unpack
from busyaces.game.rules import Game
from busyaces.text import counted
from busyaces_client.results.audit import Audit
from busyaces_client.results.folder import load_journal

MIN_CHOICES = 10
MIN_DEALS = 3
MIN_PERCENT = 10
BOT_SAMPLE = 5

_MAX_GAMES_LOOKED_AT = 20  # To fill one entrant's sample.
_MAX_BOT_MOVES = 50_000  # For each bot. It is some 150 games, and the expert is slow.
_MAX_CANDIDATES = 50  # Of those who made one game. All pairs would take quadratic time.

Strategy = Callable[[Game], Move | None]  # None is resigning.


class SameAsEntrant(NamedTuple):
    player: str
    other: str  # The entrant further up the standings with whom it has the most games in common.
    same: int
    played: int


class SameAsBot(NamedTuple):
    player: str
    bot: str
    same: int
    sampled: int


class _PlayedGame(NamedTuple):
    seed: str
    moves: bytes  # Packed.


class _Journals:
    """Reads the games that count, in all rounds. Deals are numbered on from round to round."""

    def __init__(self, audit: Audit) -> None:
        self._variant = audit.manifest.variant
        self._rounds = [
            (one, {entrant.player: entrant.attempt for entrant in one.manifest.entrants})
            for one in audit.rounds or [audit]
        ]

    def results(self, player: str) -> Iterator[tuple[int, int, int]]:
        """The deal, moves and score of each game, in order of deal."""
        deals_before = 0
        for one, _ in self._rounds:
            for game in one.scoreboard.games.get(player, ()):
                yield deals_before + game.deal, game.moves, game.score
            deals_before += one.manifest.deals

    def load(self, player: str, deal: int) -> _PlayedGame | None:
        """None if the journal is not where an export, a run or a judge puts it."""
        rounds = iter(self._rounds)
        one, attempts = next(rounds)
        while deal > one.manifest.deals:
            deal -= one.manifest.deals
            one, attempts = next(rounds)
        try:
            journal = load_journal(
                one.folder / one.manifest.path_of(player, attempts[player], deal)
            )
            game = _PlayedGame(
                journal.headers.get("seed", ""), pack(map(parse_move, journal.moves))
            )
        except (JournalError, Refusal):
            return None
        is_right = (journal.headers.get("player"), journal.headers.get("deal")) == (
            player,
            str(deal),
        )
        return game if is_right else None

    def has_choices(self, played: _PlayedGame) -> bool:
        """Anybody draws, plays to a foundation and makes a forced move, so those do not count."""
        choices = 0
        try:
            game = Game(played.seed, self._variant)
            for move in unpack(played.moves):
                is_to_column = move is not DRAW and move.target != FOUNDATION
                choices += is_to_column and len(game.view().legal()) > 1
                if choices == MIN_CHOICES:
                    return True
                game.advance((move,))
        except Refusal:  # The file is not the one that the audit passed.
            pass
        return False


def notes_on_same_moves(audit: Audit, bots: Mapping[str, Strategy]) -> Iterator[str]:
    """Lines for the organiser alone. Entrants of whom the same is true share one."""
    facts: dict[str, list[str]] = defaultdict(list)
    like_bots, not_compared = same_as_bots(audit, bots)
    for player, bot, same, sampled in like_bots:
        facts[f"the built-in bot {bot} on {same} of {sampled} sampled deals"].append(player)
    bot_of = {match.player: match.bot for match in like_bots}
    bot_of |= {player: name for player, name in audit.manifest.commands.items() if name in bots}
    for player, other, same, played in same_as_entrants(audit):
        # Anybody can hand in a built-in bot, so two who did have nothing to do with each other.
        if player not in bot_of or bot_of[player] != bot_of.get(other):
            facts[f"{other} on {same:,} of {counted(played, 'deal')} played"].append(player)
    if facts:
        yield "Not on the page, and no proof, since a shared example or solver does this too:"
    for fact, players in facts.items():
        yield f"  {', '.join(players)} made the same moves as {fact}."
    for bot, count in not_compared.items():
        yield f"To save time, {counted(count, 'entrant')} went without a comparison to {bot}."


def same_as_entrants(audit: Audit) -> Iterator[SameAsEntrant]:
    """At most one for each entrant, in order of rank."""
    journals, players = _Journals(audit), audit.scoreboard.players
    groups_of: list[list[tuple[int, ...]]] = [[] for _ in players]
    for group in _groups(journals, players):
        for place in group[1:]:
            groups_of[place].append(group)
    for place, groups in enumerate(groups_of):
        votes: Counter[int] = Counter()
        for group in groups:
            votes.update(group[:_MAX_CANDIDATES])
        if above := [other for other in votes if other < place]:
            other = max(sorted(above), key=votes.__getitem__)
            same = sum(other in group for group in groups)
            played = sum(1 for _ in journals.results(players[place]))
            if same >= MIN_DEALS and 100 * same >= MIN_PERCENT * played:
                yield SameAsEntrant(players[place], players[other], same, played)


def _groups(journals: _Journals, players: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """For each game that several made, their places in `players`, in order."""
    places = list(range(len(players)))
    results = (zip(journals.results(players[place]), repeat(place)) for place in places)
    # Games with the same moves have the same result, so no other journal needs to be read.
    for (deal, moves, _), alike in groupby(heapq.merge(*results), key=lambda pair: pair[0]):
        candidates = [place for _, place in alike]
        if len(candidates) < 2 or moves < MIN_CHOICES:
            continue
        makers: dict[_PlayedGame, list[int]] = defaultdict(list)
        for place in candidates:
            if game := journals.load(players[place], deal):
                makers[game].append(place)
        for game, group in makers.items():
            if len(group) > 1 and journals.has_choices(game):
                yield tuple(group)


class _OutOfMoves(Exception):
    """A bot has made all the moves that a report may ask of it."""


class _BotGames:
    """Plays a bot's game on a seed only as far as some entrant agrees with it, and only once."""

    def __init__(self, strategy: Strategy, variant: str) -> None:
        self._strategy, self._variant = strategy, variant
        self._known: dict[str, list[Move | None]] = defaultdict(list)
        self._moves_left = _MAX_BOT_MOVES

    def agrees_with(self, played: _PlayedGame) -> bool:
        known, moves = self._known[played.seed], unpack(played.moves)
        if any(own is not move for own, move in zip(known, moves, strict=False)):
            return False
        game = Game(played.seed, self._variant)
        game.advance(moves[: len(known)])
        for move in moves[len(known) :]:
            if not self._moves_left:
                raise _OutOfMoves
            self._moves_left -= 1
            known.append(self._strategy(game))
            if known[-1] is not move:
                return False
            game.advance((move,))
        return True

    def agreements(self, sample: Sequence[_PlayedGame]) -> int:
        """It stops counting once `MIN_DEALS` is out of reach."""
        same = 0
        for done, played in enumerate(sample):
            if same + len(sample) - done < MIN_DEALS:
                break
            same += self.agrees_with(played)
        return same


def same_as_bots(
    audit: Audit, bots: Mapping[str, Strategy]
) -> tuple[list[SameAsBot], Counter[str]]:
    """The matches, and for each bot the number of entrants that it had no moves left for."""
    journals = _Journals(audit)
    games = {name: _BotGames(bots[name], audit.manifest.variant) for name in bots}
    built_in = {player for player, command in audit.manifest.commands.items() if command in bots}
    matches: list[SameAsBot] = []
    not_compared: Counter[str] = Counter()
    for player in audit.scoreboard.players:
        if player in built_in:
            continue
        first = islice(journals.results(player), _MAX_GAMES_LOOKED_AT)
        loaded = (journals.load(player, deal) for deal, moves, _ in first if moves >= MIN_CHOICES)
        sample = list(islice((g for g in loaded if g and journals.has_choices(g)), BOT_SAMPLE))
        for name, bot in games.items():
            try:
                if (same := bot.agreements(sample)) >= MIN_DEALS:
                    matches.append(SameAsBot(player, name, same, len(sample)))
            except _OutOfMoves:
                not_compared[name] += 1
            except Refusal:  # The file is not the one that the audit passed.
                break
    return matches, not_compared
