"""A bot's folder on its way to a cluster's worker. test_cluster.py has the whole journey."""

import os

from busyaces_client.bots.bot_spec import parse_bot_spec
from busyaces_client.runner.bot_setup import copied
from busyaces_client.runner.travelling import _pack
from tests.bots.scripts import shell_bot


def test_files_keep_their_modes_and_times_and_belong_to_the_worker(tmp_path):
    for folder in ("mine", "copies", "worker"):
        (tmp_path / folder).mkdir()
    (tmp_path / "mine/run").write_text(shell_bot())
    (tmp_path / "mine/tool").touch(0o700)
    os.utime(tmp_path / "mine/tool", (1000, 1000))
    bot = copied(parse_bot_spec(f"mine={tmp_path / 'mine'}"), tmp_path / "copies")
    if os.geteuid() == 0:  # Only root can give a file away, here or on a worker.
        os.chown(bot.program.folder / "tool", 1234, 1234)
    ready = _pack(bot, ())(tmp_path / "worker")
    tool = (ready.spec.program.folder / "tool").stat()
    assert ready.fault is None
    assert (tool.st_mode & 0o777, tool.st_mtime, tool.st_uid) == (0o755, 1000, os.geteuid())
