"""A results folder as one HTML page, with no scripts, nothing to fetch and nothing private."""

import heapq
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, islice

from busyaces.game.status import Status
from busyaces.text import counted
from busyaces.tournament.choices import Kind
from busyaces.tournament.comparisons import Measure
from busyaces.tournament.ranking import MAX_WINNING_MOVES
from busyaces_client.results import markup, plots, report_moves, report_rounds
from busyaces_client.results.audit import NO_RECORD, Audit
from busyaces_client.results.entrant_games import MAX_FORFEITS_KEPT, CountedGame
from busyaces_client.results.folder import RESULTS, Manifest
from busyaces_client.results.markup import aside, escaped, paragraph, table
from busyaces_client.results.same_moves import Strategy
from busyaces_client.results.scoreboard import MAX_COMPARED, Scoreboard
from busyaces_client.results.think_times import think_time_cells

_MAX_ROWS = MAX_FORFEITS_KEPT

# A path from the root, the home folder or the working folder. Within quotes it may have spaces.
_PATH_START = r"(?:(?:~|\.\.?)?/|[A-Za-z]:\\)"
_PATH = re.compile(rf"(?<=['\"]){_PATH_START}[^'\"]+|(?<![\w<>/.]){_PATH_START}[^\s'\",:)]+")


def page(audit: Audit, bots: Mapping[str, Strategy]) -> str:
    """`bots` has the built-in bots, with whose moves the entrants' are compared."""
    scoreboard, manifest = audit.scoreboard, audit.manifest
    is_ranked = bool(scoreboard.players) and bool(audit.rounds or not manifest.rounds)
    is_open = manifest.kind == Kind.OPEN
    is_paired = scoreboard.is_paired
    # These are generators, so a section that does not apply is never worked out.
    sections = [
        ("Standings", True, _standings(audit)),
        ("Standings by round", audit.rounds, report_rounds.rounds_section(audit)),
        ("Moves for each seed", is_open, report_moves.seeds_section(audit)),
        ("Rulings", audit.rulings, report_rounds.rulings_section(audit)),
        ("The same moves", True, report_moves.same_moves_section(audit, bots)),
        ("Think time and forfeits", manifest.kind == Kind.LOCAL, _think_times(scoreboard)),
        ("Win rates", True, _win_rates(scoreboard)),
        ("Score distribution", True, _scores(scoreboard)),
        # An open tournament's seeds are no random sample, so they have a table in place of tests.
        ("Head to head", is_paired and not is_open, _head_to_head(scoreboard)),
        ("Deals on which the players differ", is_paired and not is_open, _differing_deals(audit)),
        ("Games cut short", True, _forfeits(scoreboard)),
    ]
    title = f"Busy Aces: {manifest.name or 'a local run'}"
    return markup.document(
        title + f", round {manifest.round}" * bool(manifest.round),
        [
            aside(_settings(scoreboard.manifest)),
            *([paragraph(report_rounds.progress(audit))] if manifest.rounds else ()),
            *_audit_section(audit),
        ],
        {
            heading: list(body)
            for heading, applies, body in sections
            if applies and (is_ranked or heading == "Rulings")
        },
    )


def _without_paths(text: str) -> str:
    return _PATH.sub("(a path)", text)


def _truncation_note(total: int) -> str:
    return f" Here are the first {_MAX_ROWS}, and {RESULTS} has all." if total > _MAX_ROWS else ""


def _settings(manifest: Manifest) -> str:
    facts = [counted(manifest.deals, "deal"), f"{manifest.variant} rules", manifest.kind]
    if manifest.dealing:
        facts.append(f"{manifest.dealing} dealing")
    if manifest.clock:
        facts.append(f"{manifest.clock:g} s a deal")
    if manifest.max_moves:
        facts.append(f"at most {counted(manifest.max_moves, 'move')} a game")
    if manifest.game_timeout:
        facts.append(f"at most {manifest.game_timeout:g} s a game")
    if manifest.margin:
        facts.append("with a sequential test")
    if manifest.closed:
        facts.append(f"closed {manifest.closed}")
    return ", ".join(facts)


