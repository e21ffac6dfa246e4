"""What `help` and `rules` say."""

import inspect
import textwrap

from busyaces.protocol.commands import COMMANDS, Command, Topic
from busyaces.protocol.parse import is_move_like, unknown_command

MOVES_HELP = """\
Moves
  d        draw: turn the next stock card onto the waste
  w-7      the waste's top card to column 7
  3-7      column 3's top card to column 7
  w-f 3-f  a top card to a foundation
  3-7x4    column 3's top 4 cards to column 7 (variant soft only)
  u        undo, except in tournaments"""

RULES = """\
Busy Aces is played with two decks. A card is a rank (A 2-9 T J Q K) and a
suit (C D H S): TH is the ten of hearts.

Win by moving all 104 cards to the eight foundations. Each is built up in one
suit, from ace to king. A card never comes back from there.

The 12 columns start with a card each, and aces among them go up at once.
Columns build down in the same suit, one card at a time: 5H goes on 6H. Any
card may go into an empty column, so empty columns are precious.

The other 92 cards are the stock. You may draw at any time, one card onto the
waste, but you go through the stock only once. The waste's top card can be
played to a column or a foundation.

The game is lost when the stock is empty and no move can make progress.
In the variant soft, a column's top cards may also move together."""


def help_lines(verb: str | None) -> list[str]:
    if verb is None:
        return _overview()
    if verb in ("move", "moves") or is_move_like(verb):
        guards = "Add n=K or game=G, and a move is played only as the Kth, or in that game."
        return [*MOVES_HELP.splitlines(), guards]
    commands = [c for c in COMMANDS.values() if verb in (c.verb, c.verb.split()[0])]
    if not commands:
        raise unknown_command(verb)
    return [line for command in commands for line in _explained(command)]


def _overview() -> list[str]:
    lines = []
    for topic in reversed(Topic):  # What a newcomer needs comes last, and so stays on the screen.
        lines.append(topic.value)
        for command in COMMANDS.values():
            if command.topic is topic:
                lines.append(f"  {command.verb:<21}{_doc(command).splitlines()[0]}")
    return [*lines, *MOVES_HELP.splitlines(), "Start with new. For more on a command: help new"]


def _explained(command: Command) -> list[str]:
    usage = textwrap.wrap(command.usage, 78, subsequent_indent="    ")
    return usage + [f"  {line}" for line in textwrap.wrap(" ".join(_doc(command).split()), 76)]


def _doc(command: Command) -> str:
    return inspect.getdoc(command.request) or command.verb
