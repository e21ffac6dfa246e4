"""From a class list to a grade sheet, against a real server."""

import asyncio
import csv
import json
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from queue import SimpleQueue
from threading import Event

import pytest

from busyaces.app import ServerOptions, running
from tests.release.driving import Link
from tests.wire import ADMIN

CLASS = "Name,ID,Email\nAlma Fry,70001,alma@x.org\nBruno Ng,70002,bruno@x.org\n"
INVITE = ("tournament", "invite", "cup", "--roster", "class.csv")
OUT = ("--out", "tokens.csv")


@pytest.fixture
def address(tmp_path, caplog):
    """Of a server in a thread, which is quicker to start than a process."""

    async def serve():
        options = ServerOptions(
            port=0, metrics_port=None, store=str(tmp_path / "server.db"), admin_token=ADMIN
        )
        async with running(options) as server:
            started.put(server.address)
            await asyncio.to_thread(is_done.wait)

    started, is_done = SimpleQueue(), Event()
    with ThreadPoolExecutor() as threads:
        serving = threads.submit(asyncio.run, serve())
        yield started.get(timeout=30)
        is_done.set()
    serving.result()
    assert not any(record.exc_info for record in caplog.get_records("call"))


@pytest.fixture
def admin(address, monkeypatch, tmp_path):
    monkeypatch.setenv("BUSYACES_CONNECT", address)
    monkeypatch.setenv("BUSYACES_ADMIN_TOKEN", ADMIN)
    (tmp_path / "class.csv").write_text(CLASS)
    with Link(address) as link:
        link.ok(f"admin {ADMIN}")
        link.ok("tournament create cup kind=blind deals=1 rank=moves")
        yield link


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_late_entrant_a_lost_token_and_a_removal_end_in_a_grade_sheet(admin, invoke, tmp_path):
    file = tmp_path / "tokens.csv"
    done = invoke(*INVITE, *OUT)
    assert (done.returncode, done.stdout, file.stat().st_mode & 0o777) == (0, "", 0o600)
    assert "told apart by 'Name', 'ID', 'Email'" in done.stderr
    alma, bruno = rows(file)
    admin.ok(f"tournament remove cup {bruno['player']}")

    (tmp_path / "class.csv").write_text(
        "Email,Name,rank\ncy@x.org,=Cy,1\nbruno@x.org,Bruno Ng,\nalma@x.org,Alma Oak,\nTotal,3,\n"
    )
    again = invoke(*INVITE, *OUT)
    assert f"Skipped {bruno['player']}, who was removed" in again.stderr
    assert "Skipped line 5, 'Total, 3': it is a total." in again.stderr
    assert rows(file)[:2] == [alma | {"Name": "Alma Oak", "rank": ""}, bruno | {"rank": ""}]

    assert invoke("tournament", "reset", alma["player"], *OUT).returncode == 0
    assert rows(file)[0]["token"] != alma["token"]
    admin.ok(f"login {alma['player']} {rows(file)[0]['token']}")
    for request in ("next cup", "resign", "tournament invite cup dee", "tournament close cup"):
        admin.ok(request)

    sheet = invoke("tournament", "standings", "cup", "--roster", "tokens.csv").stdout
    assert sheet.startswith(
        "\ufeffplayer,Name,ID,Email,rank (roster),status,rank,played,wins,score,moves,cost\n"
    )
    assert [(r["Name"], r["status"], r["played"]) for r in csv.DictReader(sheet.splitlines())] == [
        ("Alma Oak", "played", "1"),
        ("Bruno Ng", "removed", ""),
        ("'=Cy", "did not play", "0"),
        ("", "did not play", "0"),
    ]
    assert not any(row["token"] in sheet for row in rows(file))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*.db*")).lower()
    assert alma["player"].encode() in stored
    assert not any(word in stored for word in (b"bruno", b"@x.org", b"alma fry"))


