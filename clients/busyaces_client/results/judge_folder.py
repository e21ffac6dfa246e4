"""The results folder of a judged inbox: that of an open tournament, and two more files."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from busyaces.game.journal import Journal
from busyaces.game.moves import unpack
from busyaces.game.seeds import format_seeds
from busyaces.game.status import Status
from busyaces.text import SHEET_ENCODING, cell
from busyaces.tournament.choices import Kind
from busyaces.tournament.ranking import Standing
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import parse_name
from busyaces_client.files.account_names import account_name, distinct_account_names
from busyaces_client.files.reading import read_file
from busyaces_client.files.roster_columns import may_be_student_number
from busyaces_client.files.tables import read_table
from busyaces_client.results.folder import FolderError
from busyaces_client.results.judge import Judgement, Rejection, ValidJournal
from busyaces_client.results.judge_inbox import Basis, Sender, same_people
from busyaces_client.results.manifest import JOURNALS, JUDGED, JudgedManifest, ManifestEntrant
from busyaces_client.results.tables import csv_columns, save_csv
from busyaces_client.results.writer import FolderWriter

ENTRANTS, REJECTED = "entrants.csv", "rejected.csv"

_MAX_ENTRANTS_BYTES = 16 * 2**20
_JOURNAL_FILE = re.compile(r"[0-9]+\.aces")

_Identity = tuple[str, str]


class SenderRow(Struct):
    """The columns of entrants.csv."""

    player: str
    name: str
    id: str  # An e-mail address, or a learning platform's number.


def _identity(name: str, id: str) -> _Identity:
    """What stays the same from one run to the next, as a cell has it."""
    return ("", cell(id)) if "@" in id else (cell(name), cell(id))


class JudgedFolder:
    """Making one checks that the folder may be filled, and changes nothing."""

    def __init__(self, writer: FolderWriter, inboxes: Iterable[str]) -> None:
        self._writer = writer
        self.path = path = writer.path
        for inbox in inboxes:
            if inbox != "-" and Path(os.path.realpath(inbox)).is_relative_to(
                os.path.realpath(path)
            ):
                raise FolderError(
                    f"{inbox} is within {path}: give the results a folder of their own"
                )
        earlier = writer.earlier
        if earlier and not isinstance(earlier, JudgedManifest):
            raise FolderError(f"{path} holds a run or an export: choose another --out")
        for name in () if earlier else (ENTRANTS, REJECTED):
            if (path / name).exists():
                raise FolderError(f"{path} has {name} in it already: choose another --out")
        self._earlier_players = self._load_players() if (path / ENTRANTS).is_file() else {}

    def _load_players(self) -> dict[_Identity, str]:
        players = {}
        heading = csv_columns(SenderRow)
        try:
            data = read_file(str(self.path / ENTRANTS), _MAX_ENTRANTS_BYTES)
            rows = read_table(data, most_bytes=_MAX_ENTRANTS_BYTES).rows()
            if next(rows, (0, []))[1][:3] != heading:
                raise ValueError(f"its first columns must be {', '.join(heading)}")
            for _, cells in rows:
                player, name, id = [*cells, "", ""][:3]
                if not player.startswith("# "):
                    players[_identity(name, id)] = parse_name(player)
        except ValueError as error:
            raise FolderError(f"{self.path / ENTRANTS}: {error}. Mend it, or delete it") from None
        return players

    def name_players(self, senders: Iterable[Sender]) -> dict[Sender, str]:
        """A late entrant never takes the account name that an earlier run gave to another."""
        people = same_people(senders)
        players: dict[Sender, str] = {}
        for sender, person in people.items():
            if player := self._earlier_players.get(_identity(sender.name, sender.id)):
                players.setdefault(person, player)
        new = [person for person in dict.fromkeys(people.values()) if person not in players]
        if len(new) + len(players) > MAX_ENTRANTS:
            raise FolderError(
                f"there are {len(new) + len(players):,} entrants, and {MAX_ENTRANTS:,} is the "
                "most: put each one's files in a folder"
            )
        # Somebody whose name is a valid account name has the first claim to it.
        new.sort(key=lambda person: wanted_name(person) != account_name(wanted_name(person)))
        names = distinct_account_names(map(wanted_name, new), taken=players.values())
        players |= zip(new, names, strict=True)
        return {sender: players[person] for sender, person in people.items()}

    def save(
        self, seeds: Sequence[str], variant: str, players: dict[Sender, str], judgement: Judgement
    ) -> list[Standing]:
        manifest = JudgedManifest(
            name=JUDGED,
            kind=Kind.OPEN,
            deals=len(seeds),
            seeds=format_seeds(seeds),
            variant="soft" if variant == "soft" else "classic",
            entry=None,
            entrants=[ManifestEntrant(p, 1, removed=False) for p in sorted(set(players.values()))],
        )
        self._writer.begin(manifest)
        self._save_senders(players)
        rejections = judgement.rejections
        save_csv(self.path / REJECTED, csv_columns(Rejection), rejections, encoding=SHEET_ENCODING)
        deals = {seed: deal for deal, seed in enumerate(seeds, 1)}
        slots = sorted((player, deals[seed]) for player, seed in judgement.best)
        self._remove_journals_but({manifest.path_of(player, 1, deal) for player, deal in slots})
        journals = (
            _journal(judgement.best[player, seeds[deal - 1]], player, deal, variant)
            for player, deal in slots
        )
        games = ((journal, self._writer.save_journal(journal)) for journal in journals)
        return self._writer.finish(games).standings

    def _save_senders(self, players: dict[Sender, str]) -> None:
        # A loose file that joined another sender has no row, which a namesake's folder could claim.
        rows = {
            _identity(sender.name, sender.id): SenderRow(players[sender], sender.name, sender.id)
            for sender, person in same_people(players).items()
            if sender == person or sender.basis is not Basis.LOOSE_FILE
        }
        by_player = sorted(rows.values(), key=lambda row: row.player)
        columns = csv_columns(SenderRow)
        save_csv(self.path / ENTRANTS, columns, by_player, private=True, encoding=SHEET_ENCODING)

    def _remove_journals_but(self, kept: set[str]) -> None:
        """Those of an earlier run that no longer count. Other files are not ours to remove."""
        for folder in list((self.path / JOURNALS).glob("*")):
            for file in list(folder.glob("*.aces")) if not folder.is_symlink() else ():
                is_kept = f"{JOURNALS}/{folder.name}/{file.name}" in kept
                if not is_kept and _JOURNAL_FILE.fullmatch(file.name):
                    file.unlink()
            with suppress(OSError):
                folder.rmdir()


def wanted_name(sender: Sender) -> str:
    """Account names are public, so a student number in an address does not become one."""
    if sender.basis is not Basis.MAIL or not sender.id:
        return sender.name
    mailbox = sender.id.rpartition("@")[0]
    if not may_be_student_number(mailbox):
        return mailbox
    return re.sub(r"\S*[\d@]\S*", "", sender.name).strip() or "entrant"


def _journal(valid: ValidJournal, player: str, deal: int, variant: str) -> Journal:
    """It has none of the entrant's headers. With no `sequence`, equals share a rank."""
    headers = {
        "seed": valid.seed,
        "variant": variant,
        "player": player,
        "tournament": JUDGED,
        "attempt": 1,
        "deal": deal,
        "score": valid.score,
        "n": valid.n,
        "status": Status.RESIGNED if valid.status is Status.PLAYING else valid.status,
    }
    moves = [move.text for move in unpack(valid.moves)]
    return Journal({name: str(value) for name, value in headers.items()}, moves)
