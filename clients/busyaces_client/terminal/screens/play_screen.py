"""The screen on which a game is played."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import DRAW, MOVES, UNDO, parse_move
from busyaces.game.status import Status
from busyaces.game.typed_moves import TypedMove, moves_for, read_line
from busyaces.game.typed_moves.places import Spot, places_of, targets
from busyaces.game.view import View
from busyaces.text import counted
from busyaces_client.sdk.position import view_of
from busyaces_client.terminal.auto_moves import finishing_moves, obvious_move, safe_moves
from busyaces_client.terminal.move_input import MoveInput
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.screens.dialogs import TextDialog
from busyaces_client.terminal.screens.help_page import help_page
from busyaces_client.terminal.screens.input_queue import QueuedAction
from busyaces_client.terminal.screens.layout import fits
from busyaces_client.terminal.screens.menus import choose_at_end, choose_game, show_ranking
from busyaces_client.terminal.screens.replay_screen import ReplayScreen
from busyaces_client.terminal.screens.scene import WIN_ANIMATION_STEPS, Scene
from busyaces_client.terminal.screens.status_bars import figures, key_bar, status_message
from busyaces_client.terminal.screens.table_widget import TableWidget
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.undo_history import UndoHistory
from busyaces_client.terminal.wording import reconnecting, sentence

_IDLE_SECONDS = 2.0
_WELCOME = "Click a card, or type a move such as 3-7, w-7 or 3-f. Press ? for the rules."
_ARROWS = {"left": -1, "right": 1, "down": -1, "up": 1}
_RIGHT_BUTTON = 3
_GAME_IS_GONE = (ErrorCode.TAKEN, ErrorCode.NO_GAME, ErrorCode.NOT_FOUND)


class PlayScreen(Screen[None]):
    def __init__(self, window: Window, session: PlaySession) -> None:
        super().__init__()
        self._window, self._session = window, session
        self._table_widget = TableWidget()
        self._move_input = MoveInput()
        self._history = UndoHistory(session, self._draw)
        self._input_queue = window.input_queue
        self._message, self._message_is_error = "" if session.position.n else _WELCOME, False
        self._outage: str | None = None  # Why the server cannot be reached, while it cannot.
        self._game_taken = False  # Whether the game must be resumed before it can be played here.
        self._hinted_move: str | None = None
        self._pressed_spot: Spot | None = None  # Where the mouse button went down.
        self._dragged_to: tuple[int, int] | None = None
        # The game and move count at which the game-over menu was last shown.
        self._announced_end: tuple[str | None, int] | None = None
        self._figures: list[tuple[str, str]] = []  # As they were last drawn.
        self._last_key = ""
        self._win_step = 0
        self._quitting = False
        session.on_trouble = self._on_trouble

    @classmethod
    async def run(cls, session: PlaySession, window: Window) -> None:
        screen = cls(window, session)
        await window.push_screen(screen)
        await screen._handle_input()

    def compose(self) -> ComposeResult:
        yield self._table_widget

    def on_mount(self) -> None:
        self.set_interval(0.08, self._tick)

    def on_paste(self, event: events.Paste) -> None:
        self._input_queue.put(partial(self._paste, event.text))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        under = self._table_widget.canvas.at(event.x, event.y)
        self._pressed_spot = None
        if isinstance(under, str):
            self._window.press(under)
        elif event.button == _RIGHT_BUTTON and under and under.place != "f":
            self._input_queue.put(
                partial(self._apply_mouse_gesture, self._move_input.send_to_best_place, under)
            )
        else:
            self._pressed_spot = under
            self._input_queue.put(
                partial(self._apply_mouse_gesture, self._move_input.select, under)
            )

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed_spot and event.button:
            under = self._table_widget.canvas.at(event.x, event.y)
            away = not isinstance(under, Spot) or under.place != self._pressed_spot.place
            self._dragged_to = (event.x, event.y) if away else None
            self._draw()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        under = self._table_widget.canvas.at(event.x, event.y)
        spot = under if isinstance(under, Spot) else None
        if self._pressed_spot and (not spot or spot.place != self._pressed_spot.place):
            self._input_queue.put(
                partial(self._apply_mouse_gesture, self._move_input.end_drag, spot)
            )
        self._pressed_spot = self._dragged_to = None

    async def _handle_input(self) -> None:
        """Handle keys and clicks one at a time, until the player quits."""
        while not self._quitting:
            position = self._session.position
            if not self._input_queue.waiting:
                self._draw()
                end = position.game, position.n
                if position.status != Status.PLAYING and end != self._announced_end:
                    self._announced_end = end
                    await self._attempt(self._show_end_menu)
                    continue
            item = await self._input_queue.get(min(_IDLE_SECONDS, self._session.clock_left or 1))
            if item is None:
                # Poll while idle, to notice an outage, a timeout or a game resumed elsewhere.
                if position.status == Status.PLAYING and not self._game_taken:
                    await self._attempt(self._session.refresh)
            elif item == "enter" and not (
                self._move_input.is_active or self._hinted_move or self._game_taken
            ):
                continue  # This enter follows a typed move that was already played or refused.
            elif item == "q" or fits(*self.app.size):
                self._message, self._message_is_error = "", False
                await self._attempt(
                    partial(self._handle_key, item) if isinstance(item, str) else item
                )

    async def _attempt(self, action: QueuedAction) -> None:
        """Run an action. If it is refused, show the cause and put the picked cards back."""
        try:
            await action()
        except Refusal as refusal:
            self._message, self._message_is_error = sentence(refusal.message), True
            self._move_input.put_back()
            self._game_taken |= refusal.code in _GAME_IS_GONE
            if refusal.code == ErrorCode.STALE:
                self._input_queue.put(self._session.refresh)

    async def _handle_key(self, key: str) -> None:
        move_input, window, session = self._move_input, self._window, self._session
        hinted, self._hinted_move = self._hinted_move, None
        key, last_key, self._last_key = key.lower(), self._last_key, key.lower()
        if move_input.takes(key):
            if hinted:
                move_input.put_back()
            return await self._apply_gesture(move_input.type_key, key)
        if key in _ARROWS:
            return await self._apply_gesture(
                move_input.move_vertically if key in ("up", "down") else move_input.move_sideways,
                _ARROWS[key],
            )
        if key == "enter" and self._game_taken:
            return await self._change_game(partial(session.resume, str(session.position.game)))
        if key in ("enter", " ") and hinted:
            move_input.put_back()
            return await self._play([hinted])
        if key == "enter" or (key == " " and (move_input.typed or move_input.picked)):
            return await self._play(move_input.enter(self._view))
        if key in ("d", "a") and move_input.is_complete_move():
            await self._play(move_input.enter(self._view))
        elif key == "d" and (named := self._card_before_d(last_key)):
            raise Refusal(ErrorCode.BAD_REQUEST, f"'{named}d' drew no card: to draw, press d again")
        move_input.put_back()
        match key:
            case "escape":
                move_input.cursor = None
            case "d":
                await self._play(["d"])
            case " ":
                await self._play_obvious_move()
            case "a":
                await self._send_cards_up()
            case "u" | "ctrl+z":
                await self._history.undo()
            case "y" | "ctrl+y":
                await self._history.redo()
            case "h":
                await self._show_hint()
            case "n":
                await self._change_game(await choose_game(window, session))
            case "s":
                self._message = await window.save_journal(await session.client.journal())
            case "l":
                await self._ask_solver()
            case "m" if session.can_review:
                replay = await session.my_games.replay(str(session.position.game))
                await ReplayScreen(window, replay, None, over_game=True).run()
            case "b":
                await show_ranking(window, session)
            case ":":
                question = TextDialog("Moves", "Such as qh, 2 to 11 or undo 3:", read_line)
                await self._play_typed(await window.ask(question) or [])
            case "c":
                window.switch_colours()
            case "?" | "f1":
                await window.ask(help_page(session))
            case "q":
                self._quitting = await window.agrees("Quit?", session.leaving_warning)
            case _ if len(key) == 1:
                self._message = f"The key {key} does nothing here. Press ? for the keys."
        return None

    def _card_before_d(self, last_key: str) -> str:
        """The keys with which a `d` may be meant as diamonds, if there are any."""
        position = self._session.position
        # The a of ad has sent that ace up already. Outside tournaments a draw can be undone.
        if last_key == "a" and position.tournament and position.card == "AD":
            return last_key
        return self._move_input.typed

    async def _apply_gesture(self, gesture: Callable[..., list[str]], argument: object) -> None:
        """Call a method of `MoveInput`, and play the moves that it returns."""
        await self._play(gesture(self._view, argument))

    async def _apply_mouse_gesture(
        self, gesture: Callable[..., list[str]], spot: Spot | None
    ) -> None:
        if self._hinted_move:
            self._move_input.put_back()
        self._move_input.cursor = self._hinted_move = None
        await self._apply_gesture(gesture, spot)

    async def _paste(self, text: str) -> None:
        self._move_input.put_back()
        await self._play_typed([typed for line in text.splitlines() for typed in read_line(line)])

    async def _play_typed(self, line: list[TypedMove]) -> None:
        for typed in line:
            if typed.plain in (DRAW, UNDO):
                for move in moves_for(self._view, typed):
                    await self._play([move])
            else:
                await self._play(moves_for(self._view, typed))

    async def _play(self, moves: list[str]) -> None:
        if moves:
            await self._history.play(moves)

    async def _play_obvious_move(self) -> None:
        if self._session.position.status != Status.PLAYING:
            self._announced_end = None  # This makes the game-over menu open again.
        elif moves := finishing_moves(self._view):
            await self._play(moves)
        elif move := obvious_move(self._view):
            await self._play([move])
        else:
            self._message = "No move is obvious. Try to empty a column, or press h for a hint."

    async def _send_cards_up(self) -> None:
        moves = finishing_moves(self._view) or safe_moves(self._view)
        await self._play(moves)
        if not moves:
            self._message = "No card is safe to send up."

    async def _show_hint(self) -> None:
        text, reason = await self._session.client.hint()
        move = parse_move(text)
        self._hinted_move = move.text
        if move.source >= 0:
            self._move_input.picked = Spot(places_of(move)[0], move.count)
        self._message = f"{sentence(f'Hint: {move.text}, {reason}')} Enter plays it."

    async def _ask_solver(self) -> None:
        answer = await self._window.ask_solver(await self._session.client.journal())
        if answer.back_to is not None:
            await self._session.go_back(answer.back_to)
            first = f", with {answer.instead}" if answer.instead else ""
            self._message = f"From here it can be won{first}. Undos count as moves."

    async def _change_game(self, change: QueuedAction | None) -> None:
        if change:
            await change()
            self._game_taken, self._move_input.cursor = False, None

    async def _show_end_menu(self) -> None:
        """Offer the game-over menu until it is closed, or a choice changes the position."""
        session, position = self._session, self._session.position
        self._move_input.put_back()
        self._message, self._message_is_error = "", False
        while key := await choose_at_end(self._window, session, self._message):
            if key == "t" and session.tournament:
                await session.next(session.tournament.name)
            elif key == "r":
                await session.new(position.seed, position.variant)
            else:
                await self._handle_key(key)
            if self._quitting or session.position is not position:
                return

    def _on_trouble(self, cause: str | None) -> None:
        self._outage, self._window.stalled = cause, cause is not None
        if cause is None:
            self._message, self._message_is_error = reconnecting(None), False
        self._draw()

    def _tick(self) -> None:
        """Redraw whatever changes with time: the clock, an outage or the animation of a win."""
        won = self._session.position.status == Status.WON
        self._win_step = min(self._win_step + 1, WIN_ANIMATION_STEPS) if won else 0
        animating = 0 < self._win_step < WIN_ANIMATION_STEPS
        if animating or self._outage or figures(self._session) != self._figures:
            self._draw()

    @property
    def _view(self) -> View:
        return view_of(self._session.position)

    def _draw(self) -> None:
        session, position, move_input = self._session, self._session.position, self._move_input
        if session.notices:
            self._message = " ".join(session.notices)
            session.notices.clear()
        lit: list[str] = []
        if move_input.picked and position.status == Status.PLAYING:
            lit = list(targets(self._view, move_input.picked))
        message = self._current_message(lit)
        if self._hinted_move:
            source, target = places_of(MOVES[self._hinted_move])
            lit = [source if self._hinted_move == "d" else target]
        animating = position.status == Status.WON and self.app.animation_level != "none"
        self._figures = figures(session)
        scene = Scene(
            view=self._view,
            title=session.title,
            figures=self._figures,
            keys=key_bar(position, move_input),
            message=message,
            alarm=self._message_is_error or bool(self._outage) or self._game_taken,
            move=position.move,
            picked=move_input.picked,
            cursor=move_input.cursor,
            lit=lit,
            dragged_to=self._dragged_to,
            win_step=self._win_step if animating else 0,
        )
        self._table_widget.show(scene, self._window.four_colours)

    def _current_message(self, lit: list[str]) -> str:
        """The text for the message line. An outage or a taken game comes before all else."""
        if self._outage:
            count = len(self._input_queue.waiting)
            waiting = f" Waiting: {counted(count, 'key')}, which esc forgets." if count else ""
            return reconnecting(self._outage) + waiting
        if self._game_taken:
            return f"{self._message} Enter takes the game up here, and n deals another.".strip()
        return self._message or status_message(self._session.position, self._move_input, lit)
