"""The shortest way to type a given game, with one thing asked for on each line."""

from contextlib import suppress

from busyaces import Game, Refusal
from busyaces.game.cards import NAMES
from busyaces.game.moves import DRAW
from busyaces.game.typed_moves import plan_line, read_line
from busyaces.game.typed_moves.places import cards_at, places_of
from busyaces.game.typed_moves.whole_lines import plan_sending_up


def keystrokes(lines):
    return sum(len(line) + 1 for line in lines)  # Enter counts too.


def lines_for(finished):
    """Lines that make exactly the moves of that game. None holds two draws, or looks past one."""
    game, moves = Game(finished.seed, finished.variant), finished.history
    best = {0: []}
    for n, move in enumerate(moves):
        for text, made in _meanings(game, move):
            if made and made == moves[n : n + len(made)]:
                lines = [*best[n], text]
                best[n + len(made)] = min(best.get(n + len(made), lines), lines, key=keystrokes)
        game.advance([move])
    return best[len(moves)]


def _meanings(game, move):
    yield move.text, [move]
    if move is DRAW:
        return
    yield "a", plan_sending_up(game)
    source, target = places_of(move)
    cards = [NAMES[card].lower() for card in cards_at(game.view(), source)]
    runs = [f"{card}{column}" for card in cards[1:] for column in range(1, 13)]
    for text in (source, source + target, *cards, *runs):
        with suppress(Refusal):
            yield text, plan_line(game, read_line(text))
