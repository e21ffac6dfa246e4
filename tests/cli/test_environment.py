"""Which flags come from the environment."""

from busyaces_client.cli import main
from tests.release.surface import flags


def test_beyond_serve_only_where_and_who_come_from_the_environment():
    variables = {
        word.partition(":BUSYACES_")[2]
        for command, words in flags(main, "busyaces")
        for word in words
        if ":BUSYACES_" in word and command != "busyaces serve"
    }
    assert variables == {"CONNECT", "STORE", "NAME", "TOKEN", "ADMIN_TOKEN"}


def test_the_seeds_of_a_local_run_are_not_published(quick_node, invoke):
    done = invoke("tournament", "create", "x", "--entry", "anyone", env={"BUSYACES_SEEDS": "7-9"})
    assert done.returncode == 2
    assert invoke("tournament", "list", "--json").stdout == ""


def test_a_token_for_some_server_does_not_stop_a_game_at_home(cli):
    done = cli("play", env={"BUSYACES_NAME": "ada", "BUSYACES_TOKEN": "k1"})
    assert (done.returncode, done.stdout.startswith("You are now ada.")) == (0, True)
