"""Whether the analysis is honest, finds planted mistakes and is quick: python -m bench.analysis"""

import argparse
import random
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count, islice
from statistics import fmean

from bench.expert import FRESH
from bench.harness import Bench, benchmark
from bench.weak_experts import Careless
from busyaces import Game
from busyaces.game.moves import DRAW, WASTE
from busyaces.game.status import Status
from busyaces.solver.analysis import Analysis, analyse
from busyaces.solver.expert.advisor import advise, position_of
from busyaces.tournament.statistics import win_rate
from busyaces_client import Position
from busyaces_client.bots.builtin import BuiltInBot
from busyaces_client.bots.local import play_out

PLANTED = 200
COMPARED_DEALS = 300
RESAMPLES = 4000
# A needless draw turns about one win in a thousand into a loss, unless the game is in some doubt.
IN_DOUBT = 0.95


def played(bot: str, seed: str) -> tuple[Game, float]:
    game, began = Game(seed), time.process_time()
    if bot == "careless":
        while game.status == Status.PLAYING:
            game.play(Careless().choose(Position.of(game)))
    else:
        play_out(game, BuiltInBot(bot))
    return game, time.process_time() - began


def analysed(game: Game) -> tuple[Analysis, float]:
    began = time.process_time()
    return analyse(game), time.process_time() - began


def spoiled(game: Game, analysis: Analysis) -> list[tuple[int, Game]]:
    """Up to two copies of a win that the expert loses after a draw in place of a lift."""
    replayed, lifts, drawn_from = Game(game.seed), [], set()
    for index, move in enumerate(game.history):
        if move is DRAW:
            drawn_from.add(position_of(replayed.view()))
        elif move.source == WASTE and replayed.stock and analysis.chances[index] < IN_DOUBT:
            lifts.append(index)
        replayed.advance([move])
    random.Random(game.seed).shuffle(lifts)
    losses = []
    for index in lifts:
        copy = Game(game.seed)
        copy.advance([*game.history[:index], DRAW])
        while copy.status == Status.PLAYING:
            move = advise(copy.view()).move
            if move is DRAW and position_of(copy.view()) in drawn_from:
                break  # It has joined the won game again.
            copy.advance([move])
        if copy.status == Status.LOST:
            losses.append((index + 1, copy))
            if len(losses) == 2:
                break
    return losses


def planted_found(game: Game, analysis: Analysis) -> list[bool]:
    if game.status != Status.WON:
        return []
    losses = [(n, analyse(copy).mistakes) for n, copy in spoiled(game, analysis)]
    return [bool(mistakes) and mistakes[0].n == n for n, mistakes in losses]


def planted_found_on(seed: str) -> list[bool]:
    game, _ = played("expert", seed)
    return planted_found(game, analyse(game))


def judge_honesty(bench: Bench, analyses: list[Analysis]) -> None:
    """A game counts once in a tenth, with the first chance that it had there."""
    for tenth in range(10):
        firsts = [
            (chance, analysis.status == Status.WON)
            for analysis in analyses
            for chance in islice((c for c in analysis.chances if min(9, int(10 * c)) == tenth), 1)
        ]
        if not firsts:
            continue
        stated = fmean(chance for chance, _ in firsts)
        won, low, high = win_rate(sum(won for _, won in firsts), len(firsts))
        print(f"{len(firsts)} games at {stated:.1%}: won {won:.1%} ({low:.1%} to {high:.1%})")
        if len(firsts) >= 100 and not low <= stated <= high:
            bench.judge(f"points off in tenth {tenth + 1}", 100 * abs(won - stated), most=5)


def share_ahead(gaps: list[float]) -> float:
    rng = random.Random(1)
    return 100 * fmean(sum(rng.choices(gaps, k=50)) > 0 for _ in range(RESAMPLES))


def measure(bench: Bench, pool: ProcessPoolExecutor) -> None:
    games, analyses, playing_seconds = {}, {}, 0.0
    for bot, deals in (
        ("expert", 2000),
        ("careless", COMPARED_DEALS),
        ("greedy", 100),
        ("random", 100),
    ):
        # All are played before any is analysed, so that no analysis finds its searches cached.
        games[bot], seconds = zip(*pool.map(played, [bot] * deals, FRESH), strict=True)
        playing_seconds = playing_seconds or fmean(seconds)
        analyses[bot], seconds = zip(*pool.map(analysed, games[bot]), strict=True)
        print(f"{bot}: a loss of {fmean(a.loss for a in analyses[bot]):.4f} a game")
        ratio = fmean(seconds) / playing_seconds
        bench.judge(f"CPU to analyse {bot}, over the expert's to play", ratio, most=3)
    judge_honesty(bench, analyses["expert"])

    pairs = list(zip(analyses["expert"], analyses["careless"], strict=False))
    by_wins = share_ahead([(a.status == Status.WON) - (b.status == Status.WON) for a, b in pairs])
    print(f"percent of samples of 50 deals with the expert ahead by wins: {by_wins:.1f}")
    bench.judge("and by loss", share_ahead([b.loss - a.loss for a, b in pairs]), least=99)

    found = [
        hit for hits in pool.map(planted_found, games["expert"], analyses["expert"]) for hit in hits
    ]
    more_seeds = (f"fresh-{number}" for number in count(len(FRESH) + 1))
    while len(found) < PLANTED:
        found += [
            hit for hits in pool.map(planted_found_on, islice(more_seeds, 100)) for hit in hits
        ]
    bench.judge("percent of planted draws that come first", 100 * fmean(found[:PLANTED]), least=80)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    with benchmark() as bench, ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        measure(bench, pool)
