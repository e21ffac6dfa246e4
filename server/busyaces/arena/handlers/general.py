"""Requests that touch no game."""

from busyaces.arena.arena import Arena
from busyaces.arena.session import Session
from busyaces.protocol.commands import Help, Ping, Quit, Rules, Set
from busyaces.protocol.help import MOVES_HELP, RULES, help_lines
from busyaces.protocol.replies import Note, Ok, ReplyLines, StyleLine
from busyaces.protocol.reply_style import Switch
from busyaces.protocol.table_text import CardLook


async def set_style(arena: Arena, session: Session, request: Set) -> ReplyLines:
    session.set_style(request.detail or session.detail, request.format or session.format)
    line = StyleLine(session.detail, session.format)
    switches = {**session.card_look._asdict(), "auto": session.sends_up}
    for name, was_on in switches.items():
        if switch := getattr(request, name) or (was_on and Switch.ON):
            switches[name] = switch is Switch.ON
            setattr(line, name, switch)
    session.sends_up = switches.pop("auto")
    session.card_look = CardLook(**switches)
    return [line]


async def rules(arena: Arena, session: Session, request: Rules) -> ReplyLines:
    return [*map(Note, f"{RULES}\n\n{MOVES_HELP}".splitlines()), Ok()]


async def show_help(arena: Arena, session: Session, request: Help) -> ReplyLines:
    verb = " ".join(filter(None, (request.verb, request.subverb)))
    return [*map(Note, help_lines(verb or None)), Ok()]


async def ping(arena: Arena, session: Session, request: Ping) -> ReplyLines:
    return [Ok()]


async def quit_session(arena: Arena, session: Session, request: Quit) -> ReplyLines:
    return [*session.how_to_resume(), Ok()]
