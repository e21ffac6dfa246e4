"""The `ok` line that follows a move, in every detail and format, written straight from the game.

It is what `encode` gives for the same `GameLine`, and a test holds it to that. Building the struct
and walking its fields would cost twenty times as much as the move itself.
"""

from collections.abc import Sequence
from operator import getitem, itemgetter

from busyaces.game.cards import NAMES, NONE
from busyaces.game.legal_moves import LegalMoves, columns_by_top
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING
from busyaces.game.view import CARD_BELOW, RUNS
from busyaces.protocol.reply_style import Format

_RANKS = "".join(name[0] for name in NAMES).encode().ljust(256)
_SUITS = "".join(name[-1] for name in NAMES).encode().ljust(256)


class _Spelling:
    """How one format writes the piles. Every list's last item is followed by a comma."""

    def __init__(self, quote: str, no_card: str, column: str, no_column: str) -> None:
        self.cards = [no_card, *(f"{quote}{name}{quote}" for name in NAMES[1:])]
        self.columns = [
            [
                column % ",".join(f"{quote}{name}{quote}" for name in run) or no_column
                for run in runs
            ]
            for runs in RUNS
        ]
        self.legal = LegalMoves(lambda moves: "".join(f"{quote}{m.text}{quote}," for m in moves))
        self.any_card = f"{quote}??{quote},".encode()
        self.rank_at = slice(len(quote), None, len(self.any_card))
        self.suit_at = slice(len(quote) + 1, None, len(self.any_card))


_TEXT = _Spelling("", "-", "%s", "-")
_JSON = _Spelling('"', "null", "[%s]", "[]")


class MoveReplies:
    """A move changes little, so each pile's text is kept until the pile differs."""

    __slots__ = (
        *("_between", "_bottoms", "_columns", "_foundations", "_is_json", "_spelling", "_tableau"),
        *("_tops", "_variant", "_wanted", "_with_position"),
    )

    def __init__(self, format: Format, *, with_position: bool) -> None:
        self._is_json, self._with_position = format == Format.JSON, with_position
        self._spelling = _JSON if self._is_json else _TEXT
        self._tops: list[int] | None = None
        self._bottoms: list[int] | None = None
        self._wanted: bytearray | None = None
        self._variant = ""

    def line(
        self,
        game: Game,
        move: Move | None,
        card: int,
        clock_left: float | None = None,
        reason: str | None = None,
        moves: Sequence[Move] | None = None,
    ) -> str:
        more = ""
        if reason:
            more = f',"reason":"{reason}"' if self._is_json else f" reason={reason}"
        if self._is_json:
            if clock_left is not None:
                more += f',"clock_left":{clock_left}'
            if moves is not None:
                more += ',"moves":[' + ",".join([f'"{one.text}"' for one in moves]) + "]"
            if self._with_position:
                more += self.position(game)
            last = f'"{move.text}","card":"{NAMES[card]}"' if move else 'null,"card":null'
            return (
                f'{{"type":"ok","n":{game.n},"status":"{game.status!s}","score":{game.score},'
                f'"move":{last}{more}}}\n'
            )
        if clock_left is not None:
            more += f" clock_left={clock_left}".removesuffix(".0")
        if moves is not None:
            more += " moves=" + (",".join([one.text for one in moves]) or "-")
        if self._with_position:
            more += self.position(game)
        return (
            f"ok n={game.n} status={game.status!s} score={game.score} "
            f"move={move.text if move else '-'} card={NAMES[card]}{more}\n"
        )

    def position(self, game: Game) -> str:
        """The fields from `stock` to `legal`, each with the space or comma that goes before it."""
        spelling, stock = self._spelling, len(game.stock)
        waste, wanted, tops, bottoms = game.piles()
        if tops != self._tops or bottoms != self._bottoms or game.variant != self._variant:
            self._tops, self._bottoms, self._variant = tops.copy(), bottoms.copy(), game.variant
            self._columns = columns_by_top(tops)
            self._between = spelling.legal.between_columns(
                self._columns, tops, bottoms, game.variant
            )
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
