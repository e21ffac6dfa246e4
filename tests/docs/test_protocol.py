"""protocol.md, `help` and the server cannot drift apart."""

import re

import pytest

from busyaces.arena.handlers import HANDLERS
from busyaces.game.errors import ErrorCode
from busyaces.protocol.commands import COMMANDS, Play
from busyaces.protocol.help import help_lines
from tests.wire import ROOT

DOCUMENT = (ROOT / "protocol.md").read_text()
TRANSCRIPTS = re.findall(r"```transcript\n(.*?)```", DOCUMENT, re.DOTALL)
RANDOM = re.compile(r"\b(game|key|token|commitment)=(\w+)")


def test_every_command_has_a_section_a_handler_and_help():
    sections = re.findall(r"^### `(.*)`$", DOCUMENT, re.MULTILINE)
    assert sorted(sections) == sorted(command.usage for command in COMMANDS.values())
    assert set(HANDLERS) == {Play, *(command.request for command in COMMANDS.values())}
    lines = [*help_lines(None), *help_lines("admin")]
    items = {item for line in lines for item in re.split(r"  +|, ?", line)}
    assert set(COMMANDS) <= items


def test_every_error_code_is_listed_and_no_other_is_used():
    table = DOCUMENT.partition("## Errors")[2].partition("## ")[0]
    assert tuple(re.findall(r"^\| `([a-z-]+)`", table, re.MULTILINE)) == tuple(ErrorCode)
    source = "".join(path.read_text() for path in (ROOT / "server").rglob("*.py"))
    assert set(re.findall(r"Refusal\(\s*ErrorCode\.(\w+)", source)) == set(ErrorCode.__members__)


@pytest.mark.parametrize("transcript", TRANSCRIPTS, ids=range(len(TRANSCRIPTS)))
async def test_transcript(wire, transcript):
    real = {}  # What the server gave for each made-up id, key and token.
    for line in transcript.splitlines():
        text = re.sub(r"\w+", lambda word: real.get(word[0], word[0]), line[2:])
        if line.startswith(">"):
            wire.send(text)
            continue
        said = (wire.hello if text.startswith("hello") else await wire.line()).rstrip("\n")
        found = dict(RANDOM.findall(said))
        for name, made_up in RANDOM.findall(line):
            text = text.replace(made_up, real.setdefault(made_up, found[name]))
        assert re.fullmatch(".*".join(map(re.escape, text.split("..."))), said), line
