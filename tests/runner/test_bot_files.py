import pytest

from busyaces_client.bots.bot_spec import parse_bot_spec
from busyaces_client.runner.bot_files import hash_bot_files


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("greedy", []),
        ("expert", ["the built-in expert"]),
        ("python3 -u 'my bot.py' notes.txt", ["my bot.py"]),
        ("python3 -m bots.deep", ["bots/deep.py"]),
        ("cd bots && ./go 2>>../notes.txt", ["bots/go"]),
        ("cc bot.c -o bots/go && bots/go", ["bot.c"]),
        ("cat | bots/go $'it\\'s'", ["bots/go"]),
    ],
)
def test_a_bots_programs_are_watched_but_not_what_it_writes(
    tmp_path, monkeypatch, command, programs
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots").mkdir()
    for name in ("my bot.py", "notes.txt", "bots/deep.py", "bots/go", "bot.c"):
        (tmp_path / name).write_text("#!/bin/sh\n" if name == "bots/go" else "text\n")
        (tmp_path / name).chmod(0o755)
    assert list(hash_bot_files(parse_bot_spec(f"a={command}"))) == programs
