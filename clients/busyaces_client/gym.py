"""Busy Aces for Gymnasium: `gymnasium.make("busyaces_client.gym:BusyAces-v0")`."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, SupportsInt

from busyaces.text import needs_extra

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
    from PIL import Image, ImageDraw
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(needs_extra("the environment", "gym")) from error

from busyaces.game.cards import CARDS, DECK_SIZE, NAMES
from busyaces.game.errors import require_type
from busyaces.game.journal import Journal
from busyaces.game.legal_moves import LegalMoves
from busyaces.game.moves import (
    BETWEEN,
    COLUMNS,
    DRAW,
    FOUNDATION,
    MAX_MOVES,
    WASTE,
    Move,
    is_irreversible,
)
from busyaces.game.rules import Game
from busyaces.game.seeds import parse_seed, parse_seeds, parse_variant
from busyaces.game.status import PLAYING, Status
from busyaces.game.view import View
from busyaces.protocol.table_text import draw_table
from busyaces_client.sdk.bot import Bot
from busyaces_client.sdk.position import Position, view_of

__all__ = ["BusyAcesEnv", "PolicyBot", "observe"]

Observation = dict[str, NDArray[np.int64]]

_STOCK = DECK_SIZE - len(COLUMNS)
# Observations number the cards: 0 is none, then ace to king of clubs, diamonds, hearts and spades.
_NUMBERS = bytes(["-", *CARDS].index(name) for name in NAMES).ljust(256)
_CARD_WIDTH, _CARD_HEIGHT = 48, 24  # Pixels.
_NO_GAME = "there is no game yet: call reset first"
# Where each part of an observation starts in the one array that holds them all. The waste is first.
_FOUNDATIONS_AT = _STOCK
_TOPS_AT = _FOUNDATIONS_AT + 8
_STOCK_AT = _TOPS_AT + len(COLUMNS)
_BOTTOMS_AT = _STOCK_AT + 1


@cache
def _actions(variant: str) -> list[Move]:
    """Trained agents depend on this order. The actions of `soft` begin with those of `classic`."""
    pairs = [(s, t) for s in (WASTE, *COLUMNS) for t in (FOUNDATION, *COLUMNS) if s != t or not s]
    runs = [move for s, t in pairs for move in BETWEEN[s][t][1:]] if variant == "soft" else []
    return [DRAW, *(BETWEEN[s][t][0] for s, t in pairs), *runs]


@cache
def _masks(variant: str) -> LegalMoves[int]:
    """Legal moves as one number, in which byte `i` is 1 if action `i` is legal."""
    bytes_of = {move: 1 << 8 * action for action, move in enumerate(_actions(variant))}
    return LegalMoves(lambda moves: sum(bytes_of[move] for move in moves))


class BusyAcesEnv(gymnasium.Env[Any, np.int64]):
    """Action `i` is the move `moves[i]`. The reward is 1 for each card sent to a foundation.

    An action outside the mask changes nothing, and sets `info["illegal"]`.
    Episodes are dealt from `deals`, if given. With `repeats=False`, the mask leaves out each move
    that would repeat a position, and a game in which no other is left is resigned.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012 (Gymnasium's own form)

    def __init__(
        self,
        variant: str = "classic",
        render_mode: str | None = None,
        deals: str | Iterable[str | int] | None = None,
        repeats: bool = True,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode is None, 'ansi' or 'rgb_array', not {render_mode!r}")
        self.render_mode = render_mode
        self._deals = None if deals is None else _seeds(deals)
        self._masker = _mask if repeats else _MaskWithoutRepeats()
        self._variant = parse_variant(variant)
        self._actions = _actions(self._variant)
        self.moves = tuple(move.text for move in self._actions)
        self.action_space = spaces.Discrete(len(self.moves))
        sizes = {"waste": _STOCK, "foundations": 8, "tops": len(COLUMNS), "bottoms": len(COLUMNS)}
        self.observation_space = spaces.Dict(
            {name: spaces.Box(0, len(CARDS), (size,), np.int64) for name, size in sizes.items()}
            | {"stock": spaces.Box(0, _STOCK, (1,), np.int64)}
        )
        self._dealt: Game | None = None
        self._steps = 0
        self._mask = b""  # That of the position now.

    @property
    def _game(self) -> Game:
        if self._dealt is None:
            raise gymnasium.error.ResetNeeded(_NO_GAME)
        return self._dealt

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`seed` fixes the series of random deals. `options={"deal": SEED}` picks one deal."""
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"deal"}:
            raise ValueError(
                f"the only option is 'deal', as in {{'deal': 42}}, not {unknown.pop()!r}"
            )
        deal = (options or {}).get("deal")
        self._dealt = Game(self._random_deal() if deal is None else deal, self._variant)
        self._steps = 0
        return self._look(illegal=False)

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        _check_action(action, len(self.moves))
        game, before = self._game, self._game.score
        if legal := self._steps < MAX_MOVES and self._mask[action]:
            game.advance((self._actions[action],))
        self._steps += 1
        observation, info = self._look(illegal=not legal)
        over = game.status is not PLAYING
        cut_short = not over and self._steps >= MAX_MOVES
        return observation, float(game.score - before), over, cut_short, info

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each legal action, under the name that maskable learners look for."""
        if self._dealt is None:
            raise gymnasium.error.ResetNeeded(_NO_GAME)
        return np.frombuffer(bytearray(self._mask), np.bool_)

    def journal(self) -> Journal:
        """The game so far, for `busyaces verify` and `replay`. Its seed gives the stock away."""
        return Journal.of(self._game)

    def render(self) -> Any:
        game = self._game
        if self.render_mode == "rgb_array":
            return _picture(game.view())
        table = draw_table(game.view(), game.n, game.status, game.score)
        return "\n".join(table) + "\n" if self.render_mode else None

    def _random_deal(self) -> str:
        if self._deals:
            return self._deals[self.np_random.integers(len(self._deals))]
        return "g" + self.np_random.bytes(16).hex()

    def _look(self, illegal: bool) -> tuple[Observation, dict[str, Any]]:
        game = self._game
        view = game.view()
        self._mask = (
            self._masker(view, game.n) if game.status is PLAYING else bytes(len(self.moves))
        )
        if 1 not in self._mask:
            game.end(Status.RESIGNED)
        return _observation(view), _info(self._mask, game.status, game.score, illegal)


class PolicyBot(Bot):
    """A trained policy as a bot. `policy(observation, info)` gives an action.

    Its arguments are just what an environment with the same `repeats` would have returned.
    """

    def __init__(
        self, policy: Callable[[Observation, dict[str, Any]], SupportsInt], repeats: bool = True
    ) -> None:
        self._policy = policy
        self._masker = _mask if repeats else _MaskWithoutRepeats()

    def choose(self, position: Position) -> str:
        view, actions = view_of(position), _actions(position.variant)
        if 1 not in (mask := self._masker(view, position.n)):
            return "resign"
        info = _info(mask, Status(position.status), position.score, illegal=False)
        answer = self._policy(_observation(view), info)
        try:
            action = int(answer)
        except TypeError:
            hint = (
                ": of (action, state), return only the action" if isinstance(answer, tuple) else ""
            )
            raise TypeError(f"a policy must return one action, not {answer!r:.60}{hint}") from None
        _check_action(action, len(actions))
        return actions[action].text


def observe(position: Position) -> tuple[Observation, dict[str, Any]]:
    """The `observation` and `info` that the environment gives in this position."""
    require_type(position, Position, "observe needs a position such as Position.of(game)")
    view, status = view_of(position), Status(position.status)
    mask = _mask(view, position.n) if status is PLAYING else bytes(len(_actions(view.variant)))
    return _observation(view), _info(mask, status, position.score, illegal=False)


def _seeds(deals: str | Iterable[str | int]) -> list[str]:
    if isinstance(deals, int):
        raise TypeError(f"deals is a list of seeds, such as '1-{deals}' or [{deals}]")
    seeds = parse_seeds(deals) if isinstance(deals, str) else [parse_seed(str(d)) for d in deals]
    if not seeds:
        raise ValueError("deals has no seed")
    return seeds


def _check_action(action: int | np.int64, count: int) -> None:
    if not 0 <= action < count:
        raise ValueError(f"an action is 0 to {count - 1}, not {action}")


def _observation(view: View) -> Observation:
    """The parts are slices of one new array, since making an array is the slowest step."""
    _, stock, waste, foundations, tops, bottoms = view
    # The waste's top card comes first.
    cards = waste[::-1].ljust(_STOCK, b"\0") + foundations + tops[1:] + bottoms
    seen = np.frombuffer(cards.translate(_NUMBERS), np.uint8).astype(np.int64)
    seen[_STOCK_AT] = stock  # It takes the place of `bottoms[0]`, which is unused.
    return {
        "waste": seen[:_FOUNDATIONS_AT],
        "foundations": seen[_FOUNDATIONS_AT:_TOPS_AT],
        "tops": seen[_TOPS_AT:_STOCK_AT],
        "bottoms": seen[_BOTTOMS_AT:],
        "stock": seen[_STOCK_AT:_BOTTOMS_AT],
    }


def _mask(view: View, n: int) -> bytes:
    return view.legal_as(_masks(view.variant)).to_bytes(len(_actions(view.variant)), "little")


class _MaskWithoutRepeats:
    """Gives the mask of each position of a game in turn. The columns' order does not count."""

    def __init__(self) -> None:
        self._stage: object = None
        self._visited: set[tuple[tuple[int, int], ...]] = set()

    def __call__(self, view: View, n: int) -> bytes:
        # Only moves between columns can be played backwards, so any other starts a fresh stage.
        stage = view.stock, view.waste, view.foundations
        if stage != self._stage or not n:
            self._stage, self._visited = stage, set()
        self._visited.add(_columns(view))
        mask, actions = bytearray(_mask(view, n)), _actions(view.variant)
        for action in np.frombuffer(mask, np.int8).nonzero()[0]:
            move = actions[action]
            if not is_irreversible(move) and _columns(view.after_shift(move)) in self._visited:
                mask[action] = 0
        return bytes(mask)


def _columns(view: View) -> tuple[tuple[int, int], ...]:
    return tuple(sorted(zip(view.tops, view.bottoms, strict=True)))


def _picture(view: View) -> NDArray[np.uint8]:
    """The stock's size, the waste's top cards and the foundations, and the columns below them."""
    image = Image.new("RGB", (len(COLUMNS) * _CARD_WIDTH, 15 * _CARD_HEIGHT), "darkgreen")
    draw = ImageDraw.Draw(image)
    top_row = [*view.waste[-3:].rjust(3, b"\0"), *view.foundations]
    places = [(NAMES[card], x, 0) for x, card in enumerate(top_row, 1) if card]
    places += [
        (name, x, y) for x, run in enumerate(view.tableau()) for y, name in enumerate(run, 2)
    ]
    draw.text((4, 0), str(view.stock), "white", font_size=18)
    for name, x, y in places:
        left, top = x * _CARD_WIDTH, y * _CARD_HEIGHT
        draw.rectangle((left + 1, top + 1, left + _CARD_WIDTH - 2, top + _CARD_HEIGHT - 1), "white")
        draw.text((left + 8, top + 1), name, "red" if name[1] in "DH" else "black", font_size=18)
    return np.array(image)


def _info(mask: bytes, status: Status, score: int, illegal: bool) -> dict[str, Any]:
    # `Discrete.sample` takes a mask of this type.
    return {
        "action_mask": np.frombuffer(bytearray(mask), np.int8),
        "status": status,
        "score": score,
        "illegal": illegal,
    }


gymnasium.register("BusyAces-v0", entry_point=f"{__name__}:BusyAcesEnv")