def test_a_sheet_made_during_a_round_says_that_it_is_still_running(admin, invoke, tmp_path):
    def sheet(*flags):
        done = invoke("tournament", "standings", "league", "--roster", "tokens.csv", *flags)
        found = [(row["status"], row["played"]) for row in csv.DictReader(done.stdout.splitlines())]
        return found, "is still running" in done.stderr

    admin.ok("tournament create league kind=blind deals=1 rounds=2 every=3600")
    invoke("tournament", "invite", "league", "--roster", "class.csv", *OUT)
    alma, _ = rows(tmp_path / "tokens.csv")
    for request in (f"login {alma['player']} {alma['token']}", "next league", "resign"):
        admin.ok(request)
    assert sheet() == ([("still running", "")] * 2, True)
    assert sheet("--round", "1") == ([("played", "1"), ("still running", "0")], True)
    admin.ok("tournament close league round=1")
    assert sheet() == ([("played", "1"), ("still running", "0")], True)
    assert sheet("--round", "1") == ([("played", "1"), ("did not play", "0")], False)


def test_a_slip_in_out_invites_nobody_and_a_second_class_still_gets_in(admin, invoke, tmp_path):
    admin.ok("tournament invite cup baseline")
    assert invoke(*INVITE, "--pseudonyms", *OUT).returncode == 0
    (tmp_path / "class.csv").write_text("Name,Email\nCy Oak,cy@x.org\n")
    slip = (*INVITE, "--pseudonyms", "--out", "token.csv")
    done = invoke(*slip)
    assert (done.returncode, (tmp_path / "token.csv").exists()) == (2, False)
    assert "already has 2 entrants from a roster" in done.stderr
    assert "has 1 new token" in invoke(*INVITE, "--pseudonyms", *OUT).stderr
    (tmp_path / "token.csv").touch()
    assert invoke(*slip).returncode == 0
    assert rows(tmp_path / "token.csv")[0]["player"] == rows(tmp_path / "tokens.csv")[2]["player"]


def test_a_student_who_left_the_list_is_named_until_removed(admin, invoke, tmp_path):
    assert "Not on this roster" not in invoke(*INVITE, *OUT).stderr
    bruno = rows(tmp_path / "tokens.csv")[1]["player"]
    (tmp_path / "class.csv").write_text(CLASS.partition("Bruno")[0])
    said = invoke(*INVITE, *OUT).stderr
    assert (said.count("Not on this roster"), f"{bruno} ('Bruno Ng'" in said) == (1, True)
    admin.ok(f"tournament remove cup {bruno}")
    assert "Not on this roster" not in invoke(*INVITE, *OUT).stderr


def test_the_sheets_tell_excel_that_they_are_utf8(admin, cli, invoke, tmp_path, monkeypatch):
    (tmp_path / "class.csv").write_text(CLASS.replace("Alma", "Zoë"), "utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # As when Windows redirects the output.
    for _ in range(2):
        invoke(*INVITE, *OUT)
    with (tmp_path / "grades.csv").open("w") as output:
        command = ("tournament", "standings", "cup", "--roster", "tokens.csv")
        cli(*command, capture_output=False, stdout=output)
    for name in ("tokens.csv", "grades.csv"):
        text = (tmp_path / name).read_text("utf-8")
        assert text.startswith("\ufeffplayer,")
        assert (text.count("\ufeff"), text.count("Zoë")) == (1, 1)


def redirected(cli, file, *command):
    """The rows after `COMMAND > file`."""
    with file.open("w") as output:
        file.chmod(0o644)
        assert cli(*command, capture_output=False, stdout=output).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    return rows(file)


def test_a_redirected_command_gives_the_same_tokens_again_in_private(admin, cli, invoke, tmp_path):
    file = tmp_path / "tokens.csv"
    first = redirected(cli, file, *INVITE, "dee")
    assert [row["existing"] for row in first if row["token"]] == ["no"] * 3
    assert redirected(cli, file, *INVITE, "dee") == first
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "data").glob("*/**/*")} == {0}

    new = invoke("tournament", "reset", "dee").stdout.split()[-1]
    assert redirected(cli, file, *INVITE, "dee") == [first[0] | {"token": new}, *first[1:]]
    admin.ok("player reset dee")  # As from another machine.
    again = invoke("tournament", "invite", "cup", "dee")
    assert again.stdout == "player,token,existing\ndee,,yes\n"
    assert "busyaces tournament reset dee" in again.stderr


def test_a_redirected_grade_sheet_is_private(admin, cli, invoke, tmp_path):
    invoke(*INVITE, *OUT)
    command = ("tournament", "standings", "cup", "--roster", "tokens.csv")
    sheet = redirected(cli, tmp_path / "grades.csv", *command)
    assert [row["Name"] for row in sheet] == ["Alma Fry", "Bruno Ng"]


