"""From typed text to `TypedMove`s, with no look at the table."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from busyaces.game.cards import CARDS, rank_of
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import DRAW, MOVES, PLAIN_SIGNS, UNDO, Move, parse_move
from busyaces.text import is_number, quoted

MAX_LINE_MOVES = 1000  # Counting each undo of `undo 3`, and each single move of a run.

CARD = r"(?:10|[2-9atjqk])[cdhs]"
COLUMN = r"1[0-2]|[1-9]"

_SIGNS = PLAIN_SIGNS | str.maketrans("\u2663\u2666\u2665\u2660\u2192>;", "cdhs--,", "\ufe0f")
_MOVE_LIKE = re.compile(
    r"(?:d+|u+|draw|undo|move|run|wf?|f|(?:[atjqk][cdhs]){1,2}f?)(?:$|[^a-z])"
    r"|[0-9]|[^\x00-\x7f]+-"
)
_JOINT = re.compile(r" (?:to|onto|on) | ?-+ ?")
_UP = re.compile(r"(?<=[ -])(?:up|foundations?)(?= |$)")
_DRAW_OR_UNDO = re.compile(r"(d+|u+|draw|undo)([0-9]*)")
_CARD = re.compile(CARD)
_RANK = re.compile(r"10|[2-9atjqk]")
_SOURCE = re.compile(rf"{CARD}|{COLUMN}|w")
_TARGET = re.compile(rf"{CARD}|{COLUMN}|f")
_PILE_TARGET = re.compile(rf"(?:{COLUMN}|f)(?:x[0-9]+)?")
# These take any number, so that `13 1` is refused as one move and not played as two.
_FIRST_OF_TWO = re.compile(rf"{CARD}|[0-9]+|w")
_SECOND_OF_TWO = re.compile(rf"{CARD}|(?:[0-9]+|f)(?:x[0-9]+)?")
_PILES = re.compile(r"(?:[0-9]+|[wf])-(?:[0-9]+|[wf])(?:x[0-9]+)?")


class TypedMove(NamedTuple):
    """One thing that a player asked for. It may take several moves."""

    text: str
    plain: Move | None = None  # Set if the text says which move it is, whatever the table.
    times: int = 1  # How often the plain move is made.
    source: str = ""  # A place, or a card's name.
    target: str = ""  # The same, or nothing for the best place.
    cards: int = 0  # The length of the run, if it was given.
    rival: "TypedMove | None" = None  # What else the text means, if the table allows that.


def is_move_like(text: str) -> bool:
    return _MOVE_LIKE.match(text[:100].lower().translate(_SIGNS)) is not None


def read_line(text: str) -> list[TypedMove]:
    """The moves on a line. Spaces part them where that is clear, and commas always do."""
    found: list[TypedMove] = []
    for part in text.lower().translate(_SIGNS).split(","):
        joined = _JOINT.sub("-", _UP.sub("f", " ".join(part.split())))
        found += _read_words(deque(joined.split()))
    return found


def read_word(word: str, *, is_run: bool = False) -> TypedMove:
    """A source, with or without a target, in lower case and with no space."""
    if _SOURCE.fullmatch(word):
        rival = TypedMove("1-2", source="1", target="2", cards=1) if word == "12" else None
        return TypedMove(word, source=place_or_card(word), rival=rival)
    if "-" not in word:
        first, *others = with_dash(word)
        if others:
            raise could_mean(word, first, *others)
        word = first
    source, _, target = word.partition("-")
    if _PILES.fullmatch(word):
        move = parse_move(word)
        if not is_run:
            return TypedMove(word, move)
        count = move.count if move.count > 1 else 0
        return TypedMove(word, source=source, target=target.partition("x")[0], cards=count)
    if _SOURCE.fullmatch(source) and _TARGET.fullmatch(target):
        return TypedMove(word, source=place_or_card(source), target=place_or_card(target))
    raise _not_a_move(word)


def with_dash(word: str) -> list[str]:
    """Each move that a word such as `w11` can be, with its dash put back. There is one at least."""
    found = [
        f"{word[:cut]}-{word[cut:]}"
        for cut in (1, 2, 3)
        if _SOURCE.fullmatch(word[:cut])
        and (
            _PILE_TARGET.fullmatch(word[cut:])
            or (_CARD.fullmatch(word[:cut]) and _CARD.fullmatch(word[cut:]))
        )
    ]
    if not found:
        raise _not_a_move(word)
    return found


def place_or_card(word: str) -> str:
    return word.upper().replace("10", "T") if _CARD.fullmatch(word) else word


def could_mean(text: str, *choices: str) -> Refusal:
    return Refusal(
        ErrorCode.BAD_REQUEST, f"{quoted(text)} could mean {' or '.join(choices)}: type one of them"
    )


def _read_words(words: deque[str]) -> Iterator[TypedMove]:
    while words:
        word = words.popleft()
        if repeated := _DRAW_OR_UNDO.fullmatch(word):
            yield _draw_or_undo(repeated[1], repeated[2], words)
            continue
        is_run = word == "run"
        if is_run or word == "move":
            if not words or _DRAW_OR_UNDO.fullmatch(words[0]):
                forms = "run 3-7 or run 3-7x4" if is_run else "move 3 to 7 or move 5h on 6h"
                raise Refusal(ErrorCode.BAD_REQUEST, f"a {word} is written like {forms}")
            word = words.popleft()
        if words and _could_be_one_move(word, words[0]):
            yield _two_words(word, words.popleft(), words, is_run)
        elif words and words[0] in ("c", "d", "h", "s") and _RANK.fullmatch(word):
            raise _split_card(word, words[0])
        else:
            yield read_word(word, is_run=is_run)


def _could_be_one_move(first: str, second: str) -> bool:
    if _CARD.fullmatch(first) and _CARD.fullmatch(second):
        # The suit is left out, so that who tries 5H on 6C is told the rule.
        return rank_of(CARDS[place_or_card(first)]) + 1 == rank_of(CARDS[place_or_card(second)])
    return bool(_FIRST_OF_TWO.fullmatch(first) and _SECOND_OF_TWO.fullmatch(second))


def _two_words(source: str, target: str, rest: deque[str], is_run: bool) -> TypedMove:
    typed = read_word(f"{source}-{target}", is_run=is_run)
    if rest and _could_be_one_move(target, third := rest[0]):
        choices = [f"{source}-{target}, {third}", f"{source}, {target}-{third}"]
        choices.append(f"{source}, {target}, {third}")
        raise could_mean(f"{source} {target} {third}", *map(quoted, choices))
    if _CARD.fullmatch(target):
        alone = TypedMove(f"{source}, {target}", source=typed.source)
        return typed._replace(text=f"{source} {target}", rival=alone)
    return typed


def _draw_or_undo(verb: str, number: str, rest: deque[str]) -> TypedMove:
    move = MOVES[verb[0]]
    if not number and rest and is_number(rest[0]):
        starts_move = len(rest) > 1 and _could_be_one_move(rest[0], rest[1])
        if not starts_move:
            number = rest.popleft()
        elif len(verb) > 1 or move is UNDO:
            choices = f"{verb} {rest[0]}, {rest[1]}", f"{verb}, {rest[0]}-{rest[1]}"
            raise could_mean(f"{verb} {rest[0]} {rest[1]}", *map(quoted, choices))
    is_word = verb in ("draw", "undo")
    text = f"{verb} {number}".strip()
    if number and not is_word and verb != "u":
        counted = f"{'draw' if move is DRAW else 'undo'} {number}"
        raise could_mean(text, quoted(counted), quoted(f"{verb}, {number}"))
    times = (int(number) if is_number(number) else 0) if number else 1 if is_word else len(verb)
    if not 1 <= times <= MAX_LINE_MOVES:
        raise Refusal(
            ErrorCode.BAD_REQUEST,
            f"{quoted(text)} is not a move: it can be repeated 1 to {MAX_LINE_MOVES:,} times",
        )
    return TypedMove(text, move, times)


def _split_card(rank: str, suit: str) -> Refusal:
    text = f"{rank} {suit}"
    if suit == "d" and rank.isdigit():
        return could_mean(text, f"'{rank}d' (the card)", f"'{rank}, d' (column {rank}, and a draw)")
    return Refusal(
        ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a move: a card is one word, as {rank}{suit}"
    )


def _not_a_move(word: str) -> Refusal:
    if re.fullmatch(rf"(?:(?:w|{CARD})-?)?[0-9]+", word):
        cause = "columns are numbered 1 to 12"
    elif re.fullmatch(r"1[123]?[cdhs]", word):
        cause = "the ranks are A, 2 to 10, J, Q and K"
    else:
        cause = "moves look like d, 5h, 5h on 6h, w-7, 3-f and u"
    return Refusal(ErrorCode.BAD_REQUEST, f"{quoted(word)} is not a move: {cause}")
