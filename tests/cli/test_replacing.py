"""A command replaces only what it wrote itself, and only with as much or more."""

import shutil
from pathlib import Path

import pytest

from busyaces import Game, Journal, read_journals, write_journal
from tests.cli.tournament.test_online import ask, node  # noqa: F401
from tests.release import stored

DEAL_1 = read_journals((Path(__file__).parents[2] / "examples/deal-1.aces").read_bytes())[0]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def with_detours(moves, count, **headers):
    game = Game(1)
    for move in ["d", "u"] * count + moves:
        game.play(move)
    return write_journal(Journal.of(game, **headers))


@pytest.fixture
def wins(tmp_path):
    (tmp_path / "wins").mkdir()
    return tmp_path / "wins"


def test_solve_keeps_a_shorter_win(cli, wins):
    cli("solve", 1, "--shortest", "--seconds", 2, "--jobs", 1, "--out", wins)
    before = contents(wins)
    done = cli("solve", 1, "--jobs", 1, "--out", wins)
    assert (done.returncode, contents(wins)) == (0, before)
    assert "1.classic.aces is kept" in done.stderr


@pytest.mark.parametrize("player", [None, "solver"])
def test_solve_replaces_a_longer_win_of_its_own_and_names_no_player(cli, wins, player):
    (wins / "1.classic.aces").write_text(with_detours(DEAL_1.moves, 300, player=player))
    cli("solve", 1, "--jobs", 1, "--out", wins)
    ((journal,),) = map(read_journals, contents(wins).values())
    assert ("u" in journal.moves, "player" in journal.headers) == (False, False)


@pytest.mark.parametrize(("headers", "comment"), [({"player": "ada"}, ""), ({}, "# my own\n")])
def test_solve_saves_beside_a_persons_win(cli, wins, headers, comment):
    theirs = with_detours(DEAL_1.moves, 300, **headers) + comment
    (wins / "1.classic.aces").write_text(theirs)
    cli("solve", 1, "--jobs", 1, "--out", wins)
    found = contents(wins)
    assert (found.pop("1.classic.aces"), list(found)) == (theirs, ["1.classic-2.aces"])


def test_solve_keeps_its_input(cli, wins):
    theirs = with_detours(DEAL_1.moves, 300)
    (wins / "1.classic.aces").write_text(theirs)
    cli("solve", "--journal", wins / "1.classic.aces", "--move", 0, "--out", wins)
    found = contents(wins)
    assert (found.pop("1.classic.aces"), list(found)) == (theirs, ["1.classic-2.aces"])


def test_a_report_replaces_only_a_report(invoke, tmp_path):
    pytest.importorskip("matplotlib")
    shutil.copytree(stored.SAMPLES / "1.1.0/marks", tmp_path / "marks")
    for name, flags in [("tokens.csv", ["--out", "tokens.csv"]), ("marks/report.html", [])]:
        (tmp_path / name).write_text("<!doctype html>mine")
        done = invoke("tournament", "report", "marks", *flags)
        assert (done.returncode, (tmp_path / name).read_text()) == (2, "<!doctype html>mine")
    again = ("tournament", "report", "marks", "--out", "page.html")
    assert [invoke(*again).returncode for _ in range(2)] == [0, 0]


def test_an_export_of_an_older_store_shortens_no_journal(node, invoke, tmp_path):  # noqa: F811
    game = ask(node, "new 1")
    resume = f"resume {game['game']} key={game['key']}"
    invoke("backup", "--store", node.store, "--out", "older.db")
    invoke("export", "--store", node.store, "--out", "games")
    ask(node, resume, "d", "d", "resign")
    invoke("export", "--store", node.store, "--out", "games")
    latest = contents(tmp_path / "games")
    assert [read_journals(text)[0].moves for text in latest.values()] == [["d", "d"]]
    done = invoke("export", "--store", "older.db", "--out", "games")
    assert (done.returncode, contents(tmp_path / "games")) == (0, latest)
    assert "has more of the game than this store" in done.stderr


def test_a_game_that_went_another_way_is_exported_beside(node, spawn, invoke, tmp_path):  # noqa: F811
    game = ask(node, "new 1")
    invoke("backup", "--store", node.store, "--out", "older.db")
    for server, move in [(node, "d"), (spawn(store=tmp_path / "older.db"), "w-11")]:
        ask(server, f"resume {game['game']} key={game['key']}", "d", move)
        invoke("export", "--store", server.store, "--out", "games")
    found = {name: read_journals(t)[0].moves for name, t in contents(tmp_path / "games").items()}
    assert found == {f"{game['game']}.aces": ["d", "d"], f"{game['game']}-2.aces": ["d", "w-11"]}


def test_a_restored_server_takes_no_ruling_out_of_an_export(node, spawn, invoke, tmp_path):  # noqa: F811
    ask(node, "tournament create cup kind=blind deals=1", "tournament invite cup ada")
    ask(node, "tournament close cup")
    invoke("backup", "--store", node.store, "--out", "older.db")
    ask(node, "tournament remove cup ada")
    export = ("tournament", "export", "cup", "--out", "cup")
    assert invoke(*export).returncode == 0
    done = invoke(*export, "--connect", spawn(store=tmp_path / "older.db").address)
    assert (done.returncode, "ada" in (tmp_path / "cup/rulings.csv").read_text()) == (2, True)
