"""Busy Aces for Gymnasium: `gymnasium.make("busyaces_client.gym:BusyAces-v0")`."""

from collections.abc import Callable
from functools import cache
from typing import Any, SupportsInt

from busyaces.text import needs_extra

try:
    import gymnasium
    import numpy as np
    from gymnasium import spaces
    from numpy.typing import NDArray
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(needs_extra("the environment", "gym")) from error

from busyaces.game.cards import CARDS, DECK_SIZE, NAMES
from busyaces.game.journal import Journal
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, MAX_MOVES, WASTE, Move
from busyaces.game.rules import Game
from busyaces.game.seeds import parse_variant
from busyaces.game.status import Status
from busyaces.game.view import View
from busyaces.protocol.table_text import draw_table
from busyaces_client.sdk.bot import Bot
from busyaces_client.sdk.position import Position, view_of

__all__ = ["BusyAcesEnv", "PolicyBot"]

Observation = dict[str, NDArray[np.int64]]

_STOCK = DECK_SIZE - len(COLUMNS)
# Observations number the cards: 0 is none, then ace to king of clubs, diamonds, hearts and spades.
_NUMBERS = np.array([["-", *CARDS].index(name) for name in NAMES], dtype=np.int64)


@cache
def _actions(variant: str) -> list[Move]:
    """Trained agents depend on this order. The actions of `soft` begin with those of `classic`."""
    pairs = [(s, t) for s in (WASTE, *COLUMNS) for t in (FOUNDATION, *COLUMNS) if s != t or not s]
    runs = [move for s, t in pairs for move in BETWEEN[s][t][1:]] if variant == "soft" else []
    return [DRAW, *(BETWEEN[s][t][0] for s, t in pairs), *runs]


@cache
def _action_numbers(variant: str) -> dict[Move, int]:
    return {move: i for i, move in enumerate(_actions(variant))}


class BusyAcesEnv(gymnasium.Env[Any, np.int64]):
    """Action `i` is the move `moves[i]`. The reward is 1 for each card sent to a foundation.

    An action outside the mask changes nothing, and sets `info["illegal"]`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012 (Gymnasium's own form)

    def __init__(self, variant: str = "classic", render_mode: str | None = None) -> None:
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode is None or 'ansi', not {render_mode!r}")
        self.render_mode = render_mode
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

    @property
    def _game(self) -> Game:
        if self._dealt is None:
            raise gymnasium.error.ResetNeeded("there is no game yet: call reset first")
        return self._dealt

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`seed` fixes the series of random deals. `options={"deal": SEED}` picks one deal."""
        super().reset(seed=seed)
        deal = (options or {}).get("deal")
        self._dealt = Game(
            "g" + self.np_random.bytes(16).hex() if deal is None else deal, self._variant
        )
        self._steps = 0
        return _observation(self._game.view()), self._info(illegal=False)

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        _check_action(action, len(self.moves))
        game, before = self._game, self._game.score
        if legal := self._steps < MAX_MOVES and self.moves[action] in game.legal():
            game.advance((self._actions[action],))
        self._steps += 1
        over = game.status != Status.PLAYING
        cut_short = not over and self._steps >= MAX_MOVES
        reward = float(game.score - before)
        return (
            _observation(self._game.view()),
            reward,
            over,
            cut_short,
            self._info(illegal=not legal),
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each legal action, under the name that maskable learners look for."""
        return _mask(self._game.view()) & (self._game.status == Status.PLAYING)

    def journal(self) -> Journal:
        """The game so far, for `busyaces verify` and `replay`. Its seed gives the stock away."""
        return Journal.of(self._game)

    def render(self) -> Any:
        game = self._game
        table = draw_table(game.view(), game.n, game.status, game.score)
        return "\n".join(table) + "\n" if self.render_mode else None

    def _info(self, illegal: bool) -> dict[str, Any]:
        return _info(self.action_masks(), self._game.status, self._game.score, illegal)


class PolicyBot(Bot):
    """A trained policy as a bot. `policy(observation, info)` gives an action.

    Its arguments are just what the environment's `reset` or `step` would have returned.
    """

    def __init__(self, policy: Callable[[Observation, dict[str, Any]], SupportsInt]) -> None:
        self._policy = policy

    def choose(self, position: Position) -> str:
        view, actions = view_of(position), _actions(position.variant)
        info = _info(_mask(view), Status(position.status), position.score, illegal=False)
        answer = self._policy(_observation(view), info)
        try:
            action = int(answer)
        except TypeError:
            hint = ": of (action, state), return only the action" * isinstance(answer, tuple)
            raise TypeError(f"a policy must return one action, not {answer!r:.60}{hint}") from None
        _check_action(action, len(actions))
        return actions[action].text


def _check_action(action: int | np.int64, count: int) -> None:
    if not 0 <= action < count:
        raise ValueError(f"an action is 0 to {count - 1}, not {action}")


def _observation(view: View) -> Observation:
    piles = {
        "waste": view.waste[::-1].ljust(_STOCK, b"\0"),  # The top card comes first.
        "foundations": view.foundations,
        "tops": view.tops[1:],
        "bottoms": view.bottoms[1:],
    }
    seen = {name: _NUMBERS[np.frombuffer(cards, np.uint8)] for name, cards in piles.items()}
    return seen | {"stock": np.array([view.stock], dtype=np.int64)}


def _mask(view: View) -> NDArray[np.bool_]:
    index = _action_numbers(view.variant)
    mask = np.zeros(len(index), dtype=np.bool_)
    mask[[index[move] for move in view.legal()]] = True
    return mask


def _info(mask: NDArray[np.bool_], status: Status, score: int, illegal: bool) -> dict[str, Any]:
    # `Discrete.sample` takes a mask of this type.
    return {
        "action_mask": mask.astype(np.int8),
        "status": status,
        "score": score,
        "illegal": illegal,
    }


gymnasium.register("BusyAces-v0", entry_point=f"{__name__}:BusyAcesEnv")
