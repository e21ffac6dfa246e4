"""Fetching a closed tournament from its server into a folder."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import write_journal
from busyaces.protocol.replies import Standing
from busyaces.tournament.commitments import Digest, journal_of
from busyaces_client.results import folder as files
from busyaces_client.results.folder import FolderError, Manifest, Name, Result
from busyaces_client.sdk.client import Client, _line
from busyaces_client.sdk.connection import WrongServer

_PIPELINED = 200


async def fetch_manifest(client: Client, name: str) -> Manifest:
    shown = await client.request(_line("tournament show", name), repeatable=True)
    if shown.fields.get("status") != "closed":
        raise Refusal(
            ErrorCode.DENIED, f"{name} is still running: it can be exported once it is closed"
        )
    fields = shown.fields | {
        "seeds": ",".join(shown.fields.get("seeds") or ()) or None,
        "entrants": [row | {"removed": row.get("removed") == "yes"} for row in shown.rows],
    }
    manifest: Manifest = _checked(fields, Manifest)
    return manifest


async def fetch_standings(client: Client, name: str) -> list[Standing]:
    reply = await client.request(_line("standings", name), repeatable=True)
    standings: list[Standing] = _checked(reply.rows, list[Standing])
    return standings


async def export(
    client: Client,
    manifest: Manifest,
    standings: list[Standing],
    folder: Path,
    advance: Callable[[int], None],
) -> int:
    """Gives the number of journals. The standings are the server's, for the audit to check."""
    earlier = files.earlier_manifest(folder)
    if earlier and (earlier.name, earlier.digest) != (manifest.name, manifest.digest):
        raise FolderError(f"{folder} holds another contest: choose another --out")
    files.save_manifest(folder, manifest)
    results = []
    digest = Digest()
    async for games in _games(client, str(manifest.name)):
        for reply in await client._many([_line("journal", game) for game in games]):
            journal = journal_of(reply.fields)
            result = Result.of(journal, "")
            result.file = manifest.path_of(_checked(result.player, Name), *result.place[1:])
            files.save(folder / result.file, write_journal(journal))
            digest.add(journal)
            results.append(result)
        advance(len(games))
    files.save_tables(folder, standings, results)
    if digest.hex() != manifest.digest:
        raise WrongServer(f"the journals that the server sent to {folder} do not have its digest")
    return len(results)


async def _games(client: Client, name: str) -> AsyncIterator[list[str]]:
    after = None
    while True:
        page = await client.request(_line("tournament games", name, after=after), repeatable=True)
        games = _checked([row.get("game") for row in page.rows], list[str])
        for start in range(0, len(games), _PIPELINED):
            yield games[start : start + _PIPELINED]
        if not (after := page.fields.get("more")):
            return


def _checked(value: object, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise WrongServer(f"the server's reply makes no sense: {error}") from None
