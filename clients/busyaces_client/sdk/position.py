"""A game's position as a typed object: reading one from a reply, and looking ahead from it."""

from collections.abc import Mapping
from random import Random
from typing import Any, NamedTuple

import msgspec

from busyaces.game.cards import CARDS, NAMES
from busyaces.game.errors import ErrorCode, Refusal, require_type
from busyaces.game.moves import DRAW, MOVES, parse_move
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces.game.view import View
from busyaces.protocol.encode import text_fields
from busyaces.text import counted, quoted

_NAME_OR_NONE = (None, *NAMES[1:])


class Recommendation(NamedTuple):
    move: str
    reason: str
    chance: float  # From 0 to 1: that the expert would win from here.


class Position(msgspec.Struct, frozen=True, kw_only=True):
    """What a player sees. Cards are names such as `TH`, and every pile is listed bottom first."""

    n: int
    status: str  # Not a `Status`, so that a word from a newer server is accepted.
    score: int
    stock: int
    waste: tuple[str, ...]
    foundations: tuple[str | None, ...]
    tableau: tuple[tuple[str, ...], ...]  # Column 1 is tableau[0].
    legal: tuple[str, ...]
    variant: str = "classic"
    move: str | None = None  # The move that led here, where known.
    card: str | None = None
    game: str | None = None
    key: str | None = None
    seed: str | None = None
    tournament: str | None = None
    deal: int | None = None
    clock_left: float | None = None
    reason: str | None = None
    round: int | None = None

    @property
    def unseen(self) -> list[str]:
        """The cards still in the stock, sorted by suit and rank."""
        return [NAMES[card] for card in view_of(self).unseen()]

    @classmethod
    def of(cls, game: Game) -> "Position":
        """What a bot would be shown of the game, so neither its seed nor its stock's order."""
        require_type(game, Game, "Position.of needs a game such as busyaces.Game(1)")
        return cls(**_shown(game))

    def after(self, move: str, card: str | None = None) -> "Position":
        """The position after a move, or `resign`. A draw needs the `card` that it turns.

        Raises `busyaces.Refusal` if that cannot happen here.
        """
        game = _game_in(self, bytearray(self.stock))  # No rule looks at the cards of the stock.
        game.require_playing()
        if move == "resign":
            game.end(Status.RESIGNED)
        else:
            parsed = parse_move(move)
            if parsed is DRAW and self.stock:
                game.stock[-1] = _card_to_draw(self, card)
            moved = NAMES[game.advance((parsed,))]
            if card not in (None, moved):
                raise Refusal(
                    ErrorCode.BAD_REQUEST, f"{move} moves {moved}: only a draw needs card="
                )
        return msgspec.structs.replace(self, **_shown(game))

    def advice(self) -> Recommendation:
        """The expert's move. Raises `busyaces.Refusal` after the end, and in a tournament."""
        # Imported late, since it is slow to load.
        from busyaces.solver.expert.advisor import advise, chance_to_win

        game = _game_in(self, bytearray(self.stock))
        game.require_playing()
        if self.tournament:
            raise Refusal(ErrorCode.DENIED, "there is no advice in a tournament's game")
        move, reason = advise(view := game.view())
        return Recommendation(move.text, reason, chance_to_win(view))

    def sample(self, rng: Random) -> Game:
        """A game in this position, with the unseen cards shuffled by `rng`. It has no seed."""
        if not hasattr(rng, "shuffle"):
            raise TypeError(f"sample needs a generator such as random.Random(1), not {rng!r}")
        stock = view_of(self).unseen()
        if len(stock) != self.stock:
            raise ValueError(
                f"not a position: its stock has {counted(self.stock, 'card')}, "
                f"but {len(stock)} are unseen"
            )
        rng.shuffle(stock)
        return _game_in(self, bytearray(stock))


def _shown(game: Game) -> dict[str, Any]:
    view, last = game.view(), game.last_move()
    return {
        "n": game.n,
        "status": game.status,
        "score": game.score,
        "stock": view.stock,
        "waste": tuple([NAMES[card] for card in view.waste]),
        "foundations": tuple([_NAME_OR_NONE[top] for top in view.foundations]),
        "tableau": tuple(view.tableau()),
        "legal": tuple([move.text for move in view.legal()]) if game.status is PLAYING else (),
        "variant": game.variant,
        "move": last and last[0].text,
        "card": last and NAMES[last[1]],
    }


def _game_in(position: Position, stock: bytearray) -> Game:
    move, card = MOVES.get(position.move or ""), CARDS.get(position.card or "")
    status = PLAYING if position.status == PLAYING else Status(position.status)
    last = (move, card) if move and card else None
    return Game.in_position(view_of(position), stock, position.n, status, last)


def _card_to_draw(position: Position, name: str | None) -> int:
    if name is None:
        problem = "a draw needs its card, one of position.unseen: after('d', card='5H')"
    elif name not in CARDS:
        problem = f"{quoted(str(name))} is not a card: cards look like AS, 5H and TD"
    elif CARDS[name] not in view_of(position).unseen():
        problem = f"{name} cannot be drawn: both have been seen"
    else:
        return CARDS[name]
    raise Refusal(ErrorCode.BAD_REQUEST, problem)


def view_of(position: Position) -> View:
    p = position
    return View.from_names(p.variant, p.stock, p.waste, p.foundations, p.tableau)


def from_fields(fields: Mapping[str, Any]) -> Position:
    """Read the fields of a JSON reply. Raises ValueError if they are not a position."""
    try:
        position = msgspec.convert(fields, Position, strict=False)
        view_of(position)
    except (msgspec.ValidationError, KeyError) as error:
        raise ValueError(f"not a position: {error}") from None
    if len(position.tableau) != 12 or len(position.foundations) != 8:
        raise ValueError("not a position: it needs 12 columns and 8 foundations")
    return position


def from_line(line: str) -> Position:
    """Read a text reply that was sent with `detail=full`."""
    fields = text_fields(line)
    return from_fields(
        {
            **fields,
            "waste": _items(fields.get("waste")),
            "legal": _items(fields.get("legal")),
            "foundations": [
                None if top == "-" else top for top in _items(fields.get("foundations"))
            ],
            "tableau": [_items(column) for column in (fields.get("tableau") or "").split("/")],
        }
    )


def _items(text: str | None) -> list[str]:
    return text.split(",") if text and text != "-" else []
