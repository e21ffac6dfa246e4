"""Plays a game line by line, for screen readers, scripts and terminals that cannot draw."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import EndReason, Status
from busyaces.game.typed_moves import TypedMove, is_move_like, moves_for, read_line
from busyaces.protocol import commands
from busyaces.protocol.commands import Command, Request, Topic
from busyaces.protocol.encode import text_value
from busyaces.protocol.help import overview
from busyaces.protocol.parse import split_line
from busyaces.protocol.reply_style import Format
from busyaces.protocol.table_text import draw_table
from busyaces_client.sdk.position import view_of
from busyaces_client.terminal.line_input import LineInput
from busyaces_client.terminal.line_viewer import print_analysis, print_replay
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.postmortem import SOLVER_SECONDS, analysis_of, where_lost
from busyaces_client.terminal.printing import say
from busyaces_client.terminal.rankings import standings_lines
from busyaces_client.terminal.save_journal import save_journal
from busyaces_client.terminal.wording import describe_move, sentence

_HELP = """\
In this client
  d w-7 3-f      Several moves are played up to the first that is refused.
  saved          List your unfinished games, for resume GAME.
  finished       List your finished games, for replay GAME.
  save [FILE]    Save the journal.
  why, back      Ask the solver where the game was lost, and go back there.
  stats          Give your results."""
_CHANGES_GAME = (commands.New, commands.Again, commands.Daily, commands.Resume)
_FOR_NETCAT = "{} is for netcat, and not for this client"
_REFUSED: dict[type[Request], str] = {
    commands.Set: _FOR_NETCAT.format("set"),
    commands.Start: _FOR_NETCAT.format("start"),
    **dict.fromkeys((commands.Watch, commands.Unwatch), "to watch a game, run busyaces watch"),
}
_SAFE_TO_REPEAT = (Topic.PLAYING, Topic.LOOKING, Topic.OTHER)


class LineClient:
    def __init__(self, session: PlaySession) -> None:
        self._session = session
        self._input = LineInput()
        # The game and move count that the solver was asked about, and the move that it named.
        self._solver_named: dict[tuple[str | None, int], int | None] = {}

    async def run(self) -> None:
        self._show_game()
        say("Type a move such as d, 5h or w-7, or help, rules, hint, save and quit.")
        while (line := await self._input.read()) is not None:
            before = self._session.position
            try:
                if not await self._handle_line(line):
                    break
                if before.status == Status.PLAYING and before.game == self._session.position.game:
                    await self._review()
            except Refusal as refusal:
                self._show_notices()
                back = f" To play here, type resume {self._session.position.game}"
                say(sentence(refusal.message) + (back if refusal.code == ErrorCode.TAKEN else ""))
                await self._after_refusal(refusal)
        if self._session.position.status == Status.PLAYING:
            say("Your game is kept for next time.")

    async def _handle_line(self, line: bytes) -> bool:
        """Carry out one line of input. Returns False if the player asked to quit."""
        text = line.decode(errors="replace").removeprefix("\ufeff").strip()
        verb, rest = [*text.split(None, 1), "", ""][:2]
        if is_move_like(text) and "=" not in (moves := text.partition("#")[0]):
            # They go one by one, as a pasted journal may be longer than a request.
            await self._play(read_line(moves))
        elif not await self._run_client_command(verb.lower(), rest):
            if not (split := split_line(line)):
                return True
            request = split.parse(Format.PEOPLE)
            if isinstance(request, commands.Quit):
                return not await self._input.agrees("Quit?", self._session.leaving_warning)
            if await self._is_meant(request):
                await self._run_request(split.command, request, text)
        return True

    async def _review(self) -> None:
        session = self._session
        if session.can_review:
            replay = await session.my_games.replay(str(session.position.game))
            print_analysis(await analysis_of(replay.game))

    async def _after_refusal(self, refusal: Refusal) -> None:
        """Catch up with a game that has gone on, or has ended, without this client."""
        session = self._session
        if refusal.code not in (ErrorCode.CLOSED, ErrorCode.GAME_OVER, ErrorCode.STALE):
            return
        was_playing = session.position.status == Status.PLAYING
        with suppress(Refusal):
            await session.refresh()
        position = session.position
        if was_playing and position.round and position.reason == EndReason.CLOSED:
            say(f"Your score stands. For the next round, type next {position.tournament}")

    async def _is_meant(self, request: Request) -> bool:
        """Ask before a tournament's deal is given up, or is left with its clock running."""
        session = self._session
        if isinstance(request, commands.Resign):
            return await self._input.agrees("Give up?", session.resigning_warning)
        leaves = isinstance(request, _CHANGES_GAME) or (
            isinstance(request, commands.Next) and request.name != session.position.tournament
        )
        return not leaves or await self._input.agrees("Leave this game?", session.leaving_warning)

    async def _run_client_command(self, verb: str, rest: str) -> bool:
        """Run a command that only this client has. Returns False if `verb` is not one of them."""
        session, position = self._session, self._session.position
        match verb:
            case "save":
                quoted = len(rest) > 1 and rest[0] == rest[-1] and rest[0] in "'\""
                say(save_journal(await session.client.journal(), rest[1:-1] if quoted else rest))
            case "saved":
                games, news = await session.my_games.unfinished()
                listed = [f"{saved.game} {saved}" for saved in games]
                say(*news, *listed or ["You have no other unfinished game here."])
            case "finished":
                listed = [f"{one.game} {one}" for one in await session.my_games.finished()]
                say(*listed or ["You have no finished game here yet."])
            case "replay":
                replay = await session.my_games.replay(rest or str(position.game))
                if not session.tournament:
                    replay.analysis = await analysis_of(replay.game)
                print_replay(replay, None)
            case "standings" if not rest:
                say(*await standings_lines(session))
            case "why":
                journal = await session.client.journal()
                say(f"Asking the solver, for up to {SOLVER_SECONDS} seconds.")
                answer = await where_lost(journal)
                self._solver_named = {(position.game, position.n): answer.back_to}
                say(answer.text)
                if answer.back_to is not None:
                    say("Type back to go back to where it could be won.")
            case "back":
                if (n := self._solver_named.get((position.game, position.n))) is None:
                    raise Refusal(
                        ErrorCode.BAD_REQUEST, "back follows why. For one move, type undo"
                    )
                await session.go_back(n)
                self._show_game()
            case "stats":
                say(f"In {position.variant}:", *str(session.results()).splitlines())
            case _:
                return False
        return True

    async def _run_request(self, command: Command, request: Request, text: str) -> None:
        """The server gets the line as it is, unless it needs what this client remembers."""
        session = self._session
        match request:
            case commands.Resume(game, key):
                await session.resume(game or await session.my_games.latest_unfinished(), key)
                self._show_game()
            case commands.Next(name):
                await session.next(name)
                self._show_game()
            case commands.Register(name):
                await session.account.register(name)
                news = await session.after_login()
                say(f"{news} Your token, kept for you: {session.account.token}")
            case commands.Login(name, token):
                await session.account.login(name, token)
                say(await session.after_login())
            case commands.Admin(token):
                await session.client.admin(token)
                say("ok")
            case _ if command.request in _REFUSED:
                raise Refusal(ErrorCode.BAD_REQUEST, _REFUSED[command.request])
            case commands.Help(None):
                say(*overview(without=_REFUSED), *_HELP.splitlines())
            # The server takes this client for a program, so what a person means is spelled out.
            case commands.New(seed, variant):
                await self._relay(command, _spelled_out(command, seed=seed, variant=variant))
            case commands.Best(None, variant):
                seed = session.position.seed
                await self._relay(command, _spelled_out(command, seed=seed, variant=variant))
            case commands.Play() | commands.PlayTyped():
                # Each move goes with the SDK's own n= and game=, in place of those that were typed.
                n, game = session.position.n + 1, session.position.game
                if request.n not in (None, n) or request.game not in (None, game):
                    raise Refusal(ErrorCode.STALE, f"the next move is number {n} of game {game}")
                await self._play(request.line)
            case _:
                await self._relay(command, text)

    async def _relay(self, command: Command, text: str) -> None:
        session = self._session
        if command.request in _CHANGES_GAME:
            await session.leave_game()
        reply = await session.relay(text, repeatable=command.topic in _SAFE_TO_REPEAT)
        if command.topic is Topic.PLAYING and "status" in reply.fields:
            if "moves" in reply.fields:
                say(f"Played: {' '.join(reply['moves']) or 'nothing'}.")
            await session.refresh()
            self._show_game()
        else:
            say(*reply.notes or map(_format_fields, [*reply.rows, reply.fields]))

    async def _play(self, line: list[TypedMove]) -> None:
        session = self._session
        before = session.position.n
        try:
            for typed in line:
                for move in moves_for(view_of(session.position), typed):
                    await session.play(move)
                    position = session.position
                    say(f"{position.n}. {move}: {describe_move(move, position.card or 'a card')}")
        finally:
            if session.position.n > before:
                self._show_table()

    def _show_game(self) -> None:
        self._show_notices()
        position, title = self._session.position, self._session.title
        seed = f" (seed {position.seed})" if position.seed and position.seed not in title else ""
        say(f"Game {position.game}: {title}{seed}")
        self._show_table()

    def _show_table(self) -> None:
        session, position = self._session, self._session.position
        self._show_notices()
        say(*draw_table(view_of(position), position.n, position.status, position.score))
        if position.status != Status.PLAYING:
            say(*session.end_summary())
            or_why = "" if position.status == Status.WON else ", or why"
            say(f"Type save to keep the journal{or_why}.")
            if session.tournament:
                say(f"There is also standings, and next {session.tournament.name}")
        elif session.clock_left is not None:
            say(f"Seconds left: {session.clock_left:.0f}")

    def _show_notices(self) -> None:
        while self._session.notices:
            say(self._session.notices.pop(0))


def _spelled_out(command: Command, **fields: str | None) -> str:
    return " ".join([command.verb, *(f"{name}={value}" for name, value in fields.items() if value)])


def _format_fields(fields: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        return ",".join(map(str, value)) or "-" if isinstance(value, list) else text_value(value)

    return " ".join(f"{name}={shown(value)}" for name, value in fields.items()) or "ok"
