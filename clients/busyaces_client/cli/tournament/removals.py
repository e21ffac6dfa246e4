"""Who has been removed from a tournament on a server."""

from collections.abc import Container

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.request_lines import request_line
from busyaces_client.cli.output import print_note
from busyaces_client.sdk.internal import InternalClient


async def removals(client: InternalClient, name: str, entrants: Container[str]) -> dict[str, str]:
    """Each player who is out, with the reason that was given."""
    try:
        reply = await client.request(request_line("tournament rulings", name), repeatable=True)
    except Refusal as refusal:
        if refusal.code not in (ErrorCode.UNKNOWN_COMMAND, ErrorCode.BAD_REQUEST):
            raise
        if entrants:
            print_note("Warning: this server is too old to say who was removed.")
        return {}
    return {
        str(ruling["player"]): str(ruling.get("reason") or "")
        for ruling in reply.rows
        if ruling["action"] == "remove" and ruling["player"] not in entrants
    }
