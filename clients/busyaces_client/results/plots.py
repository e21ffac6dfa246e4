"""The report's plots, as SVG. Only this module needs matplotlib."""

import io
import textwrap
from collections import Counter

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from busyaces.game.cards import DECK_SIZE
from busyaces.tournament.comparisons import Measure
from busyaces_client.results.scoreboard import MAX_COMPARED, Scoreboard

# Okabe and Ito's colours, which people with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("-", "--")  # With the colours, these make a line for each of `MAX_COMPARED`.
_NO_METADATA = {"Date": None, "Creator": None}
WIDE, NARROW = 8.5, 4.2  # In inches. The narrow one is for phones.


def _axes(width: float, height: float) -> Axes:
    axes = Figure(figsize=(width, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return axes


def _svg(axes: Axes) -> bytes:
    out = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    canvas = FigureCanvasSVG(axes.figure)  # `savefig` would draw the figure twice.
    # With a fixed salt and no date, the same games always give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "busyaces"}):
        canvas.print_svg(out, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
    return out.getvalue()


def win_rates(scoreboard: Scoreboard, width: float) -> bytes:
    standings = scoreboard.standings[:MAX_COMPARED]
    axes = _axes(width, 0.9 + 0.36 * len(standings))
    for i, standing in enumerate(standings):
        rate = scoreboard.win_rate(standing.player)
        colour = _COLOURS[i % len(_COLOURS)]
        axes.plot([rate.low, rate.high], [i, i], "|-", color=colour, markersize=9, clip_on=False)
        axes.plot([rate.value], [i], "o", color=colour, clip_on=False)
    # A long name would leave a narrow plot no room.
    names = [s.player if width == WIDE else textwrap.fill(s.player, 20) for s in standings]
    axes.set_yticks(range(len(standings)), names)
    axes.set_ylim(len(standings) - 0.5, -0.5)
    axes.set_xlim(0, min(1, axes.get_xlim()[1]))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("Deals won")
    axes.grid(axis="x", color="#e4e4e4")
    return _svg(axes)


def scores(scoreboard: Scoreboard, width: float) -> bytes:
    """The plot is cumulative, because the histograms of several players would hide one another."""
    marks = range(DECK_SIZE + 1)
    players = scoreboard.players[:MAX_COMPARED]
    axes = _axes(width, 3.6 if width == WIDE else 3.2 + 0.24 * len(players))
    for i, player in enumerate(players):
        counts = Counter(game.score for game in scoreboard.games[player])
        deals = scoreboard.deals_of(player)
        shares = [sum(counts[s] for s in marks[mark:]) / deals for mark in marks]
        dash, colour = divmod(i, len(_COLOURS))
        (line,) = axes.step(marks, shares, _DASHES[dash], color=_COLOURS[colour], label=player)
        # Each line is thinner than the one before, so that lines which coincide both show.
        line.set(linewidth=3.5 - 2.5 * i / max(1, len(players) - 1), clip_on=False)
    axes.set(xlim=(0, DECK_SIZE), ylim=(0, 1), xticks=marks[::13])
    axes.set(xlabel="Cards on the foundations", ylabel="Deals with at least this score")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="#e4e4e4")
    if width == WIDE:
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    else:
        axes.figure.legend(loc="outside lower center", frameon=False)
    return _svg(axes)


def head_to_head(scoreboard: Scoreboard) -> bytes:
    """Blue is where the row's player does better, whether that is more wins or a lower cost."""
    players, measure = scoreboard.paired_players[:MAX_COMPARED], scoreboard.measure
    axes = _axes(WIDE, 1.2 + 0.45 * len(players))
    gaps = [[0.0] * len(players) for _ in players]
    for pair in scoreboard.comparisons:
        first, second = players.index(pair.first), players.index(pair.second)
        gap = measure.scale * pair.on(measure).difference
        for y, x, value in ((first, second, gap), (second, first, 0 - gap)):
            gaps[y][x] = value
            text = f"{value:+.1f}{'*' if pair.better else ''}"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", fontsize=9)
    widest = max(1, *map(max, gaps))
    colours = "RdBu_r" if measure is Measure.COST else "RdBu"
    axes.pcolormesh(gaps, cmap=colours, vmin=-2 * widest, vmax=2 * widest, edgecolors="white")
    middles = [i + 0.5 for i in range(len(players))]
    axes.set_xticks(middles, players)
    if len(players) * max(map(len, players)) > 70:
        axes.set_xticks(middles, players, rotation=30, ha="right")
    axes.set_yticks(middles, players)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return _svg(axes)
