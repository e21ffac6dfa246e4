"""The screen on which a game is replayed or watched."""

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer

from busyaces.game.cards import DECK_SIZE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MOVES
from busyaces.text import is_number, quoted
from busyaces_client.terminal.places import Spot, ends
from busyaces_client.terminal.replay import Reel
from busyaces_client.terminal.screens.dialogs import Page, Question
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.table_widget import Felt
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import sentence

_STEPS = {"right": 1, "left": -1, "down": 10, "up": -10, "pagedown": 50, "pageup": -50}
_SPEEDS = (1, 2, 4, 8, 16, 32)  # Moves a second.
_HELP = """\
  → ←           A move on or back. So does the mouse wheel.
  ↓ ↑           Ten moves. Page down and page up go fifty.
  home, end     The deal, or the last move. From there, a live game goes on.
  g             Go to a move by its number.
  space         Play or pause. + and - change the speed.
  s, l          Save the journal. Ask the solver where the game was lost.
  c             Four colours or two.
  esc, q        Back to the list, or quit."""


class Viewing(Screen[None]):
    def __init__(self, window: Window, reel: Reel, n: int, *, live: bool = False) -> None:
        super().__init__()
        self._window, self._reel, self._n, self._live = window, reel, n, live
        self._felt = Felt()
        self._last = reel.game.n
        self._speed = 2
        self._player: Timer | None = None
        self._news = ""
        self._trouble: str | None = None

    async def run(self) -> None:
        """Until escape is pressed."""
        await self._window.push_screen(self)
        while (key := await self._window.inbox.get()) != "escape":
            if isinstance(key, str):
                await self._obey(key.lower())
        await self._window.pop_screen()

    def compose(self) -> ComposeResult:
        yield self._felt

    def on_mount(self) -> None:
        self._go(self._n)

    def grown(self) -> None:
        """Whoever is at the last move stays at the last."""
        following, self._last = self._n == self._last, self._reel.game.n
        self._go(self._last if following else self._n)

    def troubled(self, words: str | None) -> None:
        self._trouble = words
        self._go(self._n)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if isinstance(key := self._felt.canvas.at(event.x, event.y), str):
            self._window.press(key)

    def on_mouse_scroll_down(self) -> None:
        self._window.press("right")

    def on_mouse_scroll_up(self) -> None:
        self._window.press("left")

    async def _obey(self, key: str) -> None:
        window, playing = self._window, self._player is not None
        self._news = ""
        self._pause()
        match key:
            case _ if key in _STEPS:
                self._n += _STEPS[key]
            case "home" | "end":
                self._n = 0 if key == "home" else self._last
            case "+" | "=" | "-":
                self._speed = min(max(self._speed + (-1 if key == "-" else 1), 0), len(_SPEEDS) - 1)
                self._news = f"Moves a second: {_SPEEDS[self._speed]}."
                self._play()
            case " " if not playing:
                self._n = 0 if self._n == self._last else self._n
                self._play()
            case "g":
                question = Question("Go to", f"A move from 0 to {self._last}:", self._move_number)
                if (n := await window.ask(question)) is not None:
                    self._n = n
            case "s":
                self._news = await window.save_journal(self._reel.journal())
            case "l":
                await window.ask_solver(self._reel.journal())
            case "c":
                window.switch_colours()
            case "?" | "f1":
                await window.ask(Page("Keys", _HELP))
            case "q":
                window.exit()
        self._go(self._n)

    def _move_number(self, text: str) -> int:
        if is_number(text) and int(text) <= self._last:
            return int(text)
        raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a move from 0 to {self._last}")

    def _play(self) -> None:
        self._player = self.set_interval(1 / _SPEEDS[self._speed], self._play_on)

    def _play_on(self) -> None:
        self._news = ""
        if self._n + 1 >= self._last:
            self._pause()
        self._go(self._n + 1)

    def _pause(self) -> None:
        if self._player:
            self._player.stop()
        self._player = None

    def _go(self, n: int) -> None:
        reel = self._reel
        self._n = min(max(n, 0), self._last)
        frame, at_end = reel.frames[self._n], self._n == self._last
        message = sentence(str(frame))
        if at_end and reel.fault:
            message = sentence(reel.verdict)
        elif at_end and (reel.game.status != "playing" or not self._live):
            message += " " + reel.verdict
        bad = MOVES.get(reel.bad_move or "") if at_end else None
        keys = [("left", "back"), ("right", "on"), (" ", "pause" if self._player else "play")]
        keys += [("end", "live") if self._live else ("g", "go to")]
        scene = Scene(
            view=frame.view,
            title=("watching " if self._live else "") + reel.title,
            figures=[("Score", f"{frame.score}/{DECK_SIZE}"), ("Move", f"{frame.n}/{self._last}")],
            keys=[*keys, ("?", "help"), ("q", "quit")],
            message=self._trouble or self._news or message,
            alarm=bool(self._trouble or (at_end and reel.fault and not self._news)),
            move=frame.move,
            picked=Spot(ends(bad)[0], bad.count) if bad and bad.source >= 0 else None,
            progress=self._n / max(self._last, 1),
        )
        self._felt.show(scene, self._window.four_colours)
