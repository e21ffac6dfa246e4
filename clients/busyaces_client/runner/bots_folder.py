"""The entrants of `--bots` as bots, and what entrants.csv says of each."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from busyaces.atomic import write_atomically
from busyaces.text import quoted
from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec, Program
from busyaces_client.bots.interface import CannotStart
from busyaces_client.people.entrants import Entrant, Settled
from busyaces_client.people.entrants_file import EARLIER, PLAYED, UNCLEAR, HandInRow
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.items import Item
from busyaces_client.results.folder import private_folder
from busyaces_client.runner.bot_files import as_utf8
from busyaces_client.runner.bot_setup import Fault
from busyaces_client.runner.logs import append_log, log_path
from busyaces_client.runner.programs import read_program
from busyaces_client.runner.start_file import ProgramFiles, Unclear

# It lists the cells of `program` that we filled in, so that none is taken for a person's answer.
_FILLED_IN = "programs-found.json"
_NO_PROGRAM = "no program"


class HandedInBots:
    """Making one copies the program of each entrant into `copies`."""

    def __init__(self, settled: Settled, copies: Path, is_confined: bool) -> None:
        self._settled = settled
        self._filled_in = private_folder(settled.results) / _FILLED_IN
        self._counted: dict[str, list[HandIn]] = {}
        self.bots: list[BotSpec] = []
        self.unclear: dict[str, Fault] = {}
        self._forget_what_was_filled_in()
        for entrant in settled.entrants:
            try:
                program = self._program_of(entrant, copies / entrant.player)
            except CannotStart as error:
                self.unclear[entrant.player] = Fault(UNCLEAR, str(error))
                shutil.rmtree(copies / entrant.player, ignore_errors=True)
            else:
                self.bots.append(BotSpec(entrant.player, HANDED_IN, (), program, is_confined))

    def is_missing(self, player: str) -> bool:
        """Whether entrants.csv has a player who is not in this run, as after a wrong download."""
        is_listed = any(row.player == player for row in self._settled.rows)
        return is_listed and player not in self._counted

    def save(self, faults: Mapping[str, Fault]) -> Path:
        """Write into entrants.csv how each entrant fared, and the file that started it."""
        starts = {bot.name: bot.program.start for bot in self.bots if bot.program}
        filled_in = []
        for player, hand_ins in self._counted.items():
            fault = self.unclear.get(player) or faults.get(player)
            if player in self.unclear:
                log = log_path(self._settled.results, player, is_handed_in=True)
                append_log(log, f"{UNCLEAR}: {fault}", b"")
            for hand_in in hand_ins:
                row = hand_in.row
                row.status = fault.status if fault else PLAYED
                if not row.program and (start := starts.get(player)):
                    row.program = as_utf8(hand_in.renamed.get(start, start))
                    filled_in.append([_sender(row), row.program])
        write_atomically(self._filled_in, json.dumps(filled_in).encode(), private=True)
        return self._settled.save()

    def _forget_what_was_filled_in(self) -> None:
        with suppress(FileNotFoundError, ValueError):
            filled_in = json.loads(self._filled_in.read_bytes())
            for row in self._settled.rows:
                if [_sender(row), row.program] in filled_in:
                    row.program = ""

    def _program_of(self, entrant: Entrant, place: Path) -> Program:
        """Raises `CannotStart`. A later hand-in of documents alone does not replace a program."""
        programs = [one for one in entrant.hand_ins if not _has_only_documents(one)]
        latest = entrant._replace(hand_ins=programs or entrant.hand_ins).latest()
        latest = [one for one in latest if one.row.program] or latest
        self._counted[entrant.player] = latest
        for one in entrant.hand_ins:
            one.row.status = "" if one in latest else EARLIER if one in programs else _NO_PROGRAM
        if len(latest) > 1:
            sources = " and ".join(quoted(one.source, 200) for one in latest)
            raise Unclear(
                f"nothing tells which is the latest of {sources}: "
                "fill in `program` only for the one that counts"
            )
        (hand_in,) = latest
        answer = hand_in.row.program
        program = read_program(hand_in.path or hand_in.files(), place, answer, hand_in.renamed)
        if len(programs) > 1 and not answer and not _is_whole(program):
            raise Unclear(f"{quoted(program.start, 200)} may be a part of an earlier hand-in")
        return program


def _sender(row: HandInRow) -> str:
    """The part of a hand-in's source that stays when the download is moved."""
    return as_utf8(Path(row.source).name)


def _has_only_documents(hand_in: HandIn) -> bool:
    return all(Item(file.name, "").is_document for file in hand_in.files())


def _is_whole(program: Program) -> bool:
    """A helper that is handed in by itself reads no positions."""
    files = ProgramFiles(program.folder)
    start = program.folder / program.start
    return bool(files.builder() or files.step("run")) or files.may_read_input(start)
