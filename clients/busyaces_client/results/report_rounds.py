"""The report's sections on rounds and rulings."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from busyaces.text import counted
from busyaces.tournament.choices import Count
from busyaces.tournament.comparisons import Measure
from busyaces.tournament.ranking import Standing
from busyaces_client.results.audit import Audit
from busyaces_client.results.markup import Marked, aside, escaped, folded, table
from busyaces_client.results.rulings_file import describe

RETRY_NOTE = "A retry is an attempt that a ruling granted. It was played on private deals."

_MAX_CELLS = 50_000
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)Z")


def progress(audit: Audit) -> str:
    """Which rounds the standings are made of."""
    manifest, ended = audit.manifest, len(audit.rounds)
    if not ended:
        return "No round has ended, so nobody has a rank."
    text = f"{ended} of {counted(manifest.rounds or 0, 'round')} "
    text += "held. " if manifest.closed else "ended so far. "
    if manifest.count is Count.LAST:
        return f"{text}Only the latest counts, which is round {audit.rounds[-1].manifest.round}."
    return f"{text}The standings add up all that have ended."


def rounds_section(audit: Audit) -> Iterator[str]:
    players = audit.scoreboard.players
    shown = audit.rounds[-max(1, _MAX_CELLS // len(players)) :]
    by_cost = audit.scoreboard.measure is Measure.COST
    rounds = [{s.player: s for s in one.scoreboard.standings} for one in shown]
    yield aside(
        f"Each player's rank in that round alone, with its {'cost' if by_cost else 'wins'}. "
        "A dash is a round in which the player had no game."
        + f" Here are the last {len(shown)} rounds."
        * (len(shown) < len(audit.rounds))
    )
    yield table(
        ["Player", *(f"Round {one.manifest.round}" for one in shown)],
        ([p, *(_place(standings.get(p), by_cost) for standings in rounds)] for p in players),
    )
    yield folded("Each round's close and hashes", *map(_facts, audit.rounds))


def _place(standing: Standing | None, by_cost: bool) -> object:
    if standing is None or not (standing.played or standing.retries):
        return "\N{EN DASH}"
    figure = f"cost {standing.cost:,}" if by_cost else counted(standing.wins or 0, "win")
    text = f"{standing.rank} ({figure}{', retry' * bool(standing.retries)})"
    return Marked(text) if standing.rank == 1 else text


def _facts(one: Audit) -> str:
    heading = escaped(f"Round {one.manifest.round}, closed {one.manifest.closed}")
    return f"<h3>{heading}</h3>{''.join(hashes(one))}"


def hashes(audit: Audit) -> Iterator[str]:
    named = {
        "Commitment": audit.manifest.commitment,
        "Digest": audit.digest,
        "Record": audit.record,
    }
    for name, value in named.items():
        if value:
            yield f"<p>{name}: <code>{escaped(value)}</code></p>"


def rulings_section(audit: Audit) -> Iterator[str]:
    yield aside("The organiser's decisions, in the order in which they were made.")
    yield "<ol>"
    for ruling in audit.rulings:
        what = _TIME.sub(r"\1 \2 UTC", describe(replace(ruling, reason=None)))
        text = (
            f"{what} Reason: {ruling.reason}" if ruling.reason else f"{what} No reason was given."
        )
        yield f'<li value="{ruling.number:d}">{escaped(text)}</li>'
    yield "</ol>"
