"""A position's fields, from `stock` to `legal`, as text or JSON, where C does not write them."""

from functools import cache
from operator import getitem, itemgetter

from busyaces.game.cards import NAMES, NONE
from busyaces.game.legal_moves import LegalMoves, columns_by_top
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.game.view import CARD_BELOW, RUNS

_RANKS = "".join(name[0] for name in NAMES).encode().ljust(256)
_SUITS = "".join(name[-1] for name in NAMES).encode().ljust(256)


class _Spelling:
    """How one format writes the piles."""

    def __init__(self, quote: str, no_card: str, column: str) -> None:
        self.cards = [no_card, *(f"{quote}{name}{quote}" for name in NAMES[1:])]
        self.columns = [
            [column % ",".join(f"{quote}{name}{quote}" for name in run) or "-" for run in runs]
            for runs in RUNS
        ]
        self.legal = LegalMoves(lambda moves: "".join(f"{quote}{m.text}{quote}," for m in moves))
        self.any_card = f"{quote}??{quote},".encode()
        self.rank_at = slice(len(quote), None, len(self.any_card))
        self.suit_at = slice(len(quote) + 1, None, len(self.any_card))


@cache
def _spelling(is_json: bool) -> _Spelling:
    return _Spelling('"', "null", "[%s]") if is_json else _Spelling("", "-", "%s")


class PositionText:
    """A move changes little, so the text of the columns and foundations is kept until they do."""

    __slots__ = (
        *("_between", "_bottoms", "_columns", "_foundations", "_is_json", "_soft", "_spelling"),
        *("_tableau", "_tops", "_wanted"),
    )

    def __init__(self, is_json: bool) -> None:
        self._is_json = is_json
        self._spelling = _spelling(is_json)
        self._tops: list[int] = []
        self._bottoms: list[int] = []
        self._wanted = bytearray()
        self._soft = False

    def fields(self, game: Game) -> str:
        """Each comes with the space or the comma that goes before it."""
        waste, wanted, tops, bottoms = game.piles()
        spelling, soft, stock = self._spelling, game.variant == "soft", len(game.stock)
        if tops != self._tops or bottoms != self._bottoms or soft is not self._soft:
            self._tops, self._bottoms, self._soft = tops.copy(), bottoms.copy(), soft
            self._columns = columns_by_top(tops)
            self._between = spelling.legal.between_columns(self._columns, tops, bottoms, soft)
            _, *columns = map(getitem, itemgetter(*bottoms)(spelling.columns), tops)
            self._tableau = ("," if self._is_json else "/").join(columns)
        if wanted != self._wanted:
            self._wanted = wanted.copy()
            self._foundations = ",".join(itemgetter(*wanted.translate(CARD_BELOW))(spelling.cards))
        legal = turned = ""
        if game.status is PLAYING:
            first = spelling.legal.first(self._columns, wanted, waste[-1] if waste else NONE, stock)
            legal = (first + self._between)[:-1]
        if waste:
            cards, text = bytes(waste), bytearray(spelling.any_card * len(waste))
            text[spelling.rank_at] = cards.translate(_RANKS)
            text[spelling.suit_at] = cards.translate(_SUITS)
            turned = text.decode()[:-1]
        if self._is_json:
            return (
                f',"stock":{stock},"waste":[{turned}],"foundations":[{self._foundations}],'
                f'"tableau":[{self._tableau}],"legal":[{legal}]'
            )
        return (
            f" stock={stock} waste={turned or '-'} foundations={self._foundations} "
            f"tableau={self._tableau} legal={legal or '-'}"
        )
