"""Card sets: any cards of the two decks as one integer, so that + and - add and remove cards.

Each card has two bits, which count its copies. Each suit has 32 bits.
"""

from busyaces.game.cards import CARDS

ONE_COPY = [1 << 2 * card for card in range(64)]  # The set of just one card, indexed by card.
SUIT_MASK = (1 << 32) - 1


def card_set(cards: bytes | list[int]) -> int:
    return sum([ONE_COPY[card] for card in cards])


ALL_CARDS = 2 * card_set(list(CARDS.values()))


def copies(cards: int, card: int) -> int:
    return cards >> 2 * card & 3
