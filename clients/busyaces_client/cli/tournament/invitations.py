"""Inviting a list of players, and keeping their tokens."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from busyaces.cli.options import Failure
from busyaces.game.errors import Consent, ErrorCode, Refusal
from busyaces.protocol.request_lines import request_line
from busyaces.text import counted, quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.removals import removals, removals_without_ruling
from busyaces_client.people.names import Pseudonyms, is_invented
from busyaces_client.people.roster import Roster
from busyaces_client.people.seating import seat
from busyaces_client.people.token_copies import TokenCopies
from busyaces_client.people.token_file import PENDING, Entry, Tokens, own_name
from busyaces_client.sdk.connection import ConnectionLost
from busyaces_client.sdk.internal import InternalClient


@dataclass
class InviteFlags:
    tournament: str
    out: Path | None
    reason: str | None
    existing: bool
    pseudonyms: bool
    as_json: bool


class Invitations:
    """`tokens` is the file of `--out`. Without one it is the private copy, and rows are printed."""

    def __init__(
        self, client: InternalClient, flags: InviteFlags, tokens: Tokens, copies: TokenCopies
    ) -> None:
        self._client = client
        self._flags = flags
        self._name = flags.tournament
        self._path = flags.out or copies.sheet_of(self._name)
        self._tokens = tokens
        self._copies = copies
        self._copied = copies.latest()
        self._played: dict[str, int] = {}  # For each entrant.
        self._returning: set[str] = set()  # Removed players who are let back in.
        self._printed = Tokens()  # Only this roster's columns.
        self._unsent: set[Entry] = set()  # New rows, which stay only if their invitation goes out.

    async def plan(
        self, players: Sequence[str], roster: Roster | None, admin_token: str
    ) -> dict[str, list[Entry]]:
        """Whom to invite, with their rows. A fault that can be foreseen raises ValueError."""
        name, tokens = self._name, self._tokens
        self._played = {s.player: s.played for s in await self._client.standings(name)}
        removed = set(await removals(self._client, name, self._played))
        known = {*self._played, *removed}
        if not self._flags.out:  # The copy may date from an earlier tournament of this name.
            tokens.entries = [entry for entry in tokens.entries if entry.player in known]
            for entry in tokens.entries:
                entry.token = ""
        before = set(tokens.entries)
        listed: list[str] = []
        if roster:
            self._refuse_second_accounts(roster, known)
            seated = seat(roster, tokens, Pseudonyms.of_tournament(name, admin_token), known)
            listed = list(dict.fromkeys(entry.player for entry in seated))
            self._refuse_second_file(set(listed), known)
            self._printed.add_columns(map(own_name, roster.columns))
        everybody = {*players, *listed}
        removed |= await removals_without_ruling(self._client, name, everybody - known)
        # Names among others are a class list, which may be older than the removal.
        self._returning = set(players) if removed.issuperset(players) else set()
        removed -= self._returning
        for player in sorted(removed & everybody):
            print_note(
                f"Skipped {player}, who was removed. To let them back in, run: "
                f"busyaces tournament invite {name} {player}"
            )
        rows = tokens.by_player()
        named = [player for player in players if player not in removed]
        wanted = {player: rows.get(player) or [Entry(player)] for player in named}
        tokens.entries += [entries[0] for player, entries in wanted.items() if player not in rows]
        wanted |= {player: rows[player] for player in listed if player not in removed}
        self._unsent = {entry for entries in wanted.values() for entry in entries} - before
        await self._check(wanted)
        if roster:
            self._note_unlisted(set(tokens.entries) - set(seated), players)
        return wanted

    def _refuse_second_accounts(self, roster: Roster, known: set[str]) -> None:
        """The entrants may have been invited under a column that is not taken this time."""
        unfiled = known - set(self._tokens.by_player())
        for person in () if self._flags.pseudonyms else roster.people:
            if not person.account and (same := unfiled.intersection(person.keys)):
                raise ValueError(
                    f"line {person.line} may be the entrant {min(same)}: give --column to use "
                    "such names, or --pseudonyms to make new accounts"
                )

    def _refuse_second_file(self, listed: set[str], known: set[str]) -> None:
        """A slip in --out would split the tokens between two files, or enrol a class twice."""
        strangers = sum(map(is_invented, known - set(self._tokens.by_player())))
        is_chosen = self._flags.out and self._flags.out.exists()
        if strangers and not is_chosen and any(map(is_invented, listed - known)):
            raise ValueError(
                f"{self._name} already has {counted(strangers, 'entrant')} from a roster. Give "
                "their file of tokens as --out, also for a second class list. If it is lost, or "
                "you want a separate one, create the new file empty first"
            )

    async def _check(self, wanted: dict[str, list[Entry]]) -> None:
        new = [player for player in wanted if player not in self._played]
        if len(self._played) + len(new) > MAX_ENTRANTS:
            raise ValueError(
                f"{self._name} has {counted(len(self._played), 'entrant')}, {len(new):,} more "
                f"were named, and a tournament takes {MAX_ENTRANTS:,} at most"
            )
        self._tokens.check_room()
        # A banned player's token cannot be tried, since no login of theirs works.
        banned = {ban["target"] for ban in await self._client.all_rows("bans")}
        for player, entries in wanted.items():
            token = next((entry.token for entry in entries if entry.token), "")
            if token and await self._working_copy(player, besides=token):
                token = self._copied[player]  # It was reset with another --out, or with none.
            elif token and player not in banned and not await self._works(player, token):
                # The store may have been restored. On another server, the name may be a stranger's.
                raise ValueError(
                    f"the file's token for {player} does not work here. If the file is for "
                    f"another server, name a new one. If {player} has a newer token, empty that "
                    f"cell. Otherwise run: {self._reset_command(player)}"
                )
            for entry in entries:
                entry.token = token

    def _note_unlisted(self, others: set[Entry], named: Sequence[str]) -> None:
        """Name the file's entrants whom the roster lacks, since they may have dropped out."""
        entered = self._played.keys() - set(named)
        unlisted = [e for e in self._tokens.entries if e in others and e.player in entered]
        for entry in unlisted:
            own = [entry.cells[c] for c in self._tokens.columns if c in entry.cells][:3]
            who = f" ({', '.join(map(quoted, own))})" if own else ""
            print_note(f"Not on this roster, but still entered: {entry.player}{who}.")
        if unlisted:
            print_note(
                "They stay in the file and the grade sheet. For one who has left, run: "
                f"busyaces tournament remove {self._name} PLAYER"
            )

    async def send(self, wanted: dict[str, list[Entry]]) -> None:
        # Such a token may have been made, but its reply never came. So nobody has it.
        lost = {player for player, entries in wanted.items() if entries[0].existing == PENDING}
        for player, entries in wanted.items():
            if is_invented(player) and not entries[0].token and player not in self._played:
                entries[0].existing = PENDING
        self._tokens.save(self._path)  # If the disk is full, this fails before any token is made.
        if not (self._flags.out or self._flags.as_json):
            print(self._printed.heading_line(), end="", flush=True)
        had_tokens = sum(bool(entries[0].token) for entries in wanted.values())
        refused = []
        try:
            for player, entries in wanted.items():
                if risk := await self._invite(player, entries, player in lost):
                    print_note(f"Did not invite {player}: {risk}.")
                    refused.append(player)
                else:
                    self._print(entries)
                    if player in self._returning:
                        print_note(f"{player} had been removed, and is back in the standings.")
        finally:
            self._tokens.entries = [e for e in self._tokens.entries if e not in self._unsent]
            self._tokens.save(self._path)
        if self._flags.out:
            new = sum(bool(entries[0].token) for entries in wanted.values()) - had_tokens
            invited = counted(len(wanted) - len(refused), "player")
            print_note(f"Invited {invited}. {self._path} has {counted(new, 'new token')}.")
        if refused:
            raise Failure(
                f"{counted(len(refused), 'name')} had been taken, and any others are invited. "
                "Choose another name or, if you know whose the account is, give --existing"
            )

    async def _invite(self, player: str, entries: list[Entry], was_lost: bool) -> str | None:
        """Returns the server's objection if the account is somebody else's."""
        flags, first = self._flags, entries[0]
        try:
            reply = await self._client.invite(
                self._name, player, flags.reason, existing=flags.existing
            )
            self._unsent -= set(entries)
            made = reply.token
            token = made or first.token or await self._working_copy(player)
            if not token and was_lost and is_invented(player) and not self._played.get(player):
                token = made = str((await self._client.request(f"player reset {player}"))["token"])
        except Refusal as refusal:
            if refusal.needs == Consent.EXISTING:
                return refusal.risk
            raise Failure(f"stopped at {player}, who is not invited: {refusal}") from None
        except ConnectionLost as lost:
            self._unsent -= set(entries)
            raise Failure(
                f"stopped at {player}: {lost}. The tokens so far are kept: run the command again"
            ) from None
        is_ours = made or (token and (was_lost or first.existing == "no"))
        for entry in entries:
            entry.token, entry.existing = token or "", "no" if is_ours else "yes"
        if made:
            self._copies.add(player, made)
        elif not token and not flags.existing:
            print_note(
                f"{player} keeps a token of which there is no copy here. If it is lost, run: "
                f"{self._reset_command(player)}"
            )
        return None

    async def _working_copy(self, player: str, besides: str = "") -> str | None:
        token = self._copied.get(player, besides)
        return token if token != besides and await self._works(player, token) else None

    async def _works(self, player: str, token: str) -> bool:
        try:
            await self._client.request(request_line("login", player, token), repeatable=True)
        except Refusal as refusal:
            if refusal.code != ErrorCode.DENIED:
                raise
            return False
        return True

    def _print(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            row = {"player": entry.player, "token": entry.token or None, "existing": entry.existing}
            if self._flags.as_json:
                print(json.dumps(row | ({"roster": entry.cells} if entry.cells else {})))
            elif not self._flags.out:
                print(self._printed.line(entry), end="")
        sys.stdout.flush()

    def _reset_command(self, player: str) -> str:
        out = f" --out {self._flags.out}" if self._flags.out else ""
        return f"busyaces tournament reset {player}{out}"
