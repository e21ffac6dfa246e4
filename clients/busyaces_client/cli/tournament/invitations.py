"""Inviting a list of players, and keeping their tokens."""

import json
import sys
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.request_lines import request_line
from busyaces.text import counted, quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.removals import removals, removals_without_ruling
from busyaces_client.files.made_names import NameMaker, is_made
from busyaces_client.files.roster_merge import Merged, merge
from busyaces_client.files.rosters import Roster
from busyaces_client.files.token_file import PENDING, Entry, TokenFile, Tokens
from busyaces_client.sdk.connection import ConnectionLost
from busyaces_client.sdk.internal import InternalClient


class Invitations:
    """The tokens go to the `file` if there is one, and otherwise to stdout."""

    def __init__(
        self, client: InternalClient, tournament: str, file: TokenFile | None, as_json: bool
    ) -> None:
        self._client = client
        self._tournament = tournament
        self._file = file
        self._as_json = as_json
        self._tokens = file.tokens if file else Tokens()
        self._played: dict[str, int] = {}  # For each entrant.
        self._merged = Merged()

    async def plan(
        self, players: Sequence[str], roster: Roster | None, admin_token: str, pseudonyms: bool
    ) -> list[Entry]:
        """Who is to be invited. Every fault that can be foreseen is raised before any change."""
        name = self._tournament
        self._played = {s.player: s.played for s in await self._client.standings(name)}
        removed: set[str] = set()
        if roster:
            removed = set(await removals(self._client, name, self._played))
            known = {*self._played, *removed}
            maker = NameMaker(admin_token, name, known)
            try:
                self._merged = merge(roster, self._tokens, maker, known, pseudonyms)
            except ValueError as error:
                raise Failure(f"nobody was invited: {error}") from None
            self._refuse_second_file(known)
            outsiders = {entry.player for entry in self._merged.entries} - known
            removed |= await removals_without_ruling(self._client, name, outsiders)
        rows = {entry.player: entry for entry in (*self._tokens.entries, *self._merged.entries)}
        wanted = {player: rows.get(player) or Entry(player) for player in players}
        for note in self._merged.notes:
            print_note(note)
        for entry in self._merged.entries:
            if entry.player in removed and entry.player not in wanted:
                print_note(
                    f"Skipped {entry.player}, who was removed. To let them back in, run: "
                    f"busyaces tournament invite {name} {entry.player}"
                )
                if self._file and entry not in self._tokens.entries:
                    entry.existing = "yes"
                    self._tokens.entries.append(entry)
            else:
                wanted.setdefault(entry.player, entry)
        new = [entry for entry in wanted.values() if entry.player not in self._played]
        if len(self._played) + len(new) > MAX_ENTRANTS:
            raise Failure(
                f"nobody was invited: {name} has {counted(len(self._played), 'entrant')}, "
                f"{len(new):,} more were named, and a tournament takes {MAX_ENTRANTS:,} at most"
            )
        if self._file:
            try:
                self._file.check_room(wanted.values())
            except ValueError as error:
                raise Failure(f"nobody was invited: {error}") from None
        for entry in new:
            if entry.token:
                await self._check_token(entry)
        if roster:
            self._note_unlisted(wanted)
        return list(wanted.values())

    async def send(self, entries: Sequence[Entry], reason: str | None = None) -> None:
        # If the disk is full, these fail before any token is made.
        if self._file:
            self._file.save()
        elif not self._as_json:
            print(self._tokens.heading_line(), end="", flush=True)
        in_file = set(self._tokens.entries)
        had_tokens = sum(bool(entry.token) for entry in entries)
        try:
            for entry in entries:
                if entry not in in_file:
                    self._tokens.entries.append(entry)
                await self._invite(entry, reason)
                self._print(entry)
        finally:
            if self._file:
                with suppress(OSError):  # This only tidies: each token is in the file already.
                    self._file.save()
        if self._file:
            new = sum(bool(entry.token) for entry in entries) - had_tokens
            print_note(
                f"Invited {counted(len(entries), 'player')}. "
                f"{self._file.path} has {counted(new, 'new token')}."
            )

    def _refuse_second_file(self, known: Iterable[str]) -> None:
        """A slip in --out would split the tokens between two files, or enrol a class twice."""
        earlier = sum(map(is_made, known))
        if self._file and self._file.is_new and self._merged.made and earlier:
            raise Failure(
                f"nobody was invited: {self._file.path} does not exist, but {self._tournament} "
                f"already has {counted(earlier, 'entrant')} from a roster. Give their file of "
                "tokens as --out, also for a second class list. If it is lost, or you want a "
                "separate one, create the new file empty first"
            )

    def _note_unlisted(self, wanted: Container[str]) -> None:
        """Name the file's entrants whom the roster lacks, since they may have dropped out."""
        unlisted = [
            entry
            for entry in self._tokens.entries
            if entry.player in self._played and entry.player not in wanted
        ]
        for entry in unlisted:
            own = [entry.cells[c] for c in self._tokens.columns if c in entry.cells][:3]
            who = f" ({', '.join(map(quoted, own))})" if own else ""
            print_note(f"Not on this roster, but still entered: {entry.player}{who}.")
        if unlisted:
            print_note(
                "They stay in the file and the grade sheet. For one who has left, run: "
                f"busyaces tournament remove {self._tournament} PLAYER"
            )

    async def _check_token(self, entry: Entry) -> None:
        """On another server, the name may be free, or a stranger's."""
        try:
            line = request_line("login", entry.player, entry.token)
            await self._client.request(line, repeatable=True)
        except Refusal as refusal:
            if refusal.code != ErrorCode.DENIED:
                raise
            raise Failure(
                f"nobody was invited: the file's token for {entry.player} does not work here. "
                "If the file is for another server, name a new one. Otherwise run: "
                f"{self._reset_command(entry)}"
            ) from None

    async def _invite(self, entry: Entry, reason: str | None) -> None:
        player = entry.player
        # Such a token was made, but its reply never came. So nobody has it.
        was_lost = entry.existing == PENDING and player in self._merged.made
        before = entry.existing
        if self._file and not entry.token and player not in self._played:
            entry.existing = PENDING
            self._file.append(entry)
        try:
            token = (await self._client.invite(self._tournament, player, reason)).token
            if not (token or entry.token) and was_lost and not self._played.get(player):
                token = str((await self._client.request(f"player reset {player}"))["token"])
        except Refusal as refusal:
            entry.existing = before
            raise Failure(f"stopped at {player}, who is not invited: {refusal}") from None
        except ConnectionLost as lost:
            advice = (
                "The tokens so far are saved: run the same command again"
                if self._file
                else f"Keep the tokens so far and invite again; if {player} then exists, "
                "`busyaces tournament reset` gives a new token"
            )
            raise Failure(f"stopped at {player}: {lost}. {advice}") from None
        if not token and player in self._merged.fresh:
            entry.player = entry.existing = ""
            await self._client.request(request_line("tournament remove", self._tournament, player))
            raise Failure(f"stopped at {player}, a name that was taken: run the command again")
        if entry.token:
            return
        entry.token, entry.existing = token or "", "no" if token else "yes"
        if self._file:
            self._file.append(entry)
        if not token and player not in self._merged.made:
            print_note(
                f"Warning: {player} is an existing account, and keeps its token. If somebody "
                f"else may have taken the name, run: {self._reset_command(entry)}"
            )
        elif not token and self._file:
            print_note(
                f"Warning: {player} was invited before, and the file lacks their token. "
                f"If they do too, run: {self._reset_command(entry)}"
            )

    def _print(self, entry: Entry) -> None:
        if self._as_json:
            row = {"player": entry.player, "token": entry.token or None, "existing": entry.existing}
            print(json.dumps(row | ({"roster": entry.cells} if entry.cells else {})))
        elif not self._file:
            print(self._tokens.line(entry), end="")
        sys.stdout.flush()  # Write each token before asking for the next one.

    def _reset_command(self, entry: Entry) -> str:
        out = f" --out {self._file.path}" if self._file else ""
        return f"busyaces tournament reset {entry.player}{out}"
