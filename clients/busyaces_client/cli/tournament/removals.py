"""Who has been removed from a tournament on a server."""

from collections.abc import Container, Iterable

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.request_lines import request_line
from busyaces.tournament.rulings import Action
from busyaces_client.sdk.internal import InternalClient


async def removals(client: InternalClient, name: str, entrants: Container[str]) -> dict[str, str]:
    """Each player who is out, with the reason that was given."""
    return {
        ruling.player: ruling.reason or ""
        for ruling in await client.rulings(name)
        if ruling.action is Action.REMOVE and ruling.player and ruling.player not in entrants
    }


async def removals_without_ruling(
    client: InternalClient, name: str, outsiders: Iterable[str]
) -> set[str]:
    """Which of these players, who are not in the standings, once were. This needs the admin.

    What release 1.0.0 stored of a removal is no ruling, but `activity` still knows the entrant.
    """
    found = set()
    for player in outsiders:
        try:
            await client.request(request_line("tournament activity", name, player), repeatable=True)
        except Refusal as refusal:
            if refusal.code != ErrorCode.NOT_FOUND:
                raise
        else:
            found.add(player)
    return found
