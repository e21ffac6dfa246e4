"""Fit a network's weights by self-play, on the word seeds fit-1, fit-2 and so on.

Needs a C++17 compiler. The weights replace those in the package, unless --out names a file.

It learns from its own results by temporal differences. The floating-point sums differ between
processors, so a new fit gives other weights.
"""

import argparse
import os
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

from busyaces.game.deals import deal
from busyaces.solver.expert import evaluation, network
from busyaces.solver.shortest import stock_features

HERE = Path(__file__).parent
# For each network: the module of its features, the games to play, and the initial learning rate.
PLANS = {"expert": (evaluation, 320_000, 0.0015), "length": (stock_features, 150_000, 0.002)}


def compiled(name: str, folder: str) -> Path:
    layout = PLANS[name][0]
    constants = layout.SUIT_ROWS | layout.BOARD_ROWS
    constants |= {"SUIT_LANES": network.SUIT_LANES, "BOARD_LANES": network.BOARD_LANES}
    header = Path(folder, "layout.h")
    header.write_text("".join(f"constexpr int {k} = {v};\n" for k, v in constants.items()))
    program = Path(folder, name)
    flags = [
        "-std=c++17",
        "-O3",
        "-march=native",
        "-ffast-math",
        "-fno-strict-aliasing",
        "-include",
        header,
    ]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *flags, HERE / f"{name}.cpp", "-o", program], check=True)
    return program


def fitted(program: Path, games: int, rate: float) -> list[float]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, str(games), str(rate)], **pipes) as player:
        for number in range(1, games + 1):
            player.stdin.write(deal(f"fit-{number}"))
        data, _ = player.communicate()
    if player.returncode:
        raise SystemExit(f"self-play failed with status {player.returncode}")
    return [weight for (weight,) in struct.iter_unpack("f", data)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=PLANS)
    parser.add_argument("--games", type=int)
    parser.add_argument("--rate", type=float)
    parser.add_argument("--out", type=Path)
    asked = parser.parse_args()
    layout, games, rate = PLANS[asked.network]
    if asked.games is not None and asked.games < 20:
        parser.error("--games is 20 at least")
    with tempfile.TemporaryDirectory() as folder:
        weights = fitted(compiled(asked.network, folder), asked.games or games, asked.rate or rate)
    stored = struct.pack(f"<{len(weights)}h", *(round(w * network.SCALE) for w in weights))
    out = asked.out or Path(layout.__file__).with_name(f"{asked.network}.weights")
    out.write_bytes(zlib.compress(stored, 9))


if __name__ == "__main__":
    main()
