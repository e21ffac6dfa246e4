"""Fetching a closed tournament, or its ended rounds, from its server into a results folder."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.protocol.replies import EntrantRow, TournamentLine
from busyaces.text import counted
from busyaces.tournament.choices import TournamentStatus
from busyaces.tournament.ranking import Standing
from busyaces.tournament.rulings import Ruling
from busyaces_client.results.folder import STANDINGS, FolderError, round_folder
from busyaces_client.results.manifest import HostedManifest, Name
from busyaces_client.results.rulings_file import load_rulings, save_rulings
from busyaces_client.results.tables import NotATable, read_csv
from busyaces_client.results.writer import FolderWriter, writing
from busyaces_client.sdk.connection import WrongServer
from busyaces_client.sdk.internal import InternalClient, typed

_BATCH_SIZE = 200
_TRIES = 20


class _DamagedGames(Exception):
    """Its arguments are the games that the server could not give."""


@dataclass
class Results:
    """All but the journals, as they stood at one moment. The journals can no longer change."""

    manifest: HostedManifest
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
        rulings = await client.rulings(name)
        results = await _with_standings(client, manifest, rulings)
        for number in range(1, (manifest.rounds or 0) + 1):
            shown, entrants = await client.tournament_with_entrants(name, number)
            manifest.commitments = [*(manifest.commitments or ()), shown.commitment or ""]
            if number in (manifest.ended or ()):
                one = _manifest_of(shown, entrants)
                results.rounds.append(await _with_standings(client, one, rulings))
        if (await client.tournament(name, round)).record == manifest.record:
            return results
    raise Refusal(ErrorCode.UNAVAILABLE, f"{name} keeps changing: try again in a quiet moment")


async def _fetch_manifest(client: InternalClient, name: str, round: int | None) -> HostedManifest:
    shown, entrants = await client.tournament_with_entrants(name, round)
    what = f"round {round} of {name}" if round else name
    if shown.held == "no":
        raise Refusal(ErrorCode.DENIED, f"{what} was not held, since nobody was dealt a game")
    if shown.status != TournamentStatus.CLOSED and not shown.ended:
        when = "a round has ended" if shown.rounds else "it is closed"
        raise Refusal(ErrorCode.DENIED, f"{what} is still running: it can be exported once {when}")
    return _manifest_of(shown, entrants)


def _manifest_of(shown: TournamentLine, entrants: list[EntrantRow]) -> HostedManifest:
    fields = msgspec.to_builtins(shown) | {
        "seeds": ",".join(shown.seeds or ()) or None,
        "entrants": [msgspec.to_builtins(e) | {"removed": e.removed == "yes"} for e in entrants],
    }
    if shown.rounds:
        fields["round"] = None  # The reply has the current one there.
    return typed(fields, HostedManifest)


async def _with_standings(
    client: InternalClient, manifest: HostedManifest, rulings: list[Ruling]
) -> Results:
    if manifest.round:
        rulings = [ruling for ruling in rulings if ruling.bears_on(manifest.round)]
    if manifest.rounds and not manifest.ended:
        return Results(manifest, [], rulings, [])
    standings = await client.standings(str(manifest.name), manifest.round)
    return Results(manifest, standings, rulings, [])


async def export(
    client: InternalClient,
    results: Results,
    folder: Path,
    advance: Callable[[int], None],
    tell: Callable[[str], None] = lambda note: None,
) -> int:
    """Returns the number of journals."""
    rounds = [(one, folder / round_folder(one.manifest.round or 0)) for one in results.rounds]
    count = 0
    damaged: list[str] = []
    with ExitStack() as stack:
        parts = [
            (part, stack.enter_context(writing(path, tell)))
            for part, path in [(results, folder), *rounds]
        ]
        for part, writer in parts:
            _require_same_tournament(writer, part.manifest)
            _require_nothing_lost(writer, part)
        for part, writer in parts:
            writer.begin(part.manifest)
            writer.save_standings(part.standings)
            save_rulings(writer.path, part.rulings)
        for part, writer in parts:
            try:
                if not part.manifest.rounds:
                    count += await _save_games(client, part.manifest, writer, advance)
            except _DamagedGames as games:
                damaged += games.args
    if damaged:
        raise Refusal(
            ErrorCode.DAMAGED,
            f"{folder} has all but {counted(len(damaged), 'game')} that the server's store has "
            f"damaged, so only an earlier export can pass the audit: {', '.join(damaged[:20])}",
        )
    return count


def _require_same_tournament(writer: FolderWriter, manifest: HostedManifest) -> None:
    """The folder may hold an earlier export of the same tournament or round."""

    def identity(m: HostedManifest) -> tuple[object, ...]:
        return m.name, m.round, m.commitment if m.rounds else m.digest

    earlier, folder = writer.earlier, writer.path
    if earlier is None:
        return
    if not isinstance(earlier, HostedManifest) or earlier.name != manifest.name:
        raise FolderError(f"{folder} holds another tournament: choose another --out")
    if earlier.rounds and manifest.round:
        raise FolderError(f"{folder} holds all the rounds: leave out --round to update it")
    if identity(earlier) != identity(manifest):
        other = "round" if earlier.round else "tournament"
        raise FolderError(f"{folder} holds another {other}: choose another --out")


def _require_nothing_lost(writer: FolderWriter, results: Results) -> None:
    """A server that was restored from a backup can know less than an earlier export."""
    earlier, now = writer.earlier, results.manifest
    if not isinstance(earlier, HostedManifest):
        return
    rulings: list[Ruling] = []
    with suppress(NotATable):  # Exporting again is how a damaged file is mended.
        rulings = load_rulings(writer.path)
    has_rounds = set(earlier.ended or ()) <= set(now.ended or ())
    has_rulings = [r.time for r in rulings] == [r.time for r in results.rulings[: len(rulings)]]
    if not (has_rounds and has_rulings) or (earlier.closed and not now.closed):
        raise FolderError(
            f"{writer.path} has a round, a ruling or a close that the server lacks: "
            "choose another --out"
        )
    # Only a ruling takes games out of the standings, unless the store has lost them.
    played = sum(standing.played for standing in results.standings)
    if len(rulings) == len(results.rulings) and played < _played_in(writer.path, earlier):
        raise FolderError(
            f"{writer.path} has games that the server's store has lost: keep this export, and "
            "have the operator run busyaces check"
        )


def _played_in(folder: Path, manifest: HostedManifest) -> int:
    columns = manifest.standings_columns
    with suppress(NotATable, ValueError):
        rows = read_csv(folder / STANDINGS, columns)
        return sum(int(row[columns.index("played")]) for row in rows)
    return 0


async def _save_games(
    client: InternalClient,
    manifest: HostedManifest,
    writer: FolderWriter,
    advance: Callable[[int], None],
) -> int:
    """results.csv is written only if it has the digest's games, so it replaces no longer one."""
    count = 0
    damaged: list[str] = []
    with writer.results_table() as table:
        async for games in _batches_of_games(client, manifest):
            for journal in await _whole_journals(client, games, damaged):
                typed(journal.headers.get("player"), Name)  # It is about to be part of a path.
                table.add(*writer.save_journal(journal))
            count += len(games)
            advance(len(games))
        if table.digest.hex() != manifest.digest:
            if damaged:
                raise _DamagedGames(*damaged)
            raise WrongServer(
                f"the journals that the server sent to {writer.path} do not have its digest, so "
                "its store has lost or changed games since the close: use an earlier export, or "
                "have the operator run busyaces check, and busyaces restore with a backup from "
                "before the damage"
            )
    if damaged:  # The digest leaves out a game that was damaged before the close.
        raise _DamagedGames(*damaged)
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


async def _batches_of_games(
    client: InternalClient, manifest: HostedManifest
) -> AsyncIterator[list[str]]:
    async for page in client.tournament_games(str(manifest.name), manifest.round):
        games = typed([row.game for row in page], list[str])
        for start in range(0, len(games), _BATCH_SIZE):
            yield games[start : start + _BATCH_SIZE]
