"""Reading one move as its keys are pressed, where no Enter says that it is whole.

Here `12` is always a column, and `3-7` carries a run if that is what fits.
"""

import re

from busyaces.game.cards import CARDS, rank_of
from busyaces.game.moves import parse_move
from busyaces.game.typed_moves.meaning import moves_for, spots_of
from busyaces.game.typed_moves.places import COLUMN_PLACES, Spot, cards_at
from busyaces.game.typed_moves.reading import CARD, COLUMN, place_or_card, read_word
from busyaces.game.view import View

# The longest source is taken, so 12 is a column, and from column 1 to column 2 is 1-2.
_KEYS = re.compile(
    rf"(?P<card>{CARD})-?(?P<onto>{CARD}|[tjqkf]|[0-9]+)?"
    rf"|(?P<pile>w|{COLUMN})-?(?:(?P<to>f|[0-9]+)(?P<run>x[0-9]*)?)?"
    r"|[atjqk]"
)


def begins_move(keys: str) -> bool:
    """Whether the keys are a move, or the start of one."""
    return _KEYS.fullmatch(keys.lower()) is not None


def target_of(keys: str) -> str | None:
    parts = _KEYS.fullmatch(keys.lower())
    return (parts["onto"] or parts["to"]) if parts else None


def picked_by(view: View, keys: str) -> list[Spot]:
    """What the keys' source stands for. A card may lie in two places."""
    parts = _KEYS.fullmatch(keys.lower())
    source = parts and (parts["card"] or parts["pile"])
    return spots_of(view, place_or_card(source)) if source else []


def may_continue(view: View, keys: str) -> bool:
    """Whether a further key could change the move."""
    parts = _KEYS.fullmatch(keys.lower())
    if not parts:
        return False
    target = parts["onto"] or parts["to"]
    if not target or parts["run"] or target in ("1", *"tjqk"):
        return True
    if parts["card"]:
        # A suit may follow, as in 5h-6h.
        return target == str(rank_of(CARDS[place_or_card(parts["card"])]) + 1) and int(target) <= 10
    cards = cards_at(view, parts["pile"])
    if len(cards) > 1 and target in COLUMN_PLACES and target != parts["pile"]:
        below = cards_at(view, target)
        return not below or below[0] - 1 in cards[1:]  # A length may follow, as in 3-7x4.
    return False


def moves_for_keys(view: View, keys: str) -> list[str]:
    keys = keys.lower()
    run = ""
    if (parts := _KEYS.fullmatch(keys)) and (source := parts["card"] or parts["pile"]):
        run = parts["run"] or ""
        keys = f"{source}-{parts['onto'] or parts['to'] or ''}{run}".removesuffix("-")
    typed = read_word(keys, is_run=True)._replace(rival=None)
    return moves_for(view, typed._replace(cards=parse_move(keys).count) if run else typed)
