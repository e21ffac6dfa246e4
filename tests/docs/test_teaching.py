"""docs/teaching.md, followed from top to bottom, with another address and one deal for 200."""

import csv
import re
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from tests.postgres import program
from tests.wire import ROOT

PAGE = (ROOT / "docs" / "teaching.md").read_text()
BLOCKS = re.findall(r"^```sh\n(.*?)^```", PAGE.replace(" 200 ", " 1 "), re.M | re.S)
FIRST_WEEK, CLASS, SECOND_WEEK, SET_UP, SERVE, CREATE, *AFTER_A_ROUND = BLOCKS
[STUDENT] = re.findall(r"^```text\n(.*?)^```", PAGE, re.M | re.S)
INCIDENTS = dict(re.findall(r"^\| ([^|`]*) \| `(.*?)` \|", PAGE.partition("### When")[2], re.M))
[CLOSE] = re.findall("`(busyaces tournament close .*?)`", PAGE)


def rows(path, key):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


@pytest.fixture
def checkout(tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def test_from_a_download_to_a_gradebook_and_a_leaderboard(shell, checkout):
    program("bwrap")
    shell(CLASS + FIRST_WEEK + SECOND_WEEK, checkout)
    term = rows(checkout / "term.csv", "SIS Login ID")
    assert {
        who: (r["status"], r["week1 late"], r["week1 forfeits"]) for who, r in term.items()
    } == {
        "ada": ("played", "", "0"),
        "bruno": ("played", "yes", "1"),
        "zoe": ("made no move", "", "0"),
        "dev": ("nothing handed in", "", ""),
    }
    adas_mark = "10" if term["ada"]["week1 wins"] == "1" else "0"
    gradebook = (checkout / "gradebook.csv").read_text()
    marked = gradebook.replace("ada,A,", f"ada,A,{adas_mark}").replace(",A,\n", ",A,0\n")
    assert (checkout / "marks.csv").read_text() == marked.replace("zoe,A,0", "zoe,A,")
    shell(f"{FIRST_WEEK.splitlines()[-1]} --confirm-zeros", checkout)
    assert (checkout / "marks.csv").read_text() == marked
    report = (checkout / "week2/report.html").read_text()
    players = {term[who]["player"] for who in ("ada", "bruno", "zoe")}
    assert set(rows(checkout / "week1/standings.csv", "player")) == players
    pages = {page.stem.rpartition("_")[2] for page in (checkout / "back").iterdir()}
    assert pages == {*players, "104"}  # Dev handed in nothing, and has an ID but no player.
    assert all(player in report for player in players)
    assert not re.search("(?i)okafor|20410017", report)


@pytest.mark.timeout(300)  # It starts some twenty commands.
def test_a_course_on_a_server(shell, spawn, checkout):
    program("openssl")
    shell(SET_UP, checkout)
    course = checkout / "course"
    settings = course / "teacher.env"
    server = spawn(
        *shlex.split(SERVE.replace("0.0.0.0", "127.0.0.1"))[2:],
        store="class.db",
        admin=re.search(r"TOKEN=(\w+)", settings.read_text())[1],
        cwd=course,
    )
    port = server.address.rpartition(":")[2]
    settings.write_text(settings.read_text().replace(":7104", f":{port}"))
    (course / "mine.py").symlink_to(ROOT / "clients/examples/gatherer.py")

    def teacher(script):
        return shell(f". ./teacher.env\n{script}", course)

    def play(name):
        own = rows(course / "tokens.csv", "First name")[name]
        script = STUDENT.replace("HOST:7104", f"localhost:{port}").replace("PLAYER", own["player"])
        *first, last = script.splitlines()  # A script has no terminal to ask it for the token.
        script = "\n".join([*first, f"BUSYACES_TOKEN={own['token']} {last}"])
        assert shell(script, course).count("Played 1 game") == 2

    def happens(what, name="Ada"):
        player = rows(course / "tokens.csv", "First name")[name]["player"]
        later = f"{datetime.now(UTC) + timedelta(days=16):%Y-%m-%dT%H:%M:%SZ}"
        line = INCIDENTS[what].replace("PLAYER", player)
        teacher("busyaces tournament " + re.sub(r"2030\S+", later, line))

    teacher(CREATE)
    play("Ada")
    happens("a laptop failed")
    happens("a token leaked")
    server.restart()
    play("Ada")
    happens("somebody left, or copied", "Bruno")
    teacher(CLOSE)
    with (course / "class.csv").open("a") as file:
        file.write("Dev,Rao,20410071,dev@school.example\n")
    happens("a late entrant")
    happens("an extension", "Zoë")

    assert "has only 1 of its 2 rounds" in teacher("".join(AFTER_A_ROUND))
    marks = rows(course / "marks.csv", "First name")
    assert {who: (row["status"], row["played"]) for who, row in marks.items()} == {
        "Ada": ("played", "1"),
        "Bruno": ("removed", ""),
        "Zoë": ("did not play", "0"),
        "Dev": ("did not play", ""),
    }
    assert [row["mark"] for row in marks.values()][1:] == ["", "0", "0"]
    assert rows(course / "grades.csv", "First name")["Ada"]["score"] == marks["Ada"]["score"]
    assert list(rows(course / "results/rulings.csv", "action")) == ["retry", "remove", "extend"]
    report = (course / "results/report.html").read_text()
    assert marks["Ada"]["player"] in report
    assert not re.search("Okafor|20410017|school.example", report)


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\|.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(), re.M)
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))
