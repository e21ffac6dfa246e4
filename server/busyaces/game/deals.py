"""From a seed to its 104 cards. A seed's deal must never change."""

import random
from functools import lru_cache
from hashlib import sha256

from busyaces.game.cards import CARDS, DECK_SIZE, RANKS


def _two_decks(suits: str) -> list[int]:
    return [CARDS[rank + suit] for suit in suits for rank in RANKS] * 2


_NUMBER_DECK = _two_decks("CSHD")
_WORD_DECK = _two_decks("CDHS")
_CARD_NUMBERS = [b":%d" % number for number in range(DECK_SIZE)]
_FIRST_TWISTER_DEAL = 32000


@lru_cache(maxsize=256)  # In a tournament, many players are dealt the same cards in turn.
def deal(seed: str) -> bytes:
    """The cards in the order dealt, for a seed that `parse_seed` gave."""
    return _numbered(int(seed)) if seed.isdigit() else _worded(seed.encode())


def _numbered(number: int) -> bytes:
    """PySolFC's shuffle, so that deal numbers mean the same in both programs."""
    deck = _NUMBER_DECK.copy()
    if number < _FIRST_TWISTER_DEAL:
        state = number
        for i in range(DECK_SIZE - 1, 0, -1):
            state = (214013 * state + 2531011) & 0x7FFFFFFF  # Bit 31 is never read.
            j = (state >> 16) % (i + 1)
            deck[i], deck[j] = deck[j], deck[i]
    else:
        # Python promises that `random()` stays the same across versions. `shuffle` may not.
        fraction = random.Random(number).random
        for i in range(DECK_SIZE - 1, 0, -1):
            j = int((i + 1) * fraction())
            deck[i], deck[j] = deck[j], deck[i]
    return bytes(deck)[::-1]


def _worded(word: bytes) -> bytes:
    digests = [sha256(word + number).digest() for number in _CARD_NUMBERS]
    return bytes([_WORD_DECK[i] for i in sorted(range(DECK_SIZE), key=digests.__getitem__)])
