"""Fuzzes a parser: python -m bench.fuzz requests|journals [SECONDS]. Needs pip install atheris."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["busyaces"]):
    from busyaces import JournalError, Refusal, read_journals, verify_journal, write_journal
    from busyaces.game.journal import scan_journals
    from busyaces.protocol.encode import encode, text_fields
    from busyaces.protocol.lines import LineSplitter
    from busyaces.protocol.parse import parse_request
    from busyaces.protocol.replies import Err

ROOT = Path(__file__).parents[1]


def requests(data: bytes) -> None:
    """Each line is a request or a refusal, and the refusal is one line that reads back."""
    for line in LineSplitter().feed(data + b"\n"):
        try:
            parse_request(line)
            continue
        except Refusal as refusal:
            error = Err.of(refusal)
        text = encode([error])
        assert text[:-1].isprintable()
        assert text_fields(text)["message"] == error.message
        assert json.loads(encode([error], "json"))["message"] == error.message


def journals(data: bytes) -> None:
    """Each journal gets a printable verdict, and a valid one stays valid when written again."""
    for journal in scan_journals(data):
        if isinstance(journal, JournalError):
            assert journal.message.isprintable()
        elif error := (verdict := verify_journal(journal)).error:
            assert error.message.isprintable()
        else:
            (again,) = map(verify_journal, read_journals(write_journal(journal).encode()))
            assert (again.valid, again.n, again.score) == (True, verdict.n, verdict.score)


def samples(target: str) -> list[bytes]:
    if target == "requests":
        lines = (ROOT / "protocol.md").read_bytes().splitlines()
        times = b"tournament create c kind=open seeds=1-3,x closes=2030-01-01T00:00:00+01:00"
        return [times, b'admin "a\\u00e9"', *(line[2:] for line in lines if line.startswith(b"> "))]
    texts = [path.read_text() for path in (ROOT / "examples").glob("*.aces")]
    texts.append("seed: 1\nnote: é # x\nd U, draw W\u201311 # y\nbusyaces: 1\nseed: a\n")
    return [text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-16", "cp1252")]


if __name__ == "__main__":
    target, seconds = [*sys.argv[1:], "60"][:2]
    with tempfile.TemporaryDirectory() as corpus, contextlib.suppress(KeyboardInterrupt):
        for i, sample in enumerate(samples(target)):
            Path(corpus, str(i)).write_bytes(sample)
        flags = [f"-max_total_time={seconds}", "-timeout=2", "-seed=1", "-verbosity=0"]
        test = {"requests": requests, "journals": journals}[target]
        atheris.Setup(["fuzz", corpus, *flags, "-print_final_stats=1"], test)
        atheris.Fuzz()
