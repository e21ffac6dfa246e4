"""The rules: the one place where a move is judged and made."""

from collections.abc import Sequence

from busyaces.game.cards import ACE, ACES, DECK_SIZE, NAMES, NONE, rank_of
from busyaces.game.deals import deal
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.illegal_moves import why_illegal
from busyaces.game.moves import COLUMNS, DRAW, MAX_MOVES, UNDO, WASTE, Move, parse_move
from busyaces.game.seeds import parse_seed, parse_variant
from busyaces.game.status import DECLARED_ENDS, PLAYING, Status
from busyaces.game.view import CARD_BELOW, View

_OVER = {
    Status.WON: "the game is over: it is won",
    Status.LOST: "the game is over: it is lost, as no move can make progress",
    Status.RESIGNED: "the game is over: it was resigned",
    Status.TIMEOUT: "the game is over: its time ran out",
}
_ACES_WANTED = bytes(ace for ace in ACES for _ in range(2))


class Game:
    """One game of Busy Aces.

    Promised: `legal`, `play`, `copy`, `seed`, `variant`, `status`, `score` and `n`.
    """

    __slots__ = (
        "_bottoms",
        "_raised",
        "_scanned",
        "_standing",
        "_tops",
        "_wanted",
        "_waste",
        "history",
        "n",
        "score",
        "seed",
        "status",
        "stock",
        "undos",
        "variant",
    )

    def __init__(self, seed: str | int, variant: str = "classic") -> None:
        if seed is None:  # As text it would be a seed, and always the same deal.
            raise TypeError("Game needs a seed such as 1 or 'xmas', not None")
        self.seed = parse_seed(str(seed))
        self.variant = parse_variant(variant)
        cards = deal(self.seed)
        self.stock = bytearray(cards[:11:-1])  # The next card is last.
        self._waste: list[int] = []
        self._tops = [NONE, *cards[:12]]
        # The card that each foundation takes next. The first of a pair is never the lower.
        self._wanted = bytearray(_ACES_WANTED)
        self._raised: list[int] = []  # The cards on the foundations, in the order played.
        for column, card in enumerate(cards[:12], 1):
            if rank_of(card) == ACE:
                self._tops[column] = NONE
                self._wanted[self._wanted.find(card)] += 1
                self._raised.append(card)
        self._bottoms = self._tops.copy()
        self.history: list[Move] = []
        # The moves not taken back, among the first `_scanned`. Only an undo updates them.
        self._standing: list[Move] = []
        self._scanned = 0
        self.n = self.undos = 0
        self.score = len(self._raised)
        self.status = PLAYING

    @classmethod
    def in_position(
        cls, view: View, stock: bytearray, n: int, status: Status, last: tuple[Move, int] | None
    ) -> "Game":
        """A game with no seed, for simulation. `last` is the move that led here, with its card."""
        move, card = last or (UNDO, NONE)
        game = cls.__new__(cls)
        game.seed = None  # type: ignore[assignment]  # Only bots meet such a game.
        game.variant, game.stock, game.status = view.variant, stock, status
        game._waste, game._wanted = list(view.waste), bytearray(view.wanted())
        game._tops, game._bottoms = list(view.tops), list(view.bottoms)
        game.score = sum(map(rank_of, view.foundations))
        # The past is unknown, so these only have the right length and the right last item.
        game._raised, game.history = [card] * game.score, [move] * n
        game._standing, game._scanned = [], n  # So an undo goes back no further than here.
        game.n, game.undos = n, 0
        return game

    def __repr__(self) -> str:
        return f"<Game {self.seed} {self.variant} n={self.n} {self.status} score={self.score}>"

    def legal(self) -> list[str]:
        """Every legal move but `u`. Empty once the game is over."""
        return [move.text for move in self.view().legal()] if self.status is PLAYING else []

    def play(self, move: str) -> str:
        """Make a move and name the card moved or turned, or raise `Refusal`."""
        return NAMES[self.advance((parse_move(move),))]

    def copy(self) -> "Game":
        twin = Game.__new__(Game)
        for name in self.__slots__:
            value = getattr(self, name)
            setattr(twin, name, value.copy() if type(value) in (list, bytearray) else value)
        return twin

    __copy__ = copy

    def view(self) -> View:
        return View(
            self.variant,
            len(self.stock),
            bytes(self._waste),
            bytes(self._wanted).translate(CARD_BELOW),
            bytes(self._tops),
            bytes(self._bottoms),
        )

    def piles(self) -> tuple[list[int], bytearray, list[int], list[int]]:
        """The waste, `wanted`, tops and bottoms, as in a `View` but not copied. Only read them."""
        return self._waste, self._wanted, self._tops, self._bottoms

    def last_move(self) -> tuple[Move, int] | None:
        """The move that led here and its card. None after an undo or a declared end."""
        if not self.history or (move := self.history[-1]) is UNDO or self.status in DECLARED_ENDS:
            return None
        if move is DRAW:
            return move, self._waste[-1]
        return move, self._tops[move.target] + move.count - 1 if move.target else self._raised[-1]

    def end(self, status: Status) -> None:
        """End a game that is being played, in a way that its moves do not show."""
        assert status in DECLARED_ENDS
        if self.status is PLAYING:
            self.status = status

    def reopen(self) -> None:
        """Take back a resignation or a timeout, so that the solver can play on from there."""
        if self.status in DECLARED_ENDS:
            self.status = PLAYING

    def require_playing(self) -> None:
        if self.status is not PLAYING:
            raise Refusal(ErrorCode.GAME_OVER, _OVER[self.status])

    def advance(self, moves: Sequence[Move]) -> int:
        """Make the moves and give the last card moved (of a run, the deepest).

        The first that is refused raises `Refusal` with its number. Those before it stay made.

        This is one flat loop over local names because replay spends its time here.
        `tests/game/plain.py` has the same rules written plainly, and the two are compared.
        """
        if self.status is not PLAYING and self.status in DECLARED_ENDS:
            raise self._refusal(None)
        n = self.n
        end = n + len(moves)
        if end > MAX_MOVES:
            self.advance(moves[: MAX_MOVES - n])
            raise self._refusal(None)
        stock, waste, tops = self.stock, self._waste, self._tops
        bottoms, wanted, raised = self._bottoms, self._wanted, self._raised
        card = NONE
        self.history += moves
        for move in moves:
            if move is DRAW:
                if not stock:
                    break
                card = stock.pop()
                waste.append(card)
                n += 1
                continue
            source = move.source
            target = move.target
            if source == WASTE:
                if not waste:
                    break
                top = card = waste[-1]
            elif move is UNDO:
                if not (card := self._undo(n)):
                    break
                n += 1
                continue
            else:
                top = card = tops[source]
                if not card:
                    break
                if target:
                    # Only these moves are left in a lost game, so only they need the test.
                    if not stock and self._is_lost():
                        break
                    if move.count > 1:
                        card += move.count - 1
                        if card > bottoms[source] or self.variant != "soft":
                            break
            if not target:
                place = card // 16 * 2  # The first of its suit's pair. `find` is slow to call.
                if wanted[place] != card and wanted[place := place + 1] != card:
                    break
                wanted[place] = card + 1
                raised.append(card)
            elif tops[target] == card + 1:
                tops[target] = top
            elif tops[target]:
                break
            else:
                tops[target] = top
                bottoms[target] = card
            if source == WASTE:
                waste.pop()
            elif card == bottoms[source]:
                tops[source] = bottoms[source] = NONE
            else:
                tops[source] = card + 1
            n += 1
        self.n = n
        self.score = len(raised)
        if stock:
            self.status = PLAYING
        else:
            won = self.score == DECK_SIZE
            self.status = Status.WON if won else Status.LOST if self._is_lost() else PLAYING
        if n < end:
            del self.history[n:]
            raise self._refusal(moves[n - end])
        return card

    def take_back_to(self, n: int) -> None:
        """Leave no trace of the moves after the first `n`. None of them may be an undo."""
        while self.n > n:
            self._take_back(self.history.pop())
            self.n, self.score, self.status = self.n - 1, len(self._raised), PLAYING

    def _refusal(self, move: Move | None) -> Refusal:
        """Why the next move is refused. None stands for any move at all."""
        n = self.n + 1
        if self.status is not PLAYING:
            return Refusal(ErrorCode.GAME_OVER, _OVER[self.status], n)
        if move is None:
            return Refusal(ErrorCode.LIMIT, f"a game takes {MAX_MOVES:,} moves at most", n)
        return Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(self.view(), move), n)

    def _is_lost(self) -> bool:
        """With the stock empty: is every move that is left circular?"""
        if not self._waste:
            return False  # Columns alone always come out.
        tops, wanted = self._tops, self._wanted
        turned = self._waste[-1]
        if turned in wanted or turned + 1 in tops or tops.count(NONE) > 1:
            return False
        # A move between columns that empties none leaves the same cards on top, so the cards
        # on top now are all that a column can ever be moved onto.
        soft = self.variant == "soft"
        for column in COLUMNS:
            top, bottom = tops[column], self._bottoms[column]
            if top in wanted:
                return False
            if bottom + 1 in tops and (soft or all(c in tops for c in range(top + 1, bottom + 1))):
                return False
        return True

    def _undo(self, n: int) -> int:
        """Take back the latest of the first `n` moves that stands. Gives its card, or NONE."""
        self._standing += self.history[self._scanned : n]
        self._scanned = n
        if not self._standing or len(self._raised) == DECK_SIZE:
            return NONE
        self._scanned += 1  # Past the undo itself.
        self.undos += 1
        return self._take_back(self._standing.pop())

    def _take_back(self, move: Move) -> int:
        """Reverse the latest move on the piles, and give its card."""
        if move is DRAW:
            self.stock.append(self._waste.pop())
            return self.stock[-1]
        tops, bottoms = self._tops, self._bottoms
        if move.target:
            top = tops[move.target]
            card = top + move.count - 1
            if card == bottoms[move.target]:
                tops[move.target] = bottoms[move.target] = NONE
            else:
                tops[move.target] = card + 1
        else:
            top = card = self._raised.pop()
            self._wanted[self._wanted.rfind(card + 1)] -= 1
        if move.source:
            tops[move.source] = top
            bottoms[move.source] = bottoms[move.source] or card
        else:
            self._waste.append(card)
        return card
