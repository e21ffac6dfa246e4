"""Inputs of an exact size. Each is written into a folder, and gives the command that reads it."""

import base64
import gzip
import io
import random
import zipfile
from collections.abc import Iterable
from pathlib import Path

import openpyxl

from tests.files.packing import SHORT, tarred, zipped

MIB = 2**20
_MAIL = b"From: fay@example.org\nSubject: mine\nMIME-Version: 1.0\n"
_PARTS = b'Content-Type: multipart/mixed; boundary="b"\n\n'
_JOURNAL = SHORT.encode()
_SHEET = "xl/worksheets/sheet1.xml"

Words = list[str]


def _filler(size: int) -> bytes:
    """It is no journal, and packs about 100 to 1."""
    block = b"\0" + random.Random(1).randbytes(9) + bytes(2000)
    return b"".join(block + b"%08d" % i for i in range(size // len(block) + 1))[:size]


def _verify(folder: Path, name: str, data: bytes) -> Words:
    (folder / name).write_bytes(data)
    return ["verify", name]


def _journals(count: int) -> dict[str, bytes]:
    return {f"{number}.aces": _JOURNAL for number in range(count)}


def _unpacking_to(size: int) -> bytes:
    whole, rest = divmod(size - len(_JOURNAL), 50 * MIB)
    files = dict.fromkeys(map(str, range(whole)), _filler(50 * MIB))
    return zipped(files | _journals(1) | {"rest": _filler(rest)})


def archive_files(folder: Path, count: int) -> Words:
    return _verify(folder, "a.zip", zipped(_journals(count)))


def inner_archive_files(folder: Path, count: int) -> Words:
    return _verify(folder, "a.zip", zipped({"b.zip": zipped(_journals(count))}))


def archive_unpacked(folder: Path, size: int) -> Words:
    return _verify(folder, "a.zip", _unpacking_to(size))


def inner_archive_unpacked(folder: Path, size: int) -> Words:
    return _verify(folder, "a.zip", zipped({"b.zip": _unpacking_to(size)}))


def tar_unpacked(folder: Path, size: int) -> Words:
    """The zeros that end a tar file count too."""
    tar = tarred({"1.aces": SHORT})
    return _verify(folder, "a.tgz", gzip.compress(tar + _filler(size - len(tar)), 1))


def archive_depth(folder: Path, depth: int) -> Words:
    data = zipped(_journals(1))
    for _ in range(depth - 1):
        data = zipped({"b.zip": data})
    return _verify(folder, "a.zip", data)


def archive_bytes(folder: Path, size: int) -> Words:
    files = _journals(1) | dict.fromkeys("ab", bytes(100 * MIB))
    rest = size - len(zipped(files | {"c": b""}, zipfile.ZIP_STORED))
    return _verify(folder, "a.zip", zipped(files | {"c": bytes(rest)}, zipfile.ZIP_STORED))


def archived_file_bytes(folder: Path, size: int) -> Words:
    return _verify(folder, "a.zip", zipped(_journals(1) | {"big": _filler(size)}))


def _mail(parts: Iterable[bytes]) -> bytes:
    return _MAIL + _PARTS + b"".join(b"--b\n%s\n" % part for part in parts) + b"--b--\n"


def _attached(name: str, text: bytes, encoding: str = "7bit") -> bytes:
    head = f'Content-Disposition: attachment; filename="{name}"\n'
    return f"{head}Content-Transfer-Encoding: {encoding}\n\n".encode() + text


def mail_bytes(folder: Path, size: int) -> Words:
    photo = _attached("photo", base64.encodebytes(bytes(74 * MIB)), "base64")
    data = _mail([_attached("1.aces", _JOURNAL), photo])
    return _verify(folder, "a.eml", data.ljust(size))


def mail_lines(folder: Path, count: int) -> Words:
    journal = _attached("1.aces", _JOURNAL)
    rest = count - _mail([journal, _attached("notes", b"")]).count(b"\n")
    return _verify(folder, "a.eml", _mail([journal, _attached("notes", b"x\n" * rest)]))


def mail_parts(folder: Path, count: int) -> Words:
    attachments = (_attached(name, text) for name, text in _journals(count - 1).items())
    return _verify(folder, "a.eml", _mail(attachments))


def mail_text(folder: Path, size: int) -> Words:
    text = (b"Hello again!\n" * size)[: size - len(_JOURNAL) - 1] + b"\n" + _JOURNAL
    return _verify(folder, "a.eml", _MAIL + b"\n" + text)


_JUDGE = ["judge", "inbox", "--seeds", "1", "--out", "out"]


def inbox_entrants(folder: Path, count: int) -> Words:
    (folder / "inbox").mkdir()
    for number in range(count):
        (folder / f"inbox/ann{number}.aces").write_bytes(_JOURNAL)
    return _JUDGE


def entry_journals(folder: Path, count: int) -> Words:
    (folder / "inbox").mkdir()
    (folder / "inbox/ann.aces").write_bytes((b"busyaces: 1\n" + _JOURNAL) * count)
    return _JUDGE


def _seed_file(folder: Path, text: str) -> Words:
    (folder / "seeds.csv").write_text(text)
    return ["tournament", "run", "--bot", "greedy", "--seeds", "@seeds.csv", "--out", "out"]


def seed_file_lines(folder: Path, count: int) -> Words:
    return _seed_file(folder, "1\n" + "# A comment.\n" * (count - 1))


def seed_file_row(folder: Path, size: int) -> Words:
    return _seed_file(folder, "seed,note\n" + ("1" + ",note" * size)[: size - 1] + "\n")


_RUN = ["tournament", "run", "--bots", "bots", "--seeds", "1", "--out", "out"]


def _bot(folder: Path, name: str = "ann") -> Path:
    (bot := folder / "bots" / name).mkdir(parents=True)
    (bot / "run").write_text("#!/bin/sh\nwhile read -r line; do echo resign; done\n")
    return bot


def bots(folder: Path, count: int) -> Words:
    for number in range(count):
        _bot(folder, f"ann{number}")
    return _RUN


def bot_bytes(folder: Path, size: int) -> Words:
    bot = _bot(folder)
    with open(bot / "weights", "wb") as file:
        file.truncate(size - (bot / "run").stat().st_size)
    return _RUN


def bot_files(folder: Path, count: int) -> Words:
    bot = _bot(folder)
    for number in range(count - 1):
        (bot / f"data{number}").touch()
    return _RUN


def bot_depth(folder: Path, depth: int) -> Words:
    _bot(folder).joinpath(*"a" * depth).mkdir(parents=True)
    return _RUN


def _invite(folder: Path, roster: bytes, name: str = "roster.csv") -> Words:
    (folder / name).write_bytes(roster)
    return ["tournament", "invite", "cup", "--roster", name, "--out", "tokens.csv"]


def _table(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(",".join(row) + "\n" for row in rows).encode()


def _headings(count: int) -> list[str]:
    return ["player", *(f"mark{number}" for number in range(count - 1))]


def roster_players(folder: Path, count: int) -> Words:
    return _invite(folder, _table([["player"], *([f"ann{n}"] for n in range(count))]))


def roster_bytes(folder: Path, size: int) -> Words:
    rows = ([f"ann{number}", *["good"] * 300] for number in range(10_000))
    return _invite(folder, _table([_headings(301), *rows]).ljust(size, b"\n"))


def roster_rows(folder: Path, count: int) -> Words:
    """People answer a form again and again."""
    rows = ([f"Ann Oak{n % 5000}", f"ann{n % 5000}@example.org"] for n in range(count - 1))
    return _invite(folder, _table([["Name", "Email"], *rows]))


def roster_columns(folder: Path, count: int) -> Words:
    rows = ([f"ann{number}", *["good"] * (count - 1)] for number in range(30))
    return _invite(folder, _table([_headings(count), *rows]))


def _workbook(rows: Iterable[Iterable[str | None]]) -> dict[str, bytes]:
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(list(row))
    book.save(data)
    with zipfile.ZipFile(data) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook_parts(folder: Path, count: int) -> Words:
    parts = _workbook([["player"], ["ann"]])
    parts |= {f"xl/media/{number}.png": b"" for number in range(count - len(parts))}
    return _invite(folder, zipped(parts), "roster.xlsx")


def workbook_unpacked(folder: Path, size: int) -> Words:
    rows = (b"<row>" + b"<c/>" * 16_000 + b"</row>") * 300
    rest = size - sum(map(len, _workbook([["player"], ["ann"]]).values()))
    return _with_rows(folder, rows.ljust(rest))


def _with_rows(folder: Path, rows: bytes) -> Words:
    parts = _workbook([["player"], ["ann"]])
    parts[_SHEET] = parts[_SHEET].replace(b"</sheetData>", rows + b"</sheetData>")
    return _invite(folder, zipped(parts), "roster.xlsx")


def workbook_cells(folder: Path, count: int) -> Words:
    """They count up to the furthest, so one cell past the limit takes a whole row."""
    rows = ([f"ann{number}", *[None] * 998, "good"] for number in range((count - 1) // 1000))
    return _invite(folder, zipped(_workbook([_headings(1000), *rows])), "a.xlsx")
