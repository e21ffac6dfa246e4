"""Cards as small numbers: 16 * suit + rank.

So `card + 1` is the next card up in the suit, a king has no such card, and 0 is free for "none".
"""

RANKS = "A23456789TJQK"
SUITS = "CDHS"
NONE = 0
ACE = 1
KING = 13
DECK_SIZE = 104

CARDS = {
    rank + suit: 16 * s + r for s, suit in enumerate(SUITS) for r, rank in enumerate(RANKS, ACE)
}
_NAME_OF = {card: name for name, card in CARDS.items()}
NAMES = tuple(_NAME_OF.get(card, "-") for card in range(64))
ACES = tuple(CARDS["A" + suit] for suit in SUITS)


def rank_of(card: int) -> int:
    return card & 15


def suit_of(card: int) -> int:
    return card >> 4