def _audit_section(audit: Audit) -> Iterator[str]:
    if audit.faults:
        yield '<div class="failed"><p><b>This folder fails its audit</b>, with'
        yield f"{counted(audit.fault_count, 'fault')}. Only sound games count here.</p><ul>"
        for fault in audit.faults[:10]:
            # Only the message of a round that cannot be opened names the folder.
            text = str(fault).replace(os.path.join(audit.folder, "round-"), "round-")
            yield f"<li>{escaped(_without_paths(text))}</li>"
        yield "</ul>"
    else:
        yield '<div class="passed"><p><b>The audit passed</b>, with'
        yield f"{counted(audit.journal_count, 'journal')} replayed.</p>"
    yield from report_rounds.hashes(audit)
    # What follows a colon is why a bot could not start, which may name a file that was handed in.
    yield from (
        paragraph(f"On the manifest's word alone: {note.partition(': ')[0]}.")
        for note in audit.unverified_claims()
    )
    if audit.lacks_record:
        yield paragraph(NO_RECORD)
    yield "</div>"


def _standings(audit: Audit) -> Iterator[str]:
    scoreboard = audit.scoreboard
    if audit.manifest.kind == Kind.OPEN:
        yield aside("The most wins rank first, then the highest score, and then the fewest moves.")
        yield table(
            ["Rank", "Player", "Wins", "Score", "Moves", "Played"],
            ([s.rank, s.player, s.wins, s.score, s.moves, s.played] for s in scoreboard.standings),
            is_whole=True,
        )
        return
    by_cost = scoreboard.measure is Measure.COST
    yield aside(
        ("The lowest cost ranks first. " if by_cost else "The most wins rank first, then score. ")
        + f"A won deal costs its moves, {MAX_WINNING_MOVES} at most, and any other deal costs "
        f"{MAX_WINNING_MOVES} plus the cards not on foundations."
    )
    # What decides the rank comes first, since a phone shows no more without scrolling.
    headings = ["Rank", "Player", *["Cost"] * by_cost, "Wins", "Score", "Moves", "Played"]
    yield table(
        [*headings, "Win rate (95% interval)", "Cost a deal"],
        (
            [
                *(s.rank, s.player + " (retry)" * bool(s.retries), *[s.cost] * by_cost),
                *(s.wins, s.score, s.moves, s.played),
                scoreboard.win_rate(s.player).as_rate(),
                f"{scoreboard.mean_cost(s.player):.1f}",
            ]
            for s in scoreboard.standings
        ),
        is_whole=True,
    )
    if any(standing.retries for standing in scoreboard.standings):
        yield aside(report_rounds.RETRY_NOTE)
    if advice := scoreboard.advice():
        yield paragraph(advice)


def _think_times(scoreboard: Scoreboard) -> Iterator[str]:
    yield aside("The times come from the run's logs, which the audit does not check.")
    yield table(
        ["Player", "Forfeits", "Time a move", "Time a game", "Longest game"],
        (
            [
                player,
                scoreboard.games[player].forfeit_count,
                *think_time_cells(scoreboard.think_time(player)),
            ]
            for player in scoreboard.players
        ),
    )


def _leaders_note(players: list[str], most: int) -> str:
    return f" Only the first {most} players are shown." * (len(players) > most)


def _win_rates(scoreboard: Scoreboard) -> Iterator[str]:
    yield aside(
        "Each with its 95% interval. A deal that was not played counts as lost."
        + _leaders_note(scoreboard.players, plots.MAX_PLOTTED)
    )
    wide, narrow = (plots.win_rates(scoreboard, width) for width in (plots.WIDE, plots.NARROW))
    yield markup.picture(wide, narrow, "Each player's win rate, with its interval")


def _scores(scoreboard: Scoreboard) -> Iterator[str]:
    yield aside(
        "A higher line is better. Its right end is the win rate."
        + _leaders_note(scoreboard.players, plots.MAX_PLOTTED)
    )
    wide, narrow = (plots.scores(scoreboard, width) for width in (plots.WIDE, plots.NARROW))
    yield markup.picture(wide, narrow, "For each score, the share of deals that reached it")


