"""What `help` and `rules` say."""

import inspect
import textwrap
from collections.abc import Collection

from busyaces.game.typed_moves import is_move_like
from busyaces.protocol.commands import COMMANDS, Command, Request, Topic
from busyaces.protocol.parse import unknown_command

MOVES_HELP = """\
Playing
  d              Draw: turn the next stock card onto the waste.
  5h, w, 3       That card, the waste's or column 3's, to its best place.
  5h on 6h, 3-7  To a place that you choose. w is the waste, f a foundation.
  9s, run 3-7    A card with the cards on it. In classic they go one by one.
  u, undo 3      Take moves back, except in tournaments.
  d w, 5h        Several moves on a line."""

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
        return overview()
    if verb in ("move", "moves") or is_move_like(verb):
        guards = "Add n=K or game=G, and a move is played only as the Kth, or in that game."
        runs = "3-7x4 moves 4 cards as one, in the variant soft. run 3-7x4 works in both."
        return [*MOVES_HELP.splitlines(), runs, guards]
    commands = [c for c in COMMANDS.values() if verb in (c.verb, c.verb.split()[0])]
    if not commands:
        raise unknown_command(verb)
    lines = [line for command in commands for line in _explained(command)]
    return lines + _verbs_by_topic(Topic.ORGANISING, Topic.OPERATING) if verb == "admin" else lines


def overview(without: Collection[type[Request]] = ()) -> list[str]:
    """What players need. It fits a screen of 24 lines."""
    playing = [command for command in COMMANDS.values() if command.topic is Topic.PLAYING]
    return [
        *MOVES_HELP.splitlines(),
        *(f"  {command.verb:<15}{_doc(command).splitlines()[0]}" for command in playing),
        *_verbs_by_topic(Topic.LOOKING, Topic.TOURNAMENTS, Topic.OTHER, without=without),
        "help new explains one command, and help admin lists those for organisers.",
    ]


def _verbs_by_topic(*topics: Topic, without: Collection[type[Request]] = ()) -> list[str]:
    offered = [command for command in COMMANDS.values() if command.request not in without]
    lines = []
    for topic in topics:
        # An underscore keeps the two words of a verb on one line.
        verbs = ", ".join(c.verb.replace(" ", "_") for c in offered if c.topic is topic)
        wrapped = textwrap.wrap(f"{topic.value:<14}{verbs}", 78, subsequent_indent=" " * 14)
        lines += [line.replace("_", " ") for line in wrapped]
    return lines


def _explained(command: Command) -> list[str]:
    usage = textwrap.wrap(command.usage, 78, subsequent_indent="    ")
    return usage + [f"  {line}" for line in textwrap.wrap(" ".join(_doc(command).split()), 76)]


def _doc(command: Command) -> str:
    return inspect.getdoc(command.request) or command.verb
