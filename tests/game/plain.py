"""The rules written the slow, obvious way, on lists of card names, to check the fast ones."""

import copy

from busyaces.game.cards import NAMES
from busyaces.game.deals import deal

RANKS = "A23456789TJQK"


def follows(high, low):
    return high[1] == low[1] and RANKS.index(high[0]) == RANKS.index(low[0]) + 1


class PlainGame:
    def __init__(self, seed, variant="classic"):
        cards = [NAMES[card] for card in deal(seed)]
        self.variant = variant
        self.columns = [[] if card[0] == "A" else [card] for card in cards[:12]]
        self.foundations = [[card] for card in cards[:12] if card[0] == "A"]
        self.stock = cards[12:]
        self.waste = []
        self.before = None

    @property
    def score(self):
        return sum(map(len, self.foundations))

    def pile(self, name):
        return self.waste if name == "w" else self.columns[int(name) - 1]

    def legal(self):
        moves = ["d"] if self.stock else []
        for source in ["w", *range(1, 13)]:
            pile = self.pile(source)
            if pile and (
                pile[-1][0] == "A" or any(follows(pile[-1], f[-1]) for f in self.foundations)
            ):
                moves.append(f"{source}-f")
            most = len(pile) if self.variant == "soft" and source != "w" else min(len(pile), 1)
            for count in range(1, most + 1):
                for target, column in enumerate(self.columns, 1):
                    if target != source and (not column or follows(column[-1], pile[-count])):
                        moves.append(f"{source}-{target}" + (f"x{count}" if count > 1 else ""))
        return moves

    def after(self, move):
        if move == "u":
            return self.before
        game = copy.copy(self)
        game.before = self
        game.columns = [list(column) for column in self.columns]
        game.foundations = [list(pile) for pile in self.foundations]
        game.stock, game.waste = list(self.stock), list(self.waste)
        if move == "d":
            game.waste.append(game.stock.pop(0))
            return game
        route, _, count = move.partition("x")
        source, target = route.split("-")
        cards = [game.pile(source).pop() for _ in range(int(count or 1))][::-1]
        if target != "f":
            game.pile(target).extend(cards)
        elif cards[0][0] == "A":
            game.foundations.append(cards)
        else:
            next(f for f in game.foundations if follows(cards[0], f[-1])).extend(cards)
        return game

    def status(self):
        """Lost when no sequence of moves ever moves a card off the waste or to a foundation."""
        if self.score == 104:
            return "won"
        seen, frontier = set(), [self]
        while frontier:
            game = frontier.pop()
            if (key := str(game.columns)) in seen:
                continue
            seen.add(key)
            moves = game.legal()
            if any(move[0] in "dw" or move.endswith("f") for move in moves):
                return "playing"
            frontier += map(game.after, moves)
        return "lost"
