"""The C module and its twin in Python. Given a built module's path, this file checks that one."""

import contextlib
import importlib.util
import itertools
import os
import random
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.game.moves import DRAW, MAX_MOVES, MOVES
from busyaces.game.status import DECLARED_ENDS, EndReason
from busyaces.protocol import move_reply
from tests.postgres import program
from tests.spawned import BUSYACES
from tests.wire import winning_moves

ROOT = Path(__file__).parents[2]
JUNK = [-1, [64], 10_001, 2**2000, "x" * 17, "\ud800", b"x", [1] * 105, (1,) * 13, bytearray(105)]
PLAIN = [[DRAW], CARDS["AS"], 1.5, EndReason.CLOCK, True]  # The arguments after the game.


@pytest.fixture
def in_c():
    program("cc")
    assert move_reply.C_MODULE, "it was not built: delete .venv, and run scripts/test again"
    return move_reply.C_MODULE


def forged(game, piles=None, **attributes):
    own = {name: getattr(game, name) for name in ("n", "status", "score", "variant", "stock")}
    return SimpleNamespace(**own | attributes, piles=lambda: tuple(piles or game.piles()))


def positions():
    """Play that mostly takes the first move empties columns and builds long runs."""
    for seed in range(1, 41):
        game, rng = Game(seed, ("classic", "soft")[seed % 2]), random.Random(seed)
        yield game
        while game.n < 500 and (moves := game.legal()):
            onward = [move for move in moves if move[0] in "wd" or move[-1] == "f"]
            if moves == ["d"] and rng.random() < 0.1:
                game.play("d")
                yield game
                game.play("u")
            game.play(onward[0] if onward and rng.random() < 0.6 else rng.choice(moves))
            yield game
    won = Game(1)
    for move in winning_moves():
        won.play(move)
        yield won
    for status in DECLARED_ENDS:
        ended = Game(1)
        ended.end(status)
        yield ended


def check_twins(module):
    styles = list(itertools.product((False, True), repeat=2))
    twins = [move_reply._InPython(*style).line for style in styles]
    longest, rng = 0, random.Random(1)
    for game in positions():
        rest = (
            game.history[-rng.randrange(1, 6) :],
            (game.last_move() or (None, 0))[1],
            rng.choice([None, 0.0, 60.0, 1e-05, 0.9996, rng.uniform(0, 10**7)]),
            rng.choice([None, *EndReason]),
            rng.choice([False, True]),
        )
        for style, in_python in zip(styles, twins, strict=True):
            text = module.line(*style, game, *rest)
            assert text == in_python(game, *rest)
        longest = max(longest, text.count("x"))
    assert longest > 20, "no position had many runs to move"


def junk_arguments():
    game = Game(1)
    yield []
    for junk in JUNK:
        yield [junk, *PLAIN]
        for name in ("n", "status", "score", "stock"):
            yield [forged(game, **{name: junk}), *PLAIN]
        for place in range(4):
            piles = list(game.piles())
            piles[place] = junk
            yield [forged(game, piles), *PLAIN]
        for place in range(len(PLAIN) - 1):  # Anything will do for the last, which is yes or no.
            if (place, junk) != (2, 10_001):  # That is a time like any other.
                yield [game, *PLAIN[:place], junk, *PLAIN[place + 1 :]]
    for seconds in (float("nan"), float("inf"), 2.0**31):
        yield [game, *PLAIN[:2], seconds, *PLAIN[3:]]
    yield [game, [DRAW] * (MAX_MOVES + 1), *PLAIN[1:]]


def check_junk(module):
    for arguments in junk_arguments():
        with pytest.raises(ValueError, match="not a game"):
            module.line(True, True, *arguments)
    rng = random.Random(1)
    for game in positions():
        piles = [pile.copy() for pile in game.piles()]
        if pile := rng.choice(piles):
            pile[rng.randrange(len(pile))] = rng.randrange(70)
            with contextlib.suppress(ValueError):
                assert module.line(True, True, forged(game, piles), *PLAIN).endswith("]}\n")


def check_longest(module):
    """No game has six whole suits beside six empty columns, and a full waste too."""
    tops, bottoms = ([0] + [CARDS[name]] * 6 + [0] * 6 for name in ("AS", "KS"))
    piles = [CARDS["AS"]] * 104, bytearray([CARDS["AS"]] * 8), tops, bottoms
    game = forged(Game(1, "soft"), piles, stock=bytearray(104))
    text = module.line(True, True, game, [MOVES["10-11x13"]] * MAX_MOVES, *PLAIN[1:])
    assert text.count("x") == 6 * 6 * 12 + 1 + MAX_MOVES


CHECKS = [check_twins, check_junk, check_longest]


@pytest.mark.parametrize("check", CHECKS)
def test_the_module_as_it_was_built(in_c, check):
    check(in_c)


def test_the_module_under_sanitizers(tmp_path):
    gcc, built = program("gcc"), tmp_path / "_move_reply.so"
    source = Path(move_reply.__file__).with_name("_move_reply.c")
    flags = "-shared -fPIC -O1 -g -Wall -Wextra -Werror -fno-sanitize-recover=all"
    include = ["-isystem", sysconfig.get_path("include")]
    sanitizers = "-fsanitize=address,undefined"
    subprocess.run([gcc, *flags.split(), sanitizers, *include, source, "-o", built], check=True)
    runtime = subprocess.check_output([gcc, "-print-file-name=libasan.so"], text=True).strip()
    # Python leaves memory to the system when it exits, which would count as leaks.
    settings = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"}
    command = [sys.executable, "-m", __name__, built]
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | settings)


def test_version_says_which_is_in_use(in_c):
    hidden = f"import sys; sys.modules['{in_c.__name__}'] = None; "
    without = [sys.executable, "-c", hidden + "from busyaces_client.cli import main; main()"]
    for command, words in ((BUSYACES, "with its C module"), (without, "without its C module")):
        said = subprocess.run([*command, "--version"], check=True, capture_output=True, text=True)
        assert words in said.stderr
        assert said.stdout.count("\n") == 1
        assert ", version " in said.stdout


if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("_move_reply", sys.argv[1])
    sanitized = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sanitized)
    for check in CHECKS:
        check(sanitized)
