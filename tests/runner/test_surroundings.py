"""Files that come and go around a bot, where no stored position shows it."""

from pathlib import Path

import pytest

from busyaces_client.runner.surroundings import Surroundings
from tests.bots.scripts import shell_bot
from tests.runner.test_versions import run, write


@pytest.mark.parametrize("command", ["sh bot/bot.sh", "bot"])
def test_a_file_that_comes_or_goes_counts_only_if_the_bot_names_it(invoke, tmp_path, command):
    write(tmp_path / "bot/bot.sh", shell_bot("# It takes its weights from settings.ini."))
    write(tmp_path / "bot/settings.ini", "path = weights.json")
    write(tmp_path / "bot/weights.txt", "notes")
    run(invoke, command, "1")
    (tmp_path / "bot/weights.txt").rename(tmp_path / "bot/settings.json")
    assert "Resuming: 1 of 1" in run(invoke, command, "1").stderr
    write(tmp_path / "bot/weights.json", "[1]")
    assert "bot/weights.json is new" in run(invoke, command, "1").stderr
    (tmp_path / "bot/weights.json").unlink()
    assert "a file that it names is gone" in run(invoke, command, "1").stderr


def test_what_its_interpreter_names_is_not_named_by_a_bot(tmp_path, monkeypatch):
    write(tmp_path / "bin/basic", "It reads basic.ini")
    (tmp_path / "bin/basic").chmod(0o755)
    write(tmp_path / "bot/bot.sh", "It reads weights.json")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    around = Surroundings(("basic", str(tmp_path / "bot/bot.sh")), ())
    assert (around.names(Path("weights.json")), around.names(Path("basic.ini"))) == (True, False)


def test_a_folder_that_another_file_starts_is_another_bot(invoke, tmp_path):
    write(tmp_path / "bot/bot.sh", shell_bot())
    run(invoke, "bot", "1")
    write(tmp_path / "bot/run", "exec sh bot.sh --deeper")
    assert "mine has changed" in run(invoke, "bot", "1").stderr


def test_an_edit_in_a_folder_counts_though_the_logs_were_emptied(invoke, tmp_path):
    write(tmp_path / "bot/bot.sh", shell_bot())
    write(tmp_path / "bot/weights.json", "[1]")
    run(invoke, "bot", "1")
    (tmp_path / "out/logs/mine.files.log").write_text("")
    write(tmp_path / "bot/weights.json", "[2]")
    assert "mine has changed" in run(invoke, "bot", "1").stderr
