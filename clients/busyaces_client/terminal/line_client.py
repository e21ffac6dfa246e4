"""Plays a game line by line, for screen readers, scripts and terminals that cannot draw."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Mapping
from typing import Any

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import parse_move
from busyaces.game.seeds import parse_variant
from busyaces.game.status import Status
from busyaces.protocol import commands
from busyaces.protocol.encode import text_value
from busyaces.protocol.lines import LineSplitter
from busyaces.protocol.parse import parse_request
from busyaces.protocol.table_text import draw_table
from busyaces_client.sdk.position import view_of
from busyaces_client.terminal.play_session import PlaySession, daily_seed
from busyaces_client.terminal.postmortem import SOLVER_SECONDS, where_lost
from busyaces_client.terminal.printing import say
from busyaces_client.terminal.save_journal import save_journal
from busyaces_client.terminal.table_places import Spot, moves_to, places_of
from busyaces_client.terminal.wording import describe_move, describe_outcome, game_summary, sentence

_HELP = """\
In this client
  d w-7 3-f          Several moves on a line, up to the first that is refused.
  run 3-7, run 3-7x4 Move a run, in classic as the single moves that it takes.
  unseen             List the cards still in the stock.
  again, daily       Deal this game again, or the deal of the day.
  saved              List your unfinished games, for resume GAME.
  save [FILE]        Save the journal.
  why                Ask the solver where the game was lost.
  stats              Give your results."""


class LineClient:
    def __init__(self, session: PlaySession) -> None:
        self._session = session

    async def run(self) -> None:
        self._show_game()
        say("Type a move such as d, w-7 or 3-f. There is also help, rules, hint, save and quit.")
        async for line in _input_lines():
            try:
                if not await self._handle_line(line):
                    break
            except Refusal as refusal:
                self._show_notices()
                back = f" To play here, type resume {self._session.position.game}"
                say(sentence(refusal.message) + (back if refusal.code == ErrorCode.TAKEN else ""))
                position = self._session.position
                is_round_over = f"round {position.round} of {position.tournament} has closed"
                if refusal.code == ErrorCode.CLOSED and is_round_over in refusal.message:
                    await self._session.refresh()
                    say(f"Your score stands. For the next round, type next {position.tournament}")
        if self._session.position.status == Status.PLAYING:
            say("Your game is kept for next time.")

    async def _handle_line(self, line: bytes) -> bool:
        """Carry out one line of input. Returns False if the player asked to quit."""
        text = line.decode(errors="replace").removeprefix("\ufeff").strip()
        verb, rest = [*text.split(None, 1), "", ""][:2]
        if moves := _moves_in(text):
            await self._play(moves)
        elif not await self._run_client_command(verb.lower(), rest):
            request = parse_request(line)
            if isinstance(request, commands.Quit):
                return False
            if request is not None:
                await self._run_protocol_command(request, text)
        return True

    async def _run_client_command(self, verb: str, rest: str) -> bool:
        """Run a command that only this client has. Returns False if `verb` is not one of them."""
        session, position = self._session, self._session.position
        match verb:
            case "save":
                quoted = len(rest) > 1 and rest[0] == rest[-1] and rest[0] in "'\""
                say(save_journal(await session.client.journal(), rest[1:-1] if quoted else rest))
            case "run":
                move = parse_move(rest)
                source, target = places_of(move)
                if move.source < 0:
                    raise Refusal(
                        ErrorCode.BAD_REQUEST, "a run is written like run 3-7 or run 3-7x4"
                    )
                spot = Spot(source, move.count)
                await self._play(moves_to(view_of(position), spot, target, exactly=move.count > 1))
            case "again" | "daily":
                if verb == "again" and position.seed is None:
                    raise Refusal(ErrorCode.DENIED, "a tournament's deal is played only once")
                seed = position.seed if verb == "again" else daily_seed()
                await session.new(seed, parse_variant(rest or position.variant))
                self._show_game()
            case "unseen":
                say("Not yet seen: " + (" ".join(position.unseen) or "none"))
            case "saved":
                games = [
                    f"{saved.game} {game_summary(saved.fields())}"
                    for saved in session.other_games()
                ]
                say(*games or ["You have no other unfinished game here."])
            case "why":
                journal = await session.client.journal()
                say(f"Asking the solver, for up to {SOLVER_SECONDS} seconds.")
                say(*(await where_lost(journal)).splitlines())
            case "stats":
                say(f"In {position.variant}:", *str(session.results()).splitlines())
            case _:
                return False
        return True

    async def _run_protocol_command(self, request: commands.Request, text: str) -> None:
        """Run one of the protocol's commands, through the session if it affects the game."""
        session, client = self._session, self._session.client
        if isinstance(request, commands.Play | commands.Auto | commands.Resign):
            # The SDK sends its own n= and game=, so any that the player typed are checked here.
            if getattr(request, "n", None) not in (None, session.position.n + 1):
                raise Refusal(ErrorCode.STALE, f"the next move is number {session.position.n + 1}")
            if request.game not in (None, session.position.game):
                raise Refusal(ErrorCode.STALE, f"the game on the table is {session.position.game}")
        match request:
            case commands.Play(move):
                await self._play([move.text])
            case commands.Auto():
                before = session.position.n
                await session.auto()
                say(f"Cards sent up: {session.position.n - before}.")
                self._show_table()
            case commands.Hint():
                move_text, reason = await client.hint()
                say(sentence(f"hint: {move_text} ({reason})"))
            case commands.Board() | commands.State() | commands.Resign():
                resigns = isinstance(request, commands.Resign)
                await (session.resign() if resigns else session.refresh())
                self._show_game()
            case commands.New(seed, variant):
                await session.new(seed, variant)
                self._show_game()
            case commands.Resume(str(game), key):
                await session.resume(game, key)
                self._show_game()
            case commands.Next(name):
                await session.next(name)
                self._show_game()
            case commands.Register(name):
                say(f"You are {name}. Your token, kept for you: {await session.register(name)}")
            case commands.Login(name, token):
                await session.login(name, token)
                say(f"You are {name}.")
            case commands.Admin(token):
                await client.admin(token)
                say("ok")
            case commands.Set() | commands.Watch() | commands.Unwatch():
                raise Refusal(
                    ErrorCode.BAD_REQUEST, "that is for netcat. To watch, run busyaces watch"
                )
            case _:
                await self._forward(request, text)

    async def _forward(self, request: commands.Request, text: str) -> None:
        """Send a request to the server as it was typed, and print the reply."""
        position = self._session.position
        if request == commands.ShowJournal():
            # Name the game, because after a reconnect the connection has no current game.
            key = f" key={text_value(position.key)}" if position.key else ""
            text = f"journal {position.game}{key}"
        else:
            # The request may not be safe to repeat, so a ping first restores a dropped connection.
            await self._session.client.request("ping", repeatable=True)
        reply = await self._session.client.request(text)
        lines = [*reply.notes, *map(_format_fields, reply.rows)]
        if request == commands.Help():
            lines += _HELP.splitlines()
        say(*lines, *([_format_fields(reply.fields) or "ok"] if reply.fields or not lines else []))

    async def _play(self, moves: list[str]) -> None:
        session = self._session
        before = session.position.n
        try:
            for move in moves:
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
            outcome = describe_outcome(position.status, position.score, position.n)
            say(outcome, *str(session.results()).splitlines())
            or_why = "" if position.status == Status.WON else ", or why"
            say(f"Type save to keep the journal{or_why}.")
        elif session.clock_left is not None:
            say(f"Seconds left: {session.clock_left:.0f}")

    def _show_notices(self) -> None:
        while self._session.notices:
            say(self._session.notices.pop(0))


def _moves_in(text: str) -> list[str]:
    """The moves on a line, written as in a journal. Empty if the line holds anything else."""
    try:
        return [parse_move(word).text for word in text.partition("#")[0].replace(",", " ").split()]
    except Refusal:
        return []


def _format_fields(fields: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        return ",".join(map(str, value)) or "-" if isinstance(value, list) else text_value(value)

    return " ".join(f"{name}={shown(value)}" for name, value in fields.items())


async def _input_lines() -> AsyncIterator[bytes]:
    """Yield the lines of standard input.

    The event loop does the waiting, so the embedded server keeps running, and there is no blocked
    thread to outlive Ctrl-C.
    """
    if sys.stdin is None:
        return
    splitter, stdin = LineSplitter(), sys.stdin.fileno()
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    while True:
        if os.isatty(stdin):
            print("> ", end="", flush=True)
        ready.clear()
        try:
            loop.add_reader(stdin, ready.set)
            await ready.wait()
        except OSError:
            pass  # The event loop cannot wait on a regular file, which is always ready.
        finally:
            loop.remove_reader(stdin)
        data = os.read(stdin, 1 << 16)
        for line in splitter.feed(data or b"\n"):
            yield line
        if not data:
            return
