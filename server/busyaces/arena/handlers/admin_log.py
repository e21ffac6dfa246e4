"""Logging each request that needs the admin token. No field of those holds a secret."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import asdict

from busyaces.arena.session import Session
from busyaces.game.errors import Refusal
from busyaces.protocol.commands import Access, Command, Request
from busyaces.protocol.encode import text_value


@contextlib.contextmanager
def logged(session: Session, command: Command, request: Request) -> Iterator[None]:
    """The line comes before the work, so that a crash cannot leave an action unlogged."""
    if command.access is not Access.ADMIN:
        yield
        return
    fields = {name: value for name, value in asdict(request).items() if value}
    fields |= fields.pop("settings", {})
    if "seeds" in fields:
        fields["seeds"] = "..."  # They may be meant as a secret, and can fill a whole line.
    words = [f"{name}={_shown(value)}" for name, value in fields.items()]
    session.arena.events.admin(session.ip, command.verb, " ".join(words))
    try:
        yield
    except Refusal as refusal:
        session.arena.events.admin(session.ip, command.verb, f"was refused: {refusal.code}")
        raise


def _shown(value: object) -> str:
    return "yes" if value is True else text_value(value)
