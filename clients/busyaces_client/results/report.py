"""A contest as one HTML page, with no scripts and nothing to fetch."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from busyaces.text import counted, printable
from busyaces.tournament.statistics import win_rate
from busyaces_client.results import plots
from busyaces_client.results.audit import Audit
from busyaces_client.results.folder import RESULTS, Manifest, Result
from busyaces_client.results.outcome import Outcome

_MOST_ROWS = 200
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin: 2.2rem 0 .3rem; font-size: 1.25rem; }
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
    outcome = Outcome(audit.manifest, audit.results)
    title = _text(f"Busy Aces: {audit.manifest.name or 'a local run'}")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
            _aside(_settings(audit.manifest)),
            *_verdict(audit),
            *_standings(outcome),
            *(_plots(outcome) if outcome.players else ()),
            *(_head_to_head(outcome) if outcome.is_paired else ()),
            *(_differing_deals(outcome) if outcome.is_paired else ()),
            *_forfeits(outcome),
            "</html>\n",
        ]
    )


def _text(value: object) -> str:
    """Everything that is not our own markup passes through here."""
    return escape(printable(str(value)))


def _aside(text: str) -> str:
    return f'<p class="aside">{_text(text)}</p>'


def _image(svg: bytes, description: str) -> str:
    data = base64.b64encode(svg).decode()
    return f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{data}">'


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]], words: Sequence[int]) -> str:
    """`words` are the columns that hold no numbers."""

    def line(tag: str, cells: Sequence[object]) -> str:
        kinds = ["" if i in words else ' class="number"' for i in range(len(cells))]
        return "".join(f"<{tag}{k}>{_text(c)}</{tag}>" for k, c in zip(kinds, cells, strict=True))

    lines = [line("th", headings), *(line("td", row) for row in rows)]
    body = "".join(f"<tr>{cells}</tr>\n" for cells in lines)
    return f'<div class="table" tabindex="0"><table>\n{body}</table></div>'


def _shown(total: int) -> str:
    return f" Here are the first {_MOST_ROWS}, and {RESULTS} has all." if total > _MOST_ROWS else ""


def _settings(manifest: Manifest) -> str:
    facts = [counted(manifest.deals, "deal"), f"{manifest.variant} rules", manifest.kind]
    if manifest.dealing:
        facts.append(f"{manifest.dealing} dealing")
    if manifest.clock:
        facts.append(f"{manifest.clock:g} s a deal")
    if manifest.closed:
        facts.append(f"closed {manifest.closed}")
    return ", ".join(facts)


def _verdict(audit: Audit) -> Iterator[str]:
    if audit.faults:
        yield '<div class="failed"><p><b>This folder fails its audit</b>, with'
        yield f"{counted(len(audit.faults), 'fault')}. Only sound games count here.</p><ul>"
        yield from (f"<li>{_text(fault)}</li>" for fault in audit.faults[:10])
        yield "</ul>"
    else:
        yield '<div class="passed"><p><b>The audit passed</b>, with'
        yield f"{counted(len(audit.paths), 'journal')} replayed.</p>"
    for name, value in (("Commitment", audit.manifest.commitment), ("Digest", audit.digest)):
        if value:
            yield f"<p>{name}: <code>{_text(value)}</code></p>"
    yield from (f"<p>On the manifest's word alone: {_text(note)}.</p>" for note in audit.on_trust())
    yield "</div>"


def _standings(outcome: Outcome) -> Iterator[str]:
    deals = outcome.manifest.deals
    yield "<h2>Standings</h2>"
    yield _table(
        ["Rank", "Player", "Played", "Wins", "Win rate (95% interval)", "Score", "Moves"],
        (
            [
                s.rank,
                s.player,
                s.played,
                s.wins,
                win_rate(s.wins or 0, deals).as_rate(),
                s.score,
                s.moves,
            ]
            for s in outcome.standings
        ),
        words=[1],
    )


def _plots(outcome: Outcome) -> Iterator[str]:
    if len(outcome.players) > plots.MOST_PLAYERS:
        yield _aside(f"The plots and the deals below show the first {plots.MOST_PLAYERS} players.")
    yield "<h2>Win rates</h2>"
    yield _aside("Each with its 95% Wilson interval. A deal that was not played counts as lost.")
    yield _image(plots.win_rates(outcome), "Each player's win rate, with its interval")
    yield "<h2>Score distribution</h2>"
    yield _aside("A higher line is better. Its right end is the win rate.")
    yield _image(plots.scores(outcome), "For each score, the share of deals that reached it")


def _head_to_head(outcome: Outcome) -> Iterator[str]:
    yield "<h2>Head to head</h2>"
    yield _aside(
        "The row's win rate less the column's, in points, on the same deals. "
        "A star marks p < 0.05 in the exact McNemar test."
    )
    grid = plots.head_to_head(outcome, outcome.players[: plots.MOST_PLAYERS])
    yield _image(grid, "The difference in win rate for each pair of players")
    yield _table(
        ["Pair", "Won alone", "Difference (95% interval)", "Test", "Verdict"],
        (
            [
                f"{c.first} against {c.second}",
                f"{c.only_first} to {c.only_second}",
                c.difference.as_points(),
                c.p_text(),
                c.verdict(),
            ]
            for c in outcome.comparisons()
        ),
        words=[0, 4],
    )


def _differing_deals(outcome: Outcome) -> Iterator[str]:
    players = outcome.players[: plots.MOST_PLAYERS]
    by_deal: dict[int, dict[str, Result]] = defaultdict(dict)
    for player in players:
        for game in outcome.games[player]:
            by_deal[game.deal][player] = game
    rows = []
    for deal, games in by_deal.items():
        scores = [games[player].score if player in games else 0 for player in players]
        if spread := max(scores) - min(scores):
            is_split = 0 < sum(game.status == "won" for game in games.values()) < len(players)
            cells = [_score(games.get(player)) for player in players]
            rows.append((not is_split, -spread, deal, next(iter(games.values())).seed, *cells))
    yield "<h2>Deals on which the players differ</h2>"
    yield _aside(
        f"The scores differ on {counted(len(rows), 'deal')}. First come those that only some "
        f"players won, {sum(not row[0] for row in rows):,} in all, and the widest gaps lead."
        + _shown(len(rows))
    )
    if rows:
        shown = (row[2:] for row in sorted(rows)[:_MOST_ROWS])
        yield _table(["Deal", "Seed", *players], shown, words=[1])


def _score(game: Result | None) -> object:
    return "not played" if game is None else "won" if game.status == "won" else game.score


def _forfeits(outcome: Outcome) -> Iterator[str]:
    games = [game for player in outcome.players for game in outcome.forfeits(player)]
    if games:
        yield "<h2>Games cut short</h2>"
        yield _aside(f"{counted(len(games), 'game')}, with the score kept.{_shown(len(games))}")
        rows = ([g.player, g.deal, g.status, g.score, g.reason] for g in games[:_MOST_ROWS])
        yield _table(["Player", "Deal", "Status", "Score", "Reason"], rows, words=[0, 2, 4])
