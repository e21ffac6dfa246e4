"""From a request line to its struct."""

import difflib
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import DRAW, MAX_MOVES, MOVES, UNDO, Move
from busyaces.game.seeds import VARIANTS
from busyaces.game.typed_moves import is_move_like, read_line
from busyaces.protocol.commands import (
    COMMANDS,
    MOVE,
    Best,
    Command,
    New,
    Play,
    PlayTyped,
    Request,
)
from busyaces.protocol.fields import FIELD_TYPES
from busyaces.protocol.lines import MAX_LINE, TOO_LONG
from busyaces.protocol.reply_style import Format
from busyaces.text import quoted

MAX_MOVES_LINE = 4096
_MAX_WORDS = 32
_WORD = re.compile(r'(?:[^\s"]++|"(?:[^"\\]++|\\.)*+")++|"')
_HTTP = re.compile(rb"(?:[A-Z]{3,7} \S+ HTTP/[0-9.]+|Host: \S+)\r?")
_GROUPS = {verb.split()[0] for verb in COMMANDS if " " in verb}
_VERBS = sorted({verb.split()[0] for verb in COMMANDS} | {"draw", "undo"})
_SHORT_VERBS = {"?": "help", "h": "hint", "a": "auto", "q": "quit", "exit": "quit"}
_GUESSED_VERBS = (
    dict.fromkeys(("deal", "restart"), "new")
    | dict.fromkeys(("bye", "stop", "logout"), "quit")
    | dict.fromkeys(("look", "show"), "board")
    | dict.fromkeys(("colour", "color"), "set colour=on")
    | {"play": "start", "symbols": "set symbols=on"}
    | {"save": "journal", "continue": "resume", "back": "undo"}
)

# What bots send, which is looked up and not parsed: a move or a turn, and `n=` and then `game=`.
BARE_MOVES: dict[bytes, Sequence[Move]] = {
    (text + end).encode(): (move,) for text, move in MOVES.items() for end in ("", "\r")
}
_NEXT_MOVE_GUARDS = [b" n=%d" % (n + 1) for n in range(MAX_MOVES + 1)]
_ANY_MOVE_GUARD = re.compile(rb"n=[1-9][0-9]{0,3}")
_ANY_GAME_GUARD = re.compile(rb"game=[a-z0-9]{1,64}")
_WITHIN_A_TURN = {text.encode(): move for text, move in MOVES.items() if move not in (DRAW, UNDO)}
_MAX_QUICK = 256  # About fifty moves. A longer line waits for its turn, as long work does.


def is_http(line: bytes) -> bool:
    return _HTTP.fullmatch(line) is not None


def game_guard(game: str) -> bytes:
    return f" game={game}".encode()


def move_in(line: bytes, n: int, guard: bytes) -> Sequence[Move] | PlayTyped:
    """The move or the turn that a line asks for, if that is quick to see. If not, parse it.

    The line is for a game that has had `n` moves and has that `game_guard`. Moves come alone if
    their guards are seen to hold, and otherwise as a request that has yet to be checked.
    """
    if len(line) > _MAX_QUICK:
        return ()
    text = line.rstrip().removesuffix(guard).removesuffix(_NEXT_MOVE_GUARDS[n])
    if moves := BARE_MOVES.get(text) or _turn(text.split(b" ")):
        return moves
    words = line.lower().split()
    game = words.pop()[5:].decode() if words and _ANY_GAME_GUARD.fullmatch(words[-1]) else None
    number = int(words.pop()[2:]) if words and _ANY_MOVE_GUARD.fullmatch(words[-1]) else None
    return PlayTyped.of(moves, number, game) if (moves := _turn(words)) else ()


def _turn(words: list[bytes]) -> Sequence[Move]:
    """Only its last move may be a draw, and an undo must stand alone."""
    try:
        moves = [*map(_WITHIN_A_TURN.__getitem__, words[:-1]), *BARE_MOVES[words[-1]]]
    except LookupError:
        return ()
    return () if moves[-1] is UNDO and len(moves) > 1 else moves


class SplitLine(NamedTuple):
    """A line whose command is known. Its values are read only once the command is allowed."""

    command: Command
    words: list[str]  # For moves, the one item is the whole text.
    size: int

    def parse(self, format: Format = Format.TEXT) -> Request:
        words = self.words
        if self.command is MOVE:
            return _play(*words)
        if format is Format.PEOPLE and self.command.request is New:
            words = [word for word in words if word.lower() != "game"]  # To a program it is a seed.
        return self.command.request_with(_fields(self.command, words))


def parse_request(line: bytes) -> Request | None:
    """None for a line that gets no reply. Raises `Refusal` for one that cannot be run."""
    split = split_line(line)
    return split.parse() if split else None


