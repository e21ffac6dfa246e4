"""docs/teaching.md, followed from top to bottom. Only the server's address is changed."""

import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.postgres import program
from tests.wire import ROOT

PAGE = (ROOT / "docs" / "teaching.md").read_text()
*COURSE, HANDED_IN = re.findall(r"^```sh\n(.*?)^```", PAGE, re.M | re.S)
[STUDENT] = re.findall(r"^```text\n(.*?)^```", PAGE, re.M | re.S)


def shell(script, folder):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def rows(path, key):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


@pytest.fixture
def course(tmp_path):
    for name in ("examples", "clients"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path / "course"


@pytest.mark.timeout(300)  # It starts some forty commands.
def test_from_a_class_list_to_a_grade_sheet(spawn, course):
    pytest.importorskip("matplotlib")
    program("openssl")
    setup, serve, before, serve_again, after = re.split(
        r"(?m)^busyaces serve (.*)\n", "".join(COURSE)
    )
    assert serve_again == serve
    shell(setup, course.parent)
    settings = course / "teacher.env"
    server = spawn(
        *shlex.split(serve.replace("0.0.0.0", "127.0.0.1")),
        store="class.db",
        admin=re.search(r"TOKEN=(\w+)", settings.read_text())[1],
        cwd=course,
    )
    assert f'SSL_CERT_FILE="{course / "cert.pem"}"' in settings.read_text()
    port = server.address.rpartition(":")[2]
    settings.write_text(settings.read_text().replace(":7104", f":{port}"))
    terminal = ". ./teacher.env\n" + "".join(re.findall(r"(?m)^\w+\(\) .*\n", before))

    said = shell(terminal + before, course)
    assert "The standings count round 1 of 2." in said
    assert re.search(r"Invited 4 players. .*tokens.csv has 1 new token", said)
    tokens = rows(course / "tokens.csv", "First name")
    assert tokens["Ada"]["player"] in (course / "results/report.html").read_text()

    server.restart()
    (course / "mine.py").symlink_to(ROOT / "clients/examples/gatherer.py")
    zoe = {"HOST:7104": f"localhost:{port}", "PLAYER": tokens["Zoë"]["player"]}
    zoe["TOKEN"] = tokens["Zoë"]["token"]
    as_zoe = re.sub("|".join(zoe), lambda found: zoe[found[0]], STUDENT)
    assert shell(as_zoe, course).count("Played 1 game") == 2
    said = shell(terminal + after, course)
    assert "The audit passed: 8 journals replayed." in said
    assert "word alone" not in said
    assert said.endswith("The standings count rounds 1, 2 of 2.\n")  # This is the grade sheet.

    def summary(name):
        grades = rows(course / name, "First name")
        return {who: (row["status"], row["played"]) for who, row in grades.items()}

    assert summary("grades.csv") == {
        "Ada": ("played", "2"),
        "Bruno": ("removed", ""),
        "Zoë": ("played", "2"),
        "Dev": ("played", "1"),
    }
    assert [played for _, played in summary("grades-round-2.csv").values()] == ["1", "", "1", "1"]
    audited = rows(course / "results/standings.csv", "player")
    for player, grade in rows(course / "grades.csv", "player").items():
        assert grade["score"] == audited.get(player, {"score": ""})["score"]
    rulings = rows(course / "results/rulings.csv", "action")
    assert list(rulings) == ["extend", "retry", "remove"]
    report = (course / "results/report.html").read_text()
    assert not re.search("Okafor|20410017|school.example", report)


def test_programs_that_students_hand_in(course):
    program("bwrap")
    course.mkdir()
    shell(HANDED_IN, course)
    marks = rows(course / "marks/standings.csv", "player")
    assert {name: row["played"] for name, row in marks.items()} == {"ada": "1", "zoe": "1"}
    assert all(int(row["moves"]) for row in marks.values())


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text(), re.M)
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))
