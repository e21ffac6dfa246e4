"""The screen on which a game is replayed or watched."""

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer

from busyaces.game.cards import DECK_SIZE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MOVES
from busyaces.game.status import Status
from busyaces.game.typed_moves.places import Spot, places_of
from busyaces.text import is_number, quoted
from busyaces_client.terminal.postmortem import analysis_of
from busyaces_client.terminal.replay import Replay
from busyaces_client.terminal.screens.dialogs import Page, TextDialog
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.table_widget import TableWidget
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import sentence

_STEPS = {"right": 1, "left": -1, "down": 10, "up": -10, "pagedown": 50, "pageup": -50}
_SPEEDS = (1, 2, 4, 8, 16, 32)  # Moves a second.
_HELP = """\
  → ←           A move on or back. So does the mouse wheel.
  ↓ ↑           Ten moves. Page down and page up go fifty.
  home, end     The deal, or the last move. From there, a live game goes on.
  g             Go to a move by its number.
  m             The next mistake, worst first.
  space         Play or pause. + and - change the speed.
  s, l          Save the journal. Ask the solver where the game was lost.
  c             Four colours or two.
  esc, q        Back to the list, or quit."""


class ReplayScreen(Screen[None]):
    def __init__(
        self,
        window: Window,
        replay: Replay,
        n: int | None,
        *,
        live: bool = False,
        over_game: bool = False,
    ) -> None:
        """It opens after move `n`, or with None, at the worst mistake once that is known.

        With `over_game`, a game is being played behind it, and `q` only goes back to that.
        """
        super().__init__()
        self._closing_keys = ("escape", "q") if over_game else ("escape",)
        self._window, self._replay, self._live = window, replay, live
        self._n, self._awaits_mistake = replay.game.n if n is None else n, n is None
        self._mistakes_shown = 0
        self._table_widget = TableWidget()
        self._last = replay.game.n
        self._speed_index = 2
        self._autoplay: Timer | None = None
        self._notice = ""
        self._error: str | None = None

    async def run(self) -> None:
        """Show the screen until the viewer presses escape."""
        await self._window.push_screen(self)
        while (key := await self._window.input_queue.get()) not in self._closing_keys:
            if isinstance(key, str):
                await self._handle_key(key.lower())
        await self._window.pop_screen()

    def compose(self) -> ComposeResult:
        yield self._table_widget

    def on_mount(self) -> None:
        if self._awaits_mistake:
            self._show_next_mistake()
        self._go_to(self._n)
        if not self._live:
            self.run_worker(self._analyse())

    async def _analyse(self) -> None:
        try:
            self._replay.analysis = await analysis_of(self._replay.game)
        except Refusal as refusal:
            self._error = sentence(refusal.message)
        if self._awaits_mistake:
            self._show_next_mistake()
        self._go_to(self._n)

    def _show_next_mistake(self) -> None:
        analysis = self._replay.analysis
        self._awaits_mistake = analysis is None
        if analysis is None:
            self._notice = "Looking for mistakes…"
        elif notable := analysis.notable:
            self._n = analysis.shown_at(notable[self._mistakes_shown % len(notable)])
            self._mistakes_shown += 1
            self._notice = ""
        else:
            self._notice = str(analysis)

    def show_new_moves(self) -> None:
        """Take in the moves that a live game has gained. A viewer at the end stays at the end."""
        following, self._last = self._n == self._last, self._replay.game.n
        self._go_to(self._last if following else self._n)

    def show_error(self, words: str | None) -> None:
        """Show an error in the message line, or clear it with None."""
        self._error = words
        self._go_to(self._n)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if isinstance(key := self._table_widget.canvas.at(event.x, event.y), str):
            self._window.press(key)

    def on_mouse_scroll_down(self) -> None:
        self._window.press("right")

    def on_mouse_scroll_up(self) -> None:
        self._window.press("left")

    async def _handle_key(self, key: str) -> None:
        window, playing = self._window, self._autoplay is not None
        self._notice, self._awaits_mistake = "", False
        self._stop_autoplay()
        match key:
            case _ if key in _STEPS:
                self._n += _STEPS[key]
            case "home" | "end":
                self._n = 0 if key == "home" else self._last
            case "+" | "=" | "-":
                wanted = self._speed_index + (-1 if key == "-" else 1)
                self._speed_index = min(max(wanted, 0), len(_SPEEDS) - 1)
                self._notice = f"Moves a second: {_SPEEDS[self._speed_index]}."
                self._start_autoplay()
            case " " if not playing:
                self._n = 0 if self._n == self._last else self._n
                self._start_autoplay()
            case "g":
                question = TextDialog("Go to", f"A move from 0 to {self._last}:", self._move_number)
                if (n := await window.ask(question)) is not None:
                    self._n = n
            case "m" if not self._live:
                self._show_next_mistake()
            case "s":
                self._notice = await window.save_journal(self._replay.journal())
            case "l":
                if (n := (await window.ask_solver(self._replay.journal())).back_to) is not None:
                    self._n = n
            case "c":
                window.switch_colours()
            case "?" | "f1":
                await window.ask(Page("Keys", _HELP, of_keys=True))
            case "q":
                window.exit()
        self._go_to(self._n)

    def _move_number(self, text: str) -> int:
        if is_number(text) and int(text) <= self._last:
            return int(text)
        raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a move from 0 to {self._last}")

    def _start_autoplay(self) -> None:
        self._autoplay = self.set_interval(1 / _SPEEDS[self._speed_index], self._autoplay_step)

    def _autoplay_step(self) -> None:
        self._notice = ""
        if self._n + 1 >= self._last:
            self._stop_autoplay()
        self._go_to(self._n + 1)

    def _stop_autoplay(self) -> None:
        if self._autoplay:
            self._autoplay.stop()
        self._autoplay = None

    def _go_to(self, n: int) -> None:
        """Show the position after move `n`, or the nearest one that exists."""
        replay = self._replay
        self._n = min(max(n, 0), self._last)
        frame, at_end = replay.frames[self._n], self._n == self._last
        message = sentence(str(frame))
        if at_end and replay.fault:
            message = sentence(replay.verdict)
        elif mistakes := replay.mistakes_at(self._n):
            message = str(mistakes[0])
        elif at_end and (replay.game.status != Status.PLAYING or not self._live):
            message += " " + replay.verdict
        bad = MOVES.get(replay.bad_move or "") if at_end else None
        keys = [("left", "back"), ("right", "on"), (" ", "pause" if self._autoplay else "play")]
        keys += [("end", "live")] if self._live else [("g", "go to"), ("m", "mistakes")]
        figures = [("Score", f"{frame.score}/{DECK_SIZE}"), ("Move", f"{frame.n}/{self._last}")]
        if replay.analysis:
            figures.append(("Chance", f"{replay.analysis.chances[self._n]:.1%}"))
        scene = Scene(
            view=frame.view,
            title=("watching " if self._live else "") + replay.title,
            figures=figures,
            keys=[*keys, ("?", "help"), ("q", "close" if "q" in self._closing_keys else "quit")],
            message=self._error or self._notice or message,
            alarm=bool(self._error or (at_end and replay.fault and not self._notice)),
            move=frame.move,
            picked=Spot(places_of(bad)[0], bad.count) if bad and bad.source >= 0 else None,
            progress=self._n / max(self._last, 1),
        )
        self._table_widget.show(scene, self._window.four_colours)
