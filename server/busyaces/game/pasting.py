"""Taking off a line of a journal what mail programs and numbered lists put on it.

None of that is a move or a header's name, so no journal that is valid as it stands changes.
"""

import re

_MOVE_START = r"(?:[dwuDWU]|[0-9]+[-\u2010-\u2014\u2212])"
_NUMBER = re.compile(rf"(?<![^\s,])\(?[0-9]{{1,5}}[.):](?=\s|$|{_MOVE_START})")
_BULLET = re.compile(rf"^\s*[-*\u2022]\s+(?={_MOVE_START})")
_BARE_NUMBER = re.compile(rf"\s*([0-9]{{1,5}})[\s,;]+(?={_MOVE_START})")


def unquoted(line: str) -> str:
    return line.lstrip("> \t\xa0")


def unnumbered(line: str, next_move: int | None = None) -> str:
    """`1. d 2) w-11` becomes `d w-11`.

    A number with no mark after it may be a slip, so it goes only if it is that of the `next_move`.
    """
    if (bare := _BARE_NUMBER.match(line)) and int(bare[1]) == next_move:
        line = line[bare.end() :]
    return _NUMBER.sub("", _BULLET.sub("", line))