def test_a_tournament_that_is_made_again_keeps_its_tokens(admin, cli, invoke, tmp_path):
    first = redirected(cli, tmp_path / "tokens.csv", *INVITE, "dee")
    invoke("tournament", "delete", "cup", "--yes")
    admin.ok("tournament create cup kind=blind deals=2")
    again = redirected(cli, tmp_path / "tokens.csv", *INVITE, "dee")
    assert again == [row | {"existing": "yes"} for row in first]


def test_another_machine_enrols_nobody_twice(admin, invoke, tmp_path, monkeypatch):
    invoke(*INVITE, *OUT)
    admin.ok("tournament invite cup cy")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "elsewhere"))
    again = csv.DictReader(invoke(*INVITE).stdout.splitlines())
    assert [r["player"] for r in again] == [r["player"] for r in rows(tmp_path / "tokens.csv")]
    (tmp_path / "class.csv").write_text("Username\ncy\n")
    assert "line 2 may be the entrant cy: give --column" in invoke(*INVITE).stderr
    assert "cy,,yes" in invoke(*INVITE, "--column", "username").stdout


def test_somebody_else_s_account_is_seated_only_if_asked_for(admin, invoke, tmp_path):
    admin.ok("register bob")
    done = invoke("tournament", "invite", "cup", "bob", "ada", *OUT)
    assert (done.returncode, "--existing" in done.stderr) == (2, True)
    assert "bob" not in invoke("tournament", "standings", "cup").stdout
    (ada,) = rows(tmp_path / "tokens.csv")
    assert invoke("tournament", "invite", "cup", "bob", "ada", "--existing", *OUT).returncode == 0
    assert rows(tmp_path / "tokens.csv") == [ada, {"player": "bob", "token": "", "existing": "yes"}]


def test_a_team_s_members_share_an_account_and_its_new_token(admin, invoke, tmp_path):
    text = "Name,Group\nAl Fry,Red\nBo Ng,Blue\nCy Li,Red\n"
    for late in ("", "Di Oak,Red\n"):
        (tmp_path / "class.csv").write_text(text + late)
        assert invoke(*INVITE, "--team", "Group", *OUT).returncode == 0
    al, bo, cy, di = [(row["player"], row["token"]) for row in rows(tmp_path / "tokens.csv")]
    assert al == cy == di != bo
    assert len(invoke("tournament", "standings", "cup", "--json").stdout.splitlines()) == 2
    invoke("tournament", "reset", al[0], *OUT)
    (token,) = {row["token"] for row in rows(tmp_path / "tokens.csv") if row["Group"] == "Red"}
    admin.ok(f"login {al[0]} {token}")


