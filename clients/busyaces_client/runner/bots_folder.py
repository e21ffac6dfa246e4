"""Which entries of `--bots DIR` are bots, and what each is called."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from busyaces.text import printable
from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec
from busyaces_client.files.account_names import account_name, distinct_account_names
from busyaces_client.files.folders import is_litter
from busyaces_client.files.platform_names import student_in
from busyaces_client.results.folder import FolderError
from busyaces_client.results.writer import earlier_manifest
from busyaces_client.runner.bot_files import as_utf8
from busyaces_client.runner.start_commands import ARCHIVES

_DOCUMENTS = {".md", ".txt", ".rst", ".pdf", ".doc", ".docx", ".html", ".csv", ".xlsx", ".json"}


def find_bots(
    folder: Path, out: Path, taken: Collection[str], tell: Callable[[str], None]
) -> list[BotSpec]:
    """A bot for each entry, under a name that is not `taken`. `out` is the results folder."""
    folder, results = folder.resolve(), out.resolve()
    if results.is_relative_to(folder) and results.parent != folder:
        raise FolderError(f"{out} is among the bots' own files: choose another --out")
    entries = []
    for entry in sorted(folder.iterdir()):
        if is_litter(entry.name) or entry.name.startswith(".") or entry == results:
            continue
        if why := _why_no_bot(entry):
            tell(f"Skipped {printable(entry.name)}: {why}.")
        else:
            entries.append(entry)
    if not entries:
        raise FolderError(f"{printable(str(folder))} has no bots: each is a folder or a script")
    bots = []
    for entry, name in _names(entries, out, taken).items():
        if name != _stem(entry).lower():
            tell(f"{printable(entry.name)} plays as {name}.")
        bots.append(BotSpec(name, _command(entry), handed_in=entry))
    return bots


def _why_no_bot(entry: Path) -> str | None:
    if entry.is_symlink() or not entry.is_file():
        return None
    if entry.suffix.lower() in ARCHIVES and entry.with_suffix("").is_dir():
        return "a folder has the same name"
    if entry.suffix.lower() in _DOCUMENTS or entry.name.upper() in ("README", "LICENSE"):
        return "it is a document"
    return None


def _names(entries: list[Path], out: Path, taken: Collection[str]) -> dict[Path, str]:
    """An entry keeps the name that it had in this results folder, whoever has been added since."""
    manifest = earlier_manifest(out)
    earlier = {command: name for name, command in manifest.commands.items()} if manifest else {}
    names = {
        entry: name
        for entry in entries
        if (name := earlier.get(_command(entry))) and name not in taken
    }
    new = [entry for entry in entries if entry not in names]
    # Of those that collide, one whose name needs no change has the first claim.
    new.sort(key=lambda entry: account_name(_title(entry)) != _title(entry))
    given = distinct_account_names(map(_title, new), [*taken, *names.values()])
    return names | dict(zip(new, given, strict=True))


def _title(entry: Path) -> str:
    """Names are public, so a learning platform's number for the student is left out."""
    student = student_in(as_utf8(entry.name), str(entry.parent))
    return student[0] if student else _stem(entry)


def _stem(entry: Path) -> str:
    return as_utf8(entry.name if os.path.isdir(entry) else entry.stem)


def _command(entry: Path) -> str:
    return HANDED_IN + as_utf8(entry.name)
