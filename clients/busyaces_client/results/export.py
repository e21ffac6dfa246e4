"""Fetching a closed tournament, or its ended rounds, from its server into a results folder."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal, write_journal
from busyaces.protocol.replies import EntrantRow, TournamentLine
from busyaces.text import counted
from busyaces.tournament.choices import TournamentStatus
from busyaces.tournament.commitments import Digest
from busyaces.tournament.ranking import Standing
from busyaces.tournament.rulings import Ruling
from busyaces_client.results import folder as results_folder
from busyaces_client.results.folder import (
    MANIFEST,
    RESULTS,
    RULINGS,
    STANDINGS,
    FolderError,
    GameResult,
    Manifest,
    Name,
    round_folder,
)
from busyaces_client.results.rulings_file import save_rulings
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.internal import InternalClient, typed

_BATCH_SIZE = 200
_TRIES = 20


@dataclass
class Results:
    """All but the journals, as they stood at one moment. The journals can no longer change."""

    manifest: Manifest
    standings: list[Standing]  # The server's own, for the audit to check.
    rulings: list[Ruling]
    rounds: list["Results"]  # Those that have ended.

    @property
    def game_count(self) -> int:
        """Of those that count in the standings."""
        return sum(s.played for part in self.rounds or [self] for s in part.standings)


async def fetch_results(client: InternalClient, name: str, round: int | None = None) -> Results:
    """Starts again if a ruling or the end of a round comes between, which the record shows."""
    for _ in range(_TRIES):
        manifest = await _fetch_manifest(client, name, round)
        rulings = await client.rulings(name) if manifest.record else []
        results = await _with_standings(client, manifest, rulings)
        for number in range(1, (manifest.rounds or 0) + 1):
            shown, entrants = await client.tournament_with_entrants(name, number)
            manifest.commitments = [*(manifest.commitments or ()), shown.commitment or ""]
            if number in (manifest.ended or ()):
                one = _manifest_of(shown, entrants)
                results.rounds.append(await _with_standings(client, one, rulings))
        if not manifest.record or (await client.tournament(name, round)).record == manifest.record:
            return results
    raise Refusal(ErrorCode.UNAVAILABLE, f"{name} keeps changing: try again in a quiet moment")


async def _fetch_manifest(client: InternalClient, name: str, round: int | None) -> Manifest:
    shown, entrants = await client.tournament_with_entrants(name, round)
    if shown.status != TournamentStatus.CLOSED and not shown.ended:
        what = f"round {round} of {name}" if round else name
        when = "a round has ended" if shown.rounds else "it is closed"
        raise Refusal(ErrorCode.DENIED, f"{what} is still running: it can be exported once {when}")
    return _manifest_of(shown, entrants)


def _manifest_of(shown: TournamentLine, entrants: list[EntrantRow]) -> Manifest:
    fields = msgspec.to_builtins(shown) | {
        "seeds": ",".join(shown.seeds or ()) or None,
        "entrants": [msgspec.to_builtins(e) | {"removed": e.removed == "yes"} for e in entrants],
    }
    if shown.rounds:
        fields["round"] = None  # The reply has the current one there.
    return typed(fields, Manifest)


async def _with_standings(
    client: InternalClient, manifest: Manifest, rulings: list[Ruling]
) -> Results:
    if manifest.round:
        rulings = [ruling for ruling in rulings if ruling.bears_on(manifest.round)]
    if manifest.rounds and not manifest.ended:
        return Results(manifest, [], rulings, [])
    standings = await client.standings(str(manifest.name), manifest.round)
    return Results(manifest, standings, rulings, [])


async def export(
    client: InternalClient, results: Results, folder: Path, advance: Callable[[int], None]
) -> int:
    """Returns the number of journals."""
    rounds = [(one, folder / round_folder(one.manifest.round or 0)) for one in results.rounds]
    parts = [(results, folder), *rounds]
    for part, path in parts:
        _require_free(path, part.manifest)
    for part, path in parts:
        results_folder.save_manifest(path, part.manifest)
        results_folder.save_csv(path / STANDINGS, Standing, part.standings)
        save_rulings(path, part.rulings)
    count = 0
    damaged: list[str] = []
    for part, path in parts:
        if not part.manifest.rounds:
            count += await _save_games(client, part.manifest, path, advance, damaged)
    if damaged:
        raise Refusal(
            ErrorCode.DAMAGED,
            f"{folder} has all but {counted(len(damaged), 'game')} that the server's store has "
            f"damaged, so the audit will fail: {', '.join(damaged[:20])}",
        )
    return count


def _require_free(folder: Path, manifest: Manifest) -> None:
    """It may hold an earlier export of the same tournament or round, and nothing else of ours."""

    def identity(m: Manifest) -> tuple[object, ...]:
        return m.name, m.round, m.commitment if m.rounds else m.digest

    earlier = results_folder.earlier_manifest(folder)
    if earlier and identity(earlier) != identity(manifest):
        other = "round" if earlier.name == manifest.name and earlier.round else "tournament"
        if earlier.rounds and manifest.round and earlier.name == manifest.name:
            raise FolderError(f"{folder} holds all the rounds: leave out --round to update it")
        raise FolderError(f"{folder} holds another {other}: choose another --out")
    if not earlier and (folder / RULINGS).exists():
        raise FolderError(f"{folder} has {RULINGS} in it, but no {MANIFEST}: choose another --out")


async def _save_games(
    client: InternalClient,
    manifest: Manifest,
    folder: Path,
    advance: Callable[[int], None],
    damaged: list[str],
) -> int:
    count = 0
    digest = Digest()
    with results_folder.csv_writer(folder / RESULTS, GameResult) as write_row:
        async for games in _batches_of_games(client, manifest):
            for journal in await _whole_journals(client, games, damaged):
                result = GameResult.of(journal, "")
                typed(result.player, Name)  # The name is about to become part of a path.
                result.file = manifest.path_of(*result.slot)
                results_folder.save_file(folder / result.file, write_journal(journal))
                digest.add(journal)
                write_row(result)
            count += len(games)
            advance(len(games))
    if not damaged and digest.hex() != manifest.digest:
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


async def _batches_of_games(client: InternalClient, manifest: Manifest) -> AsyncIterator[list[str]]:
    async for page in client.tournament_games(str(manifest.name), manifest.round):
        games = typed([row.game for row in page], list[str])
        for start in range(0, len(games), _BATCH_SIZE):
            yield games[start : start + _BATCH_SIZE]
