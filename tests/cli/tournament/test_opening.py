"""The commands, before and as an open tournament opens."""

import subprocess

from tests.cli.tournament.test_online import ask, cup_for_ada, node  # noqa: F401
from tests.spawned import BUSYACES


def test_only_the_organiser_is_shown_the_seeds_and_a_bot_waits_for_them(cli, node):  # noqa: F811
    login = cup_for_ada(node, "kind=open seeds=xmas opens=2099-01-01T00:00:00Z")
    assert "xmas" in cli("tournament", "show", "cup").stdout
    shown = cli("tournament", "show", "cup", env={"BUSYACES_ADMIN_TOKEN": ""})
    assert (shown.returncode, "xmas" in shown.stdout) == (0, False)

    args = ("bot", "greedy", "--tournament", "cup", *login)
    assert "opens at 2099-01-01T00:00:00Z: try again then, or add --stay" in cli(*args).stderr
    with subprocess.Popen([*BUSYACES, *args, "--stay"], stderr=subprocess.PIPE, text=True) as bot:
        assert "Waiting, since cup opens" in bot.stderr.readline()
        ask(node, "tournament set cup opens=- seeds=1-2")
        assert "Played 2 games" in bot.communicate(timeout=30)[1]
