"""Requests that touch no game."""

from busyaces.arena.handlers.playing import how_to_resume
from busyaces.arena.session import Session
from busyaces.protocol.commands import Help, Ping, Quit, Rules, Set
from busyaces.protocol.help import MOVES_HELP, RULES, help_lines
from busyaces.protocol.replies import Chosen, Note, Ok, Reply


async def set_style(session: Session, request: Set) -> Reply:
    session.detail = request.detail or session.detail
    session.format = request.format or session.format
    return [Chosen(session.detail, session.format)]


async def rules(session: Session, request: Rules) -> Reply:
    return [*map(Note, f"{RULES}\n\n{MOVES_HELP}".splitlines()), Ok()]


async def explain(session: Session, request: Help) -> Reply:
    verb = " ".join(filter(None, (request.verb, request.subverb)))
    return [*map(Note, help_lines(verb or None)), Ok()]


async def ping(session: Session, request: Ping) -> Reply:
    return [Ok()]


async def leave(session: Session, request: Quit) -> Reply:
    return [*how_to_resume(session), Ok()]
