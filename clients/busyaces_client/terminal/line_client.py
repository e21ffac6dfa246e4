"""Playing line by line: for screen readers, scripts and terminals that cannot draw."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Mapping
from typing import Any

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import parse_move
from busyaces.game.seeds import parse_variant
from busyaces.protocol import commands
from busyaces.protocol.board import draw_table
from busyaces.protocol.encode import text_value
from busyaces.protocol.lines import LineSplitter
from busyaces.protocol.parse import parse_request
from busyaces_client.sdk.position import view_of
from busyaces_client.terminal.places import Spot, ends, route
from busyaces_client.terminal.play_session import Sitting, daily_seed
from busyaces_client.terminal.postmortem import SECONDS, where_lost
from busyaces_client.terminal.printing import say
from busyaces_client.terminal.save_journal import save
from busyaces_client.terminal.wording import listed, outcome, sentence, told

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
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting

    async def run(self) -> None:
        self._introduce()
        say("Type a move such as d, w-7 or 3-f. There is also help, rules, hint, save and quit.")
        async for line in _input_lines():
            try:
                if not await self._obey(line):
                    break
            except Refusal as refusal:
                self._notices()
                back = f" To play here, type resume {self._sitting.position.game}"
                say(sentence(refusal.message) + (back if refusal.code == ErrorCode.TAKEN else ""))
        if self._sitting.position.status == "playing":
            say("Your game is kept for next time.")

    async def _obey(self, line: bytes) -> bool:
        """Whether to go on."""
        text = line.decode(errors="replace").removeprefix("\ufeff").strip()
        verb, rest = [*text.split(None, 1), "", ""][:2]
        if moves := _moves_in(text):
            await self._play(moves)
        elif not await self._own_command(verb.lower(), rest):
            request = parse_request(line)
            if isinstance(request, commands.Quit):
                return False
            if request is not None:
                await self._wire_command(request, text)
        return True

    async def _own_command(self, verb: str, rest: str) -> bool:
        sitting, at = self._sitting, self._sitting.position
        match verb:
            case "save":
                quoted = len(rest) > 1 and rest[0] == rest[-1] and rest[0] in "'\""
                say(save(await sitting.client.journal(), rest[1:-1] if quoted else rest))
            case "run":
                move = parse_move(rest)
                source, target = ends(move)
                if move.source < 0:
                    raise Refusal(
                        ErrorCode.BAD_REQUEST, "a run is written like run 3-7 or run 3-7x4"
                    )
                spot = Spot(source, move.count)
                await self._play(route(view_of(at), spot, target, exactly=move.count > 1))
            case "again" | "daily":
                if verb == "again" and at.seed is None:
                    raise Refusal(ErrorCode.DENIED, "a tournament's deal is played only once")
                seed = at.seed if verb == "again" else daily_seed()
                await sitting.new(seed, parse_variant(rest or at.variant))
                self._introduce()
            case "unseen":
                say("Not yet seen: " + (" ".join(at.unseen) or "none"))
            case "saved":
                games = [f"{saved.game} {listed(saved.fields())}" for saved in sitting.set_aside()]
                say(*games or ["You have no other unfinished game here."])
            case "why":
                journal = await sitting.client.journal()
                say(f"Asking the solver, for up to {SECONDS} seconds.")
                say(*(await where_lost(journal)).splitlines())
            case "stats":
                say(f"In {at.variant}:", *str(sitting.results()).splitlines())
            case _:
                return False
        return True

    async def _wire_command(self, request: commands.Request, text: str) -> None:
        sitting, client = self._sitting, self._sitting.client
        if isinstance(request, commands.Play | commands.Auto | commands.Resign):
            # The client sends guards of its own, so those that were typed are checked here.
            if getattr(request, "n", None) not in (None, sitting.position.n + 1):
                raise Refusal(ErrorCode.STALE, f"the next move is number {sitting.position.n + 1}")
            if request.game not in (None, sitting.position.game):
                raise Refusal(ErrorCode.STALE, f"the game on the table is {sitting.position.game}")
        match request:
            case commands.Play(move):
                await self._play([move.text])
            case commands.Auto():
                before = sitting.position.n
                await sitting.play("auto")
                say(f"Cards sent up: {sitting.position.n - before}.")
                self._show()
            case commands.Hint():
                move_text, reason = await client.hint()
                say(sentence(f"hint: {move_text} ({reason})"))
            case commands.Board() | commands.State() | commands.Resign():
                resigns = isinstance(request, commands.Resign)
                await (sitting.resign() if resigns else sitting.refresh())
                self._introduce()
            case commands.New(seed, variant):
                await sitting.new(seed, variant)
                self._introduce()
            case commands.Resume(game, key):
                await sitting.resume(game, key)
                self._introduce()
            case commands.Next(name):
                await sitting.next(name)
                self._introduce()
            case commands.Register(name):
                say(f"You are {name}. Your token, kept for you: {await sitting.register(name)}")
            case commands.Login(name, token):
                await sitting.login(name, token)
                say(f"You are {name}.")
            case commands.Admin(token):
                await client.admin(token)
                say("ok")
            case commands.Set() | commands.Watch() | commands.Unwatch():
                raise Refusal(
                    ErrorCode.BAD_REQUEST, "that is for netcat. To watch, run busyaces watch"
                )
            case _:
                await self._pass_on(request, text)

    async def _pass_on(self, request: commands.Request, text: str) -> None:
        at = self._sitting.position
        if request == commands.ShowJournal():
            # Named, because a connection that was made anew has no game of its own.
            text = f"journal {at.game}" + (f" key={text_value(at.key)}" if at.key else "")
        else:
            await self._sitting.client.request("ping", repeatable=True)  # Mends a stale link.
        reply = await self._sitting.client.request(text)
        lines = [*reply.notes, *map(_fields, reply.rows)]
        if request == commands.Help():
            lines += _HELP.splitlines()
        say(*lines, *([_fields(reply.fields) or "ok"] if reply.fields or not lines else []))

    async def _play(self, moves: list[str]) -> None:
        sitting = self._sitting
        before = sitting.position.n
        try:
            for move in moves:
                await sitting.play(move)
                at = sitting.position
                say(f"{at.n}. {move}: {told(move, at.card or 'a card')}")
        finally:
            if sitting.position.n > before:
                self._show()

    def _introduce(self) -> None:
        self._notices()
        at = self._sitting.position
        seed = f" (seed {at.seed})" if at.seed and at.seed not in self._sitting.title else ""
        say(f"Game {at.game}: {self._sitting.title}{seed}")
        self._show()

    def _show(self) -> None:
        sitting, at = self._sitting, self._sitting.position
        self._notices()
        say(*draw_table(view_of(at), at.n, at.status, at.score))
        if at.status != "playing":
            say(outcome(at.status, at.score, at.n), *str(sitting.results()).splitlines())
            say("Type save to keep the journal" + ("." if at.status == "won" else ", or why."))
        elif sitting.clock_left is not None:
            say(f"Seconds left: {sitting.clock_left:.0f}")

    def _notices(self) -> None:
        while self._sitting.notices:
            say(self._sitting.notices.pop(0))


def _moves_in(text: str) -> list[str]:
    """The moves of a line that holds nothing else, as in a journal."""
    try:
        return [parse_move(word).text for word in text.partition("#")[0].replace(",", " ").split()]
    except Refusal:
        return []


def _fields(fields: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        return ",".join(map(str, value)) or "-" if isinstance(value, list) else text_value(value)

    return " ".join(f"{name}={shown(value)}" for name, value in fields.items())


async def _input_lines() -> AsyncIterator[bytes]:
    """Waits without a thread, so that the embedded server runs on and Ctrl-C ends it all."""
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
            pass  # A file cannot be waited for, and is always ready.
        finally:
            loop.remove_reader(stdin)
        data = os.read(stdin, 1 << 16)
        for line in splitter.feed(data or b"\n"):
            yield line
        if not data:
            return