def split_line(line: bytes) -> SplitLine | None:
    if line == TOO_LONG:
        raise Refusal(
            ErrorCode.TOO_LONG, f"a line may have {MAX_LINE >> 10} KiB at most: it was skipped"
        )
    if line.lstrip().startswith(b"#"):
        return None
    try:
        text = line.decode().removeprefix("\ufeff").strip()
    except UnicodeDecodeError:
        raise Refusal(ErrorCode.BAD_REQUEST, "the line is not UTF-8: it was skipped") from None
    if not text or text.startswith("#"):
        return None
    if is_move_like(text):
        return SplitLine(MOVE, [text.partition("#")[0]], len(line))
    words = _words(text)
    verb = words[0].lower()
    verb = _SHORT_VERBS.get(verb, verb)
    if verb in _GROUPS:
        verb = " ".join(words[:2]).lower()
    if verb not in COMMANDS:
        raise unknown_command(verb)
    return SplitLine(COMMANDS[verb], words[verb.count(" ") + 1 :], len(line))


def unknown_command(verb: str) -> Refusal:
    group = verb.partition(" ")[0]
    if group in _GROUPS:
        choices = ", ".join(known for known in COMMANDS if known.startswith(group + " "))
        advice = f"use one of {choices}"
    elif verb in _GUESSED_VERBS:
        advice = f"did you mean {_GUESSED_VERBS[verb]}? help lists them all"
    elif alike := difflib.get_close_matches(verb[:20], _VERBS, 1, 0.7):
        advice = f"did you mean {alike[0]}? help lists them all"
    else:
        advice = "type help for the list"
    return Refusal(ErrorCode.UNKNOWN_COMMAND, f"{quoted(verb)} is not a command: {advice}")


def _words(text: str) -> list[str]:
    if '"' not in text:
        words = text.split(None, _MAX_WORDS)
    else:
        words = []
        for word in _WORD.finditer(text):
            if word[0] == '"':
                raise Refusal(ErrorCode.BAD_REQUEST, "a quote is not closed")
            words.append(word[0])
            if len(words) > _MAX_WORDS:
                break
    if len(words) > _MAX_WORDS:
        raise Refusal(ErrorCode.BAD_REQUEST, "the line has too many words: part a list with commas")
    return words


def _unquoted(text: str) -> str:
    if not text.startswith('"'):
        return text
    try:
        return str(json.loads(text))
    except ValueError:
        raise Refusal(ErrorCode.BAD_REQUEST, f"{quoted(text)} is not a JSON string") from None


def _play(text: str) -> Play | PlayTyped:
    if len(text) > MAX_MOVES_LINE:
        raise Refusal(ErrorCode.LIMIT, f"a line of moves has {MAX_MOVES_LINE >> 10} KiB at most")
    words = text.split()
    line = read_line(" ".join([word for word in words if "=" not in word] or words))
    is_plain = len(line) == 1 and line[0].times == 1
    play = Play(line[0].plain) if is_plain and line[0].plain else PlayTyped(line)
    for word in words:
        key, is_pair, value = word.partition("=")
        if not is_pair:
            continue
        key = key.lower()
        if key not in ("n", "game") or getattr(play, key) is not None:
            raise Refusal(
                ErrorCode.BAD_REQUEST, f"{quoted(word)} is extra: a move takes n=K and game=G"
            )
        setattr(play, key, FIELD_TYPES[key].parse(_unquoted(value)))
    return play


def _fields(command: Command, words: list[str]) -> dict[str, object]:
    def misuse(cause: str) -> Refusal:
        return Refusal(ErrorCode.BAD_REQUEST, f"{cause}: the form is {command.usage}")

    known = command.fields
    given: dict[str, str] = {}
    bare = []
    for word in words:
        key, is_pair, value = word.partition("=")
        key = key.lower()
        if is_pair and key in given:
            raise misuse(f"{key} is given twice")
        if is_pair and key in known:
            given[key] = value
        elif is_pair and "token" not in known and not word.startswith('"'):
            raise misuse(f"{command.verb} takes no {quoted(key)}")
        else:
            bare.append(word)
    if command.request in (New, Best) and bare and bare[0] in VARIANTS and "variant" not in given:
        given["variant"] = bare.pop(0)  # `new soft`: this is why a variant cannot be a seed.
    free = [name for name in command.arguments if name not in given]
    if len(bare) > len(free):
        extra = bare[len(free)]
        if keys := difflib.get_close_matches(extra[:20].lower(), known, 1, 0.8):
            raise misuse(f"write {keys[0]}= and its value, with no space")
        raise misuse(f"{quoted(extra)} is one word too many")
    given |= zip(free, bare, strict=False)
    if missing := [name for name in command.required if name not in given]:
        raise misuse(f"{missing[0]} is missing")
    return {name: FIELD_TYPES[name].parse(_unquoted(value)) for name, value in given.items()}
