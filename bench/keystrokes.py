"""How many keys the expert's games take over netcat: python -m bench.keystrokes [DEALS]"""

import sys
from statistics import mean

from busyaces import Game
from busyaces_client.bots.local import built_in_bots
from tests.typist import keystrokes, lines_for


def main(deals: int) -> None:
    expert = built_in_bots()["expert"]
    plain, typed = [], []
    for seed in range(1, deals + 1):
        game = Game(seed)
        while game.status == "playing" and (move := expert(game)):
            game.advance([move])
        if game.status == "won":
            plain.append(keystrokes(move.text for move in game.history))
            typed.append(keystrokes(lines_for(game)))
    print(f"{len(typed)} wins: {mean(plain):.0f} keys in plain notation, {mean(typed):.0f} at best")
    print(f"the most is {max(typed)}, and {sum(keys < 700 for keys in typed)} are under 700")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
