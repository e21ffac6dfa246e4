"""The C module and its twin in Python. Given a built module's path, this file checks that one."""

import contextlib
import importlib.util
import os
import random
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.protocol import position_text
from busyaces.protocol.position_text import InPython
from busyaces.protocol.reply_style import Format
from tests.postgres import program
from tests.spawned import BUSYACES
from tests.wire import winning_moves

ROOT = Path(__file__).parents[2]
JUNK = [
    None,
    -1,
    [64],
    105,
    2**70,
    1.0,
    "AS",
    b"",
    [],
    [0] * 14,
    [1] * 105,
    (1,) * 13,
    bytearray(8),
]


@pytest.fixture
def in_c():
    program("cc")
    assert position_text.C_MODULE, "it was not built: delete .venv, and run scripts/test again"
    return position_text.C_MODULE


def arguments(game):
    return [game.variant == "soft", game.status == "playing", len(game.stock), *game.piles()]


def positions():
    """Play that mostly takes the first move empties columns and builds long runs."""
    for seed in range(1, 41):
        game, rng = Game(seed, ("classic", "soft")[seed % 2]), random.Random(seed)
        yield arguments(game)
        while game.n < 500 and (moves := game.legal()):
            onward = [move for move in moves if move[0] in "wd" or move[-1] == "f"]
            if moves == ["d"] and rng.random() < 0.1:
                game.play("d")
                yield arguments(game)
                game.play("u")
            game.play(onward[0] if onward and rng.random() < 0.6 else rng.choice(moves))
            yield arguments(game)
    won = Game(1)
    for move in winning_moves():
        won.play(move)
        yield arguments(won)


def check_twins(module):
    twins = [(module.as_text, InPython(Format.TEXT)), (module.as_json, InPython(Format.JSON))]
    longest = 0
    for position in positions():
        for in_c, in_python in twins:
            text = in_c(*position)
            assert text == in_python.fields(*position)
        longest = max(longest, text.count("x"))
    assert longest > 20, "no position had many runs to move"


def check_junk(module):
    for place in range(2, 7):
        for junk in JUNK:
            position = arguments(Game(1))
            if (place, junk) != (3, []):
                position[place] = junk
                with pytest.raises(ValueError, match="not the piles"):
                    module.as_json(*position)
    with pytest.raises(ValueError, match="not the piles"):
        module.as_text()
    rng = random.Random(1)
    for position in positions():
        place = rng.randrange(3, 7)
        if pile := position[place].copy():
            pile[rng.randrange(len(pile))] = rng.randrange(70)
            with contextlib.suppress(ValueError):
                text = module.as_json(*position[:place], pile, *position[place + 1 :])
                assert text.endswith("]")


def check_longest(module):
    """No game has six whole suits beside six empty columns, and a full waste too."""
    tops, bottoms = ([0] + [CARDS[name]] * 6 + [0] * 6 for name in ("AS", "KS"))
    wanted = bytearray([CARDS["AS"]] * 8)
    text = module.as_json(True, True, 104, [CARDS["AS"]] * 104, wanted, tops, bottoms)
    assert text.count("x") == 6 * 6 * 12


CHECKS = [check_twins, check_junk, check_longest]


@pytest.mark.parametrize("check", CHECKS)
def test_the_module_as_it_was_built(in_c, check):
    check(in_c)


def test_the_module_under_sanitizers(tmp_path):
    gcc, built = program("gcc"), tmp_path / "_position_text.so"
    source = Path(position_text.__file__).with_name("_position_text.c")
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
    spec = importlib.util.spec_from_file_location("_position_text", sys.argv[1])
    sanitized = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sanitized)
    for check in CHECKS:
        check(sanitized)
