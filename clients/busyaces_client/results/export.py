"""Fetching a closed tournament from its server into a results folder."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal, write_journal
from busyaces.text import counted
from busyaces.tournament.choices import TournamentStatus
from busyaces.tournament.commitments import Digest
from busyaces.tournament.ranking import Standing
from busyaces_client.results import folder as results_folder
from busyaces_client.results.folder import (
    RESULTS,
    STANDINGS,
    FolderError,
    GameResult,
    Manifest,
    Name,
)
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.internal import InternalClient, typed

_BATCH_SIZE = 200


async def fetch_manifest(client: InternalClient, name: str) -> Manifest:
    shown, entrants = await client.tournament_with_entrants(name)
    if shown.status != TournamentStatus.CLOSED:
        raise Refusal(
            ErrorCode.DENIED, f"{name} is still running: it can be exported once it is closed"
        )
    fields = msgspec.to_builtins(shown) | {
        "seeds": ",".join(shown.seeds or ()) or None,
        "entrants": [msgspec.to_builtins(e) | {"removed": e.removed == "yes"} for e in entrants],
    }
    return typed(fields, Manifest)


async def export(
    client: InternalClient,
    manifest: Manifest,
    standings: list[Standing],
    folder: Path,
    advance: Callable[[int], None],
) -> int:
    """Returns the number of journals. It saves the server's standings, for the audit to check."""
    earlier = results_folder.earlier_manifest(folder)
    if earlier and (earlier.name, earlier.digest) != (manifest.name, manifest.digest):
        raise FolderError(f"{folder} holds another tournament: choose another --out")
    results_folder.save_manifest(folder, manifest)
    count = 0
    damaged: list[str] = []
    digest = Digest()
    with results_folder.csv_writer(folder / RESULTS, GameResult) as write_row:
        async for games in _batches_of_games(client, str(manifest.name)):
            for journal in await _whole_journals(client, games, damaged):
                result = GameResult.of(journal, "")
                typed(result.player, Name)  # The name is about to become part of a path.
                result.file = manifest.path_of(*result.slot)
                results_folder.save_file(folder / result.file, write_journal(journal))
                digest.add(journal)
                write_row(result)
            count += len(games)
            advance(len(games))
    results_folder.save_csv(folder / STANDINGS, Standing, standings)
    if damaged:
        raise Refusal(
            ErrorCode.DAMAGED,
            f"{folder} has all but {counted(len(damaged), 'game')} that the server's store has "
            f"damaged, so the audit will fail: {', '.join(damaged[:20])}",
        )
    if digest.hex() != manifest.digest:
        raise WrongServer(f"the journals that the server sent to {folder} do not have its digest")
    return count


async def _whole_journals(
    client: InternalClient, games: list[str], damaged: list[str]
) -> list[Journal]:
    """Adds the other games to `damaged`."""
    try:
        return await client.journals(games)
    except Refusal as refusal:
        if refusal.code != ErrorCode.DAMAGED:
            raise
    if len(games) == 1:
        damaged += games
        return []
    return [j for game in games for j in await _whole_journals(client, [game], damaged)]


async def _batches_of_games(client: InternalClient, name: str) -> AsyncIterator[list[str]]:
    async for page in client.tournament_games(name):
        games = typed([row.game for row in page], list[str])
        for start in range(0, len(games), _BATCH_SIZE):
            yield games[start : start + _BATCH_SIZE]
