"""The screen on which a game is played."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MOVES, parse_move
from busyaces.game.view import View
from busyaces.text import counted
from busyaces_client.sdk.position import view_of
from busyaces_client.terminal.move_input import TYPED_KEYS, Hand
from busyaces_client.terminal.places import (
    Spot,
    ends,
    finish,
    obvious_move,
    safe_moves,
    targets,
)
from busyaces_client.terminal.play_session import Sitting
from busyaces_client.terminal.screens.input_queue import Deed
from busyaces_client.terminal.screens.layout import fits
from busyaces_client.terminal.screens.menus import choose_at_end, choose_game, help_page
from busyaces_client.terminal.screens.scene import CHEER_STEPS, Scene
from busyaces_client.terminal.screens.status_bars import advice, figures, key_bar
from busyaces_client.terminal.screens.table_widget import Felt
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.undo_history import Turns
from busyaces_client.terminal.wording import reconnecting, sentence

_IDLE_SECONDS = 2.0
_WELCOME = "Click a card, or type a move such as 3-7, w-7 or 3-f. Press ? for the rules."
_ARROWS = {"left": -1, "right": 1, "down": -1, "up": 1}
_RIGHT_BUTTON = 3


class Playing(Screen[None]):
    def __init__(self, window: Window, sitting: Sitting) -> None:
        super().__init__()
        self._window, self._sitting = window, sitting
        self._felt = Felt()
        self._hand = Hand()
        self._turns = Turns(sitting, self._draw)
        self._inbox = window.inbox
        self._message, self._alarm = "" if sitting.position.n else _WELCOME, False
        self._trouble: str | None = None
        self._taken = False
        self._hinted: str | None = None
        self._pressed: Spot | None = None  # Where the mouse button went down.
        self._dragged_to: tuple[int, int] | None = None
        self._ended: tuple[str | None, int] | None = None  # The end that was last announced.
        self._cheer = 0
        self._over = False
        sitting.on_trouble = self._on_trouble

    @classmethod
    async def run(cls, sitting: Sitting, window: Window) -> None:
        screen = cls(window, sitting)
        await window.push_screen(screen)
        await screen._serve()

    def compose(self) -> ComposeResult:
        yield self._felt

    def on_mount(self) -> None:
        self.set_interval(0.08, self._tick)

    def on_paste(self, event: events.Paste) -> None:
        self._inbox.put(partial(self._paste, event.text))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        under = self._felt.canvas.at(event.x, event.y)
        self._pressed = None
        if isinstance(under, str):
            self._window.press(under)
        elif event.button == _RIGHT_BUTTON and under and under.place != "f":
            self._inbox.put(partial(self._point, self._hand.send, under))
        else:
            self._pressed = under
            self._inbox.put(partial(self._point, self._hand.touch, under))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed and event.button:
            under = self._felt.canvas.at(event.x, event.y)
            away = not isinstance(under, Spot) or under.place != self._pressed.place
            self._dragged_to = (event.x, event.y) if away else None
            self._draw()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        under = self._felt.canvas.at(event.x, event.y)
        spot = under if isinstance(under, Spot) else None
        if self._pressed and (not spot or spot.place != self._pressed.place):
            self._inbox.put(partial(self._point, self._hand.release, spot))
        self._pressed = self._dragged_to = None

    async def _serve(self) -> None:
        while not self._over:
            at = self._sitting.position
            if not self._inbox.waiting:
                self._draw()
                if at.status != "playing" and self._ended != (at.game, at.n):
                    self._ended = at.game, at.n
                    await self._attempt(self._end)
                    continue
            item = await self._inbox.get(min(_IDLE_SECONDS, self._sitting.clock_left or 1))
            if item is None:
                # Asking shows a lost link, a clock that ran out, or a game taken elsewhere.
                if at.status == "playing" and not self._taken:
                    await self._attempt(self._sitting.refresh)
            elif item == "enter" and not (self._hand or self._hinted or self._taken):
                continue  # It ends a typed move that is played, or refused, already.
            elif item == "q" or fits(*self.app.size):
                self._message, self._alarm = "", False
                await self._attempt(partial(self._obey, item) if isinstance(item, str) else item)

    async def _attempt(self, deed: Deed) -> None:
        try:
            await deed()
        except Refusal as refusal:
            self._message, self._alarm = sentence(refusal.message), True
            self._hand.drop()
            self._taken |= refusal.code in ("taken", "no-game", "not-found")
            if refusal.code == ErrorCode.STALE:
                self._inbox.put(self._sitting.refresh)

    async def _obey(self, key: str) -> None:
        hand, window, sitting = self._hand, self._window, self._sitting
        hinted, self._hinted = self._hinted, None
        key = key.lower()
        if key in TYPED_KEYS or key == "backspace":
            if hinted:
                hand.drop()
            return await self._handle(hand.type, key)
        if key in _ARROWS:
            return await self._handle(
                hand.reach if key in ("up", "down") else hand.step, _ARROWS[key]
            )
        if key == "enter" and self._taken:
            return await self._change_game(partial(sitting.resume, str(sitting.position.game)))
        if key in ("enter", " ") and hinted:
            hand.drop()
            return await self._play([hinted])
        if key == "enter" or (key == " " and (hand.typed or hand.picked)):
            return await self._play(hand.enter(self._view))
        if key in ("d", "a") and hand.is_whole():
            await self._play(hand.enter(self._view))
        hand.drop()
        match key:
            case "escape":
                hand.cursor = None
            case "d":
                await self._play(["d"])
            case " ":
                await self._obvious()
            case "a":
                await self._auto()
            case "u" | "ctrl+z":
                await self._turns.undo()
            case "y" | "ctrl+y":
                await self._turns.redo()
            case "h":
                await self._hint()
            case "n":
                await self._change_game(await choose_game(window, sitting))
            case "s":
                self._message = await window.save_journal(await sitting.client.journal())
            case "l":
                await window.ask_solver(await sitting.client.journal())
            case "c":
                window.switch_colours()
            case "?" | "f1":
                await window.ask(help_page(sitting))
            case "q":
                self._over = True
            case _ if len(key) == 1:
                self._message = f"The key {key} does nothing here. Press ? for the keys."
        return None

    async def _handle(self, gesture: Callable[..., list[str]], how: object) -> None:
        await self._play(gesture(self._view, how))

    async def _point(self, gesture: Callable[..., list[str]], spot: Spot | None) -> None:
        if self._hinted:
            self._hand.drop()
        self._hand.cursor = self._hinted = None
        await self._handle(gesture, spot)

    async def _paste(self, text: str) -> None:
        self._hand.drop()
        for move in [parse_move(word).text for word in text.replace(",", " ").split()]:
            await self._play([move])

    async def _play(self, moves: list[str]) -> None:
        if moves:
            await self._turns.play(moves)

    async def _obvious(self) -> None:
        if self._sitting.position.status != "playing":
            self._ended = None
        elif moves := finish(self._view):
            await self._play(moves)
        elif move := obvious_move(self._view):
            await self._play([move])
        else:
            self._message = "No move is obvious. Try to empty a column, or press h for a hint."

    async def _auto(self) -> None:
        moves = finish(self._view) or safe_moves(self._view)
        await self._play(moves)
        if not moves:
            self._message = "No card is safe to send up."

    async def _hint(self) -> None:
        text, reason = await self._sitting.client.hint()
        move = parse_move(text)
        self._hinted = move.text
        if move.source >= 0:
            self._hand.picked = Spot(ends(move)[0], move.count)
        self._message = f"{sentence(f'Hint: {move.text}, {reason}')} Enter plays it."

    async def _change_game(self, change: Deed | None) -> None:
        if change:
            await change()
            self._taken, self._hand.cursor = False, None

    async def _end(self) -> None:
        sitting, at = self._sitting, self._sitting.position
        self._hand.drop()
        self._message, self._alarm = "", False
        while key := await choose_at_end(self._window, sitting, self._message):
            if key == "t":
                await sitting.next(str(at.tournament))
            elif key == "r":
                await sitting.new(at.seed, at.variant)
            else:
                await self._obey(key)
            if self._over or sitting.position is not at:
                return

    def _on_trouble(self, cause: str | None) -> None:
        self._trouble, self._window.stalled = cause, cause is not None
        if cause is None:
            self._message, self._alarm = reconnecting(None), False
        self._draw()

    def _tick(self) -> None:
        won = self._sitting.position.status == "won"
        self._cheer = min(self._cheer + 1, CHEER_STEPS) if won else 0
        if 0 < self._cheer < CHEER_STEPS or self._trouble or self._sitting.clock_left is not None:
            self._draw()

    @property
    def _view(self) -> View:
        return view_of(self._sitting.position)

    def _draw(self) -> None:
        sitting, at, view, hand = self._sitting, self._sitting.position, self._view, self._hand
        if sitting.notices:
            self._message = " ".join(sitting.notices)
            sitting.notices.clear()
        lit = targets(view, hand.picked) if hand.picked and at.status == "playing" else {}
        scene = Scene(
            view=view,
            title=sitting.title,
            figures=figures(at, sitting.clock_left),
            keys=key_bar(at, hand),
            message=self._words(list(lit)),
            alarm=self._alarm or bool(self._trouble) or self._taken,
            move=at.move,
            picked=hand.picked,
            cursor=hand.cursor,
            lit=(ends(MOVES[self._hinted])[self._hinted != "d"],) if self._hinted else tuple(lit),
            dragged_to=self._dragged_to,
            cheer=self._cheer if at.status == "won" and self.app.animation_level != "none" else 0,
        )
        self._felt.show(scene, self._window.four_colours)

    def _words(self, lit: list[str]) -> str:
        if self._trouble:
            count = len(self._inbox.waiting)
            waiting = f" Waiting: {counted(count, 'key')}, which esc forgets." if count else ""
            return reconnecting(self._trouble) + waiting
        if self._taken:
            return f"{self._message} Enter takes the game up here, and n deals another.".strip()
        return self._message or advice(self._sitting.position, self._hand, lit)