def test_two_commands_at_once_keep_each_other_s_tokens(admin, tmp_path):
    command = [sys.executable, "-m", "busyaces_client", "tournament", "invite", "cup", *OUT]
    both = [
        subprocess.Popen([*command, *(f"{stem}{n}" for n in range(30))], cwd=tmp_path)
        for stem in "ab"
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert len({row["token"] for row in rows(tmp_path / "tokens.csv")}) == 60


def test_a_killed_command_is_finished_by_running_it_again(admin, invoke, tmp_path):
    (tmp_path / "class.csv").write_text("".join(f"s{n}@x.org\n" for n in range(60)))
    command = [sys.executable, "-m", "busyaces_client", *INVITE, *OUT, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as inviting:
        inviting.stdout.readline()
        second = json.loads(inviting.stdout.readline())
        inviting.kill()
    file = tmp_path / "tokens.csv"
    first = rows(file)[0]["player"]
    # As if the first reply had been lost.
    file.write_text(re.sub(f"{first},\\w*,\\w+", f"{first},,pending", file.read_text()))
    (copies,) = tmp_path.rglob("tokens.log")
    copies.write_text(re.sub(f"{first} \\w+", "", copies.read_text()))
    assert invoke(*INVITE, *OUT).returncode == 0
    after = rows(file)
    assert (len(after), after[0]["player"], after[1]["token"]) == (60, first, second["token"])
    for row in after:
        admin.ok(f"login {row['player']} {row['token']}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLASS, "has no columns player and token"),
        ("player,token,existing,Email\nbob,k1,no,alma@x.org\n", "token for bob does not work here"),
    ],
)
def test_a_wrong_file_is_left_alone_and_nobody_is_invited(admin, invoke, tmp_path, content, cause):
    admin.ok("register bob")
    (tmp_path / "tokens.csv").write_text(content)
    done = invoke(*INVITE, *OUT)
    assert (done.returncode, (tmp_path / "tokens.csv").read_text()) == (2, content)
    assert cause in done.stderr
    assert invoke("tournament", "standings", "cup", "--json").stdout == ""


@pytest.mark.parametrize(
    ("columns", "players", "cell", "limit"),
    [
        (16_382, 2, "", None),
        (16_383, 2, "", "16,384 columns"),
        (16_000, 5000, "", "64 MiB"),
        (10, 2, "x" * (2**20 // 10 - 3), "1,048,576 characters in a row"),
        (10, 2, "ж" * 60_000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_no_file_of_tokens_is_written_that_cannot_be_opened_again(
    admin, invoke, tmp_path, columns, players, cell, limit
):
    headings = ",".join(["player", *(f"mark{number}" for number in range(columns - 1))])
    cells = f",{cell}" * columns if cell else ""
    lines = [headings, *(f"ann{number}{cells}" for number in range(players))]
    (tmp_path / "class.csv").write_text("\n".join(lines), "utf-8")
    done = invoke(*INVITE, *OUT)
    if limit:
        assert f"nobody was invited: the file of tokens would have more than {limit}" in done.stderr
        assert not (tmp_path / "tokens.csv").exists()
    else:
        assert (done.returncode, invoke(*INVITE, *OUT).returncode) == (0, 0)


def test_a_roster_does_not_undo_a_removal_that_has_no_ruling(admin, invoke, tmp_path):
    (tmp_path / "class.csv").write_text("player\nada\nbob\ncy\n")
    admin.ok("tournament invite cup ada")
    admin.ok("tournament invite cup bob")
    with closing(sqlite3.connect(tmp_path / "server.db")) as store, store:
        store.execute("UPDATE entrants SET removed = 1 WHERE player = 'bob'")  # As 1.0.0 did.
    assert "Skipped bob, who was removed" in invoke(*INVITE, *OUT).stderr
    standings = invoke("tournament", "standings", "cup").stdout
    assert [name in standings for name in ("ada", "bob", "cy")] == [True, False, True]


def test_a_repeated_list_of_names_does_not_undo_a_removal(admin, invoke):
    invoke("tournament", "invite", "cup", "ada", "bob", *OUT)
    admin.ok("tournament remove cup bob")
    again = invoke("tournament", "invite", "cup", "ada", "bob", "cy", *OUT)
    assert (again.returncode, "Skipped bob, who was removed" in again.stderr) == (0, True)
    assert invoke("tournament", "rulings", "cup").stdout.count("bob") == 1
    assert (
        "bob had been removed, and is back" in invoke("tournament", "invite", "cup", "bob").stderr
    )
    assert "bob" in invoke("tournament", "standings", "cup").stdout


def test_an_entrants_dead_token_is_noticed_and_a_ban_is_not_taken_for_one(admin, invoke):
    command = ("tournament", "invite", "cup", "ada", "bob", *OUT)
    invoke(*command)
    admin.ok("ban ada")
    assert invoke(*command).returncode == 0
    admin.ok("player reset bob")
    refused = invoke(*command)
    assert (refused.returncode, "token for bob does not work" in refused.stderr) == (2, True)


def test_tokens_are_not_saved_among_results(admin, invoke, tmp_path):
    admin.ok("tournament invite cup ada")
    admin.ok("tournament close cup")
    invoke("tournament", "export", "cup", "--out", "cup")
    refused = invoke("tournament", "reset", "ada", "--out", "cup/tokens.csv")
    assert (refused.returncode, "holds results" in refused.stderr) == (2, True)
    assert not (tmp_path / "cup/tokens.csv").exists()


@pytest.mark.parametrize(
    "line", ["register eve", "create later --seeds xmas --opens 2099-01-01T00:00:00Z", "show soon"]
)
def test_a_redirected_secret_is_private(admin, cli, tmp_path, line):
    admin.ok("tournament create soon kind=open seeds=xmas opens=2099-01-01T00:00:00Z")
    assert redirected(cli, tmp_path / "said.txt", "tournament", *line.split())
