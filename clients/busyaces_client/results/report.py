"""A results folder as one HTML page, with no scripts and nothing to fetch."""

import base64
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby, islice

from busyaces.game.status import Status
from busyaces.text import counted, printable
from busyaces.tournament.choices import Kind
from busyaces.tournament.comparisons import Measure
from busyaces.tournament.ranking import MAX_WINNING_MOVES
from busyaces_client.results import plots
from busyaces_client.results.audit import Audit
from busyaces_client.results.entrant_games import MAX_FORFEITS_KEPT, CountedGame
from busyaces_client.results.folder import RESULTS, Manifest
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.think_times import think_time_cells

_MAX_ROWS = MAX_FORFEITS_KEPT
_CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin: 2.2rem 0 .3rem; font-size: 1.25rem; }
h3 { margin: 1.4rem 0 0; font-size: 1rem; }
p, li { overflow-wrap: anywhere; } p { margin: .4rem 0; } img { width: 100%; }
.aside { color: #555; }
.passed, .failed { margin: 1rem 0; padding: .5rem 1rem; border-left: 4px solid; }
.passed { border-color: #007a58; background: #eef8f4; }
.failed { border-color: #b3261e; background: #fcefee; }
.table { overflow: auto; max-height: 32rem; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; text-align: left; border-bottom: 1px solid #ddd; }
th { position: sticky; top: 0; background: #f3f3f3; }
.number { text-align: right; white-space: nowrap; }
"""


def page(audit: Audit) -> str:
    scoreboard = audit.scoreboard
    title = _escaped(f"Busy Aces: {audit.manifest.name or 'a local run'}")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
            _aside(_settings(audit.manifest)),
            *_audit_section(audit),
            *_standings(scoreboard),
            *(_think_times(scoreboard) if audit.manifest.kind == Kind.LOCAL else ()),
            *(_plots(scoreboard) if scoreboard.players else ()),
            *(_head_to_head(scoreboard) if scoreboard.is_paired else ()),
            *(_differing_deals(audit) if scoreboard.is_paired else ()),
            *_forfeits(scoreboard),
            "</html>\n",
        ]
    )


def _escaped(value: object) -> str:
    """Everything that is not our own markup passes through here."""
    return escape(printable(str(value)))


def _aside(text: str) -> str:
    return f'<p class="aside">{_escaped(text)}</p>'


def _image(svg: bytes, description: str) -> str:
    data = base64.b64encode(svg).decode()
    return f'<img alt="{_escaped(description)}" src="data:image/svg+xml;base64,{data}">'


def _table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int]
) -> str:
    """All but the `text_columns` hold numbers, and are aligned to the right."""

    def line(tag: str, cells: Sequence[object]) -> str:
        kinds = ["" if i in text_columns else ' class="number"' for i in range(len(cells))]
        return "".join(
            f"<{tag}{k}>{_escaped(c)}</{tag}>" for k, c in zip(kinds, cells, strict=True)
        )

    lines = [line("th", headings), *(line("td", row) for row in rows)]
    body = "".join(f"<tr>{cells}</tr>\n" for cells in lines)
    return f'<div class="table" tabindex="0"><table>\n{body}</table></div>'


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
        yield from (f"<li>{_escaped(fault)}</li>" for fault in audit.faults[:10])
        yield "</ul>"
    else:
        yield '<div class="passed"><p><b>The audit passed</b>, with'
        yield f"{counted(audit.journal_count, 'journal')} replayed.</p>"
    for name, value in (("Commitment", audit.manifest.commitment), ("Digest", audit.digest)):
        if value:
            yield f"<p>{name}: <code>{_escaped(value)}</code></p>"
    yield from (
        f"<p>On the manifest's word alone: {_escaped(note)}.</p>"
        for note in audit.unverified_claims()
    )
    yield "</div>"


def _standings(scoreboard: Scoreboard) -> Iterator[str]:
    yield "<h2>Standings</h2>"
    by_cost = scoreboard.measure is Measure.COST
    yield _aside(
        "The lowest cost ranks first. "
        * by_cost
        + f"A won deal costs its moves, {MAX_WINNING_MOVES} at most, and any other deal costs "
        f"{MAX_WINNING_MOVES} plus the cards not on foundations."
    )
    headings = ["Rank", "Player", "Played", "Wins", "Win rate (95% interval)", "Score", "Moves"]
    yield _table(
        [*headings, *["Cost"] * by_cost, "Cost a deal"],
        (
            [
                *(s.rank, s.player, s.played, s.wins),
                scoreboard.win_rate(s.player).as_rate(),
                *(s.score, s.moves, *[s.cost] * by_cost),
                f"{scoreboard.mean_cost(s.player):.1f}",
            ]
            for s in scoreboard.standings
        ),
        text_columns=[1],
    )
    if advice := scoreboard.advice():
        yield f"<p>{_escaped(advice)}</p>"


def _think_times(scoreboard: Scoreboard) -> Iterator[str]:
    yield "<h2>Think time and forfeits</h2>"
    yield _aside("The times come from the run's logs, which the audit does not check.")
    yield _table(
        ["Player", "Forfeits", "Time a move", "Time a game", "Longest game"],
        (
            [
                player,
                scoreboard.games[player].forfeit_count,
                *think_time_cells(scoreboard.think_time(player)),
            ]
            for player in scoreboard.players
        ),
        text_columns=[0],
    )


def _plots(scoreboard: Scoreboard) -> Iterator[str]:
    if len(scoreboard.players) > plots.MAX_PLOTTED:
        yield _aside(f"The plots and the deals below show the first {plots.MAX_PLOTTED} players.")
    yield "<h2>Win rates</h2>"
    yield _aside("Each with its 95% interval. A deal that was not played counts as lost.")
    yield _image(plots.win_rates(scoreboard), "Each player's win rate, with its interval")
    yield "<h2>Score distribution</h2>"
    yield _aside("A higher line is better. Its right end is the win rate.")
    yield _image(plots.scores(scoreboard), "For each score, the share of deals that reached it")


def _head_to_head(scoreboard: Scoreboard) -> Iterator[str]:
    measure = scoreboard.measure
    yield "<h2>Head to head</h2>"
    yield _aside(
        f"The row's {measure.label} less the column's, in {measure.unit}, on the same deals. "
        f"A star marks a clear difference. {scoreboard.method()}"
    )
    yield _image(plots.head_to_head(scoreboard), f"Each pair's difference in {measure.label}")
    for pair in scoreboard.main_comparisons():
        yield f"<h3>{_escaped(f'{pair.first} against {pair.second}')}</h3>"
        alone = f"Deals that only one of them won: {pair.only_first:,} to {pair.only_second:,}."
        yield f"<p>{_escaped(f'{pair.conclusion()} {alone}')}</p>"
        columns = 2 if pair.sequential else 3
        yield _table(
            ["Measure", "Difference (95% interval)", "Test"][:columns],
            ([m.label, pair.on(m).text(m), pair.on(m).p_text()][:columns] for m in Measure),
            text_columns=range(columns),
        )


def _differing_deals(audit: Audit) -> Iterator[str]:
    players = audit.scoreboard.players[: plots.MAX_PLOTTED]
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
    yield "<h2>Deals on which the players differ</h2>"
    yield _aside(
        f"The scores differ on {counted(counts.total(), 'deal')}. First come those that only some "
        f"players won, {counts[True]:,} in all, and the widest gaps lead."
        + _truncation_note(counts.total())
    )
    if deals:
        rows = (
            [deal, audit.seed_of(players[0], 1, deal), *(_score(e.get(deal)) for e in entrants)]
            for deal in deals
        )
        yield _table(["Deal", "Seed", *players], rows, text_columns=[1])


def _score(game: CountedGame | None) -> object:
    return "not played" if game is None else "won" if game.status == Status.WON else game.score


def _forfeits(scoreboard: Scoreboard) -> Iterator[str]:
    if total := sum(games.forfeit_count for games in scoreboard.games.values()):
        yield "<h2>Games cut short</h2>"
        yield _aside(f"{counted(total, 'game')}, with the score kept.{_truncation_note(total)}")
        rows = (
            [player, deal, game.status, game.score, reason]
            for player in scoreboard.players
            for deal, reason in scoreboard.games[player].first_forfeits.items()
            if (game := scoreboard.games[player].get(deal))
        )
        headings = ["Player", "Deal", "Status", "Score", "Reason"]
        yield _table(headings, islice(rows, _MAX_ROWS), text_columns=[0, 2, 4])
