import pytest

from busyaces_client.terminal.saved_state import data_folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A temporary folder for the client's files, so that tests never touch the real home."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "TEXTUAL_ANIMATIONS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return data_folder()
