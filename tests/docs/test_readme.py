"""The README's first screen, over real netcat."""

import re
import subprocess

from tests.postgres import program
from tests.wire import ROOT, http_get, winning_moves


def netcat(server, *lines):
    command = [program("nc"), *server.address.split(":")]
    typed = "\n".join([*lines, "quit", ""])
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60).stdout


def test_a_game_is_played_and_verified_before_and_after_kill_9(spawn, cli, tmp_path):
    readme = (ROOT / "README.md").read_text()
    commands = re.findall(r"^scripts/run ((?:export|verify) .*?) +#", readme, re.MULTILINE)
    moves = winning_moves()

    def verdict():
        return [cli(*command.split()) for command in commands][-1].stdout

    server = spawn(store=tmp_path / "busyaces.db")
    said = netcat(server, "new 1", *moves[:100])
    assert re.search(r"valid: playing, score \d+, 100 moves", verdict())
    server.restart()
    assert "You won!" in netcat(server, re.search(r"# (resume .*)", said)[1], *moves[100:])
    assert "valid: won, score 104" in verdict()


async def test_the_operations_page_has_every_flag_and_metric(server, cli):
    page = (ROOT / "docs" / "operations.md").read_text()
    flags = set(re.findall(r"^  (--[a-z-]+)", cli("serve", "--help").stdout, re.MULTILINE))
    metrics = (await http_get(server.metrics_address, "/metrics"))[1]
    names = set(re.findall(r'(?:# TYPE busyaces_(?!process)|limit=")(\w+)', metrics))
    assert min(len(flags), len(names)) > 15
    assert [name for name in flags | names if f"`{name}" not in page] == []
