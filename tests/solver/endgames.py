"""Small endgames, and a search of them that tries every legal move and prunes nothing."""

import random
from collections import Counter, deque
from functools import cache

from busyaces.game.cards import CARDS
from busyaces.game.view import View


class TooLarge(Exception):
    pass


def endgame(seed, variant):
    """A view with no column empty, and its stock in draw order."""
    rng = random.Random(seed)
    runs = []
    while len(runs) != 12:
        pairs = [sorted((rng.randint(0, 5), rng.randint(0, 2)), reverse=True) for _ in range(4)]
        left = Counter(2 * list(CARDS.values()))
        left.subtract(16 * s + r + 1 for s in range(4) for top in pairs[s] for r in range(top))
        # What the foundations want lies at the bottom of the waste, or the table would just go up.
        keys = [16 * s + top + 1 for s in range(4) for top in pairs[s]]
        keys = [card for card in left.elements() if card in keys]
        left.subtract(keys)
        cards = list(left.elements())
        rng.shuffle(cards)
        held = rng.randint(6, 12)
        runs = []
        for card in sorted(cards[held:], reverse=True):
            holders = [run for run in runs if run[0] == card + 1]
            if holders and rng.random() < 0.96:
                rng.choice(holders)[0] = card
            else:
                runs.append([card, card])
    rng.shuffle(keys)
    stock = rng.randint(0, 5)
    foundations = bytes(top and 16 * s + top for s in range(4) for top in pairs[s])
    tops, bottoms = (bytes([0, *ends]) for ends in zip(*runs, strict=True))
    view = View(variant, stock, bytes(keys + cards[stock:held]), foundations, tops, bottoms)
    return view, bytes(cards[:stock])


def last_cards(seed, variant):
    """A view with nothing left but the top clubs, none of them on a column, and its stock."""
    rng = random.Random(seed)
    high, low = rng.randint(8, 10), rng.randint(7, 8)
    cards = [*range(high + 1, 14), *range(low + 1, 14)]
    rng.shuffle(cards)
    stock = rng.randint(4, len(cards))
    foundations = bytes([high, low, 29, 29, 45, 45, 61, 61])
    view = View(variant, stock, bytes(cards[stock:]), foundations, bytes(13), bytes(13))
    return view, bytes(cards[:stock])


def successors(position, soft):
    """Each position one move away, with 1 if that is a move to a column."""
    stock, waste, wanted, columns = position
    if stock:
        yield 0, (stock[1:], waste + stock[:1], wanted, columns)
    picks = [((waste[-1],), waste[:-1], columns)] if waste else []
    for i, column in enumerate(columns):
        for count in range(1, len(column) + 1 if soft else 2):
            rest = (column[:-count],) if count < len(column) else ()
            picks.append((column[-count:], waste, columns[:i] + rest + columns[i + 1 :]))
    for cards, left, others in picks:
        if len(cards) == 1 and cards[0] in wanted:
            i = wanted.index(cards[0])
            with_card_up = tuple(sorted((*wanted[:i], cards[0] + 1, *wanted[i + 1 :])))
            yield 0, (stock, left, with_card_up, tuple(sorted(others)))
        for i, column in enumerate(others):
            if column[-1] == cards[0] + 1:
                built = (*others[:i], column + cards, *others[i + 1 :])
                yield 1, (stock, left, wanted, tuple(sorted(built)))
        if len(columns) < 12:
            yield 1, (stock, left, wanted, tuple(sorted((*others, cards))))


def _start(view, stock):
    ends = zip(view.tops, view.bottoms, strict=True)
    columns = [tuple(range(bottom, top - 1, -1)) for top, bottom in ends if top]
    return stock, view.waste, tuple(sorted(view.wanted())), tuple(sorted(columns))


def can_win(view, stock, most):
    """Columns alone always come out, so clearing stock and waste is a win."""
    positions = [_start(view, stock)]
    seen = set(positions)
    while positions:
        if not (positions[-1][0] or positions[-1][1]):
            return True
        found = {after for _, after in successors(positions.pop(), view.variant == "soft")} - seen
        seen |= found
        positions += sorted(found, key=lambda p: (-len(p[1]) - 2 * len(p[0]), -len(p[3]), p))
        if len(seen) > most:
            raise TooLarge
    return False


def fewest_to_columns(view, stock, most):
    queue, done = deque([(0, _start(view, stock))]), set()
    while len(done) < most:
        moves, position = queue.popleft()
        if not (position[0] or position[1]):
            return moves
        if position not in done:
            done.add(position)
            for cost, after in successors(position, view.variant == "soft"):
                (queue.append if cost else queue.appendleft)((moves + cost, after))
    raise TooLarge


@cache
def decided(variant, count=60, most=600):
    """Endgames, each with whether plain search wins it. Those too large for it are left out."""
    found = []
    for seed in range(count):
        view, stock = endgame(seed, variant)
        try:
            found.append((view, stock, can_win(view, stock, most)))
        except TooLarge:
            continue
    return found