def _head_to_head(scoreboard: Scoreboard) -> Iterator[str]:
    measure, players = scoreboard.measure, scoreboard.paired_players
    yield aside(
        f"The row's {measure.label} less the column's, in {measure.unit}, on the same deals. "
        f"A star marks a clear difference. {scoreboard.method()}"
        + _leaders_note(players, MAX_COMPARED)
        + " Those with a retry had other deals, and are left out." * (players != scoreboard.players)
    )
    description = f"Each pair's difference in {measure.label}"
    yield markup.wide_picture(plots.head_to_head(scoreboard), description)
    for pair in scoreboard.main_comparisons():
        alone = f"Deals that only one of them won: {pair.only_first:,} to {pair.only_second:,}."
        columns = 2 if pair.sequential else 3
        yield markup.folded(
            f"{pair.first} against {pair.second}",
            paragraph(f"{pair.conclusion()} {alone}"),
            table(
                ["Measure", "Difference (95% interval)", "Test"][:columns],
                ([m.label, pair.on(m).text(m), pair.on(m).p_text()][:columns] for m in Measure),
                text_columns=range(columns),
            ),
            is_open=len(players) == 2,
        )


def _differing_deals(audit: Audit) -> Iterator[str]:
    players = audit.scoreboard.paired_players[: plots.MAX_PLOTTED]
    entrants = [audit.scoreboard.games[player] for player in players]
    counts: Counter[bool] = Counter()  # Of deals that differ, by whether only some won them.

    def sort_keys() -> Iterator[tuple[bool, int, int]]:
        for deal, group in groupby(heapq.merge(*entrants), key=lambda game: game.deal):
            games = list(group)
            scores = [game.score for game in games] + [0] * (len(players) - len(games))
            if spread := max(scores) - min(scores):
                is_split = 0 < sum(game.status == Status.WON for game in games) < len(players)
                counts[is_split] += 1
                yield not is_split, -spread, deal

    deals = [deal for _, _, deal in heapq.nsmallest(_MAX_ROWS, sort_keys())]
    yield aside(
        f"The scores differ on {counted(counts.total(), 'deal')}. First come those that only some "
        f"players won, {counts[True]:,} in all, and the widest gaps lead."
        + _truncation_note(counts.total())
        + _leaders_note(audit.scoreboard.paired_players, plots.MAX_PLOTTED)
        + " Deals are numbered on from one round to the next." * (len(audit.counted_rounds) > 1)
    )
    if deals:
        rows = (
            [deal, *(_score(e.get(deal)) for e in entrants), audit.seed_of(players[0], 1, deal)]
            for deal in deals
        )
        yield table(["Deal", *players, "Seed"], rows)


def _score(game: CountedGame | None) -> object:
    return "not played" if game is None else "won" if game.status == Status.WON else game.score


def _forfeits(scoreboard: Scoreboard) -> Iterator[str]:
    if total := sum(games.forfeit_count for games in scoreboard.games.values()):
        yield aside(f"{counted(total, 'game')}, with the score kept.{_truncation_note(total)}")
        commands = {entrant.player: entrant.command for entrant in scoreboard.manifest.entrants}
        rows = (
            [player, deal, game.status, game.score, _public_reason(reason, commands[player])]
            for player in scoreboard.players
            for deal, reason in scoreboard.games[player].first_forfeits.items()
            if (game := scoreboard.games[player].get(deal))
        )
        headings = ["Player", "Deal", "Status", "Score", "Reason"]
        yield table(headings, islice(rows, _MAX_ROWS), text_columns=[2, 4])


def _public_reason(reason: str, command: str | None) -> str:
    """A bot's own words may name its command or a file on the organiser's machine."""
    if command:
        reason = re.sub(rf"(?<!\w){re.escape(command)}(?!\w)", "(its command)", reason)
    return _without_paths(reason)
