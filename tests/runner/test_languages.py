"""Finding, building and starting programs in the shapes that people hand them in."""

import io
import pickle
import subprocess
import tarfile
import zipfile
from functools import partial

import pytest

from busyaces.game.rules import Game
from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec
from busyaces_client.bots.local import play_out
from busyaces_client.files.archives import Member
from busyaces_client.runner.bot_setup import set_up
from busyaces_client.runner.programs import read_program
from busyaces_client.runner.start_file import Unclear
from tests.postgres import program as needs

LOOP = (
    "import sys\nfor line in sys.stdin:\n    if 'status=playing' in line: print({}, flush=True)\n"
)
PY = LOOP.format("'resign'")
JS = "require('readline').createInterface({input: process.stdin}).on('line', l => {\n"
JS += "  if (l.includes('status=playing')) console.log(require('./lib/pick')(require('word'))); });"
C = """#include <math.h>
#include <stdio.h>
#include "pick.h"
int main(void) { char l[9999]; while (fgets(l, 9999, stdin)) { puts(pick()); fflush(stdout); } }"""
PICK = {
    "include/pick.h": "const char *pick(void);",
    "src/pick.c": '/* int main() { } */ const char *pick(void) { return "resign"; }',
}
CPP = """#include <cstdio>
extern "C" const char *pick();
auto main() -> int { std::getchar(); std::puts(pick()); }"""
JAVA = """import java.io.*;
class Before { String brace = "{"; }
public class Player { static class Inner {}
  public static void main(String[] a) throws Exception { // Zoë's
    new BufferedReader(new InputStreamReader(System.in)).readLine();
    System.out.println(Pick.move()); } }"""
JAVA_PICK = 'public class Pick { static String move() { return "resign"; } }'
GUARD = "\nif __name__ == '__main__':\n    pass\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))
    return data.getvalue()


def damaged_jar():
    """Its manifest is said to be deflated, and is not."""
    jar = bytearray(zipped({"META-INF/MANIFEST.MF": "Main-Class: X" * 20}))
    jar[jar.index(b"PK\1\2") + 10] = zipfile.ZIP_DEFLATED
    return bytes(jar)


def read(tmp_path, files, answer="", renamed=None):
    members = [
        Member(name, partial(bytes, text if isinstance(text, bytes) else text.encode()))
        for name, text in files.items()
    ]
    return read_program(members, tmp_path / "copy", answer, renamed)


def ready(program, is_confined=True):
    needs("bwrap")
    bot = BotSpec("bot", HANDED_IN, program=program, is_confined=is_confined)
    return set_up(pickle.loads(pickle.dumps(bot)))


def assert_plays(program, is_confined=True):
    spec, log, fault = ready(program, is_confined)
    assert fault is None, log.decode()
    bot, game = spec.make_bot(10, print), Game(1)
    try:
        assert (play_out(game, bot).reason, game.status) == (None, "resigned")
    finally:
        bot.stop()


@pytest.mark.parametrize(
    ("start", "files"),
    [
        ("mine.py", {"mine.py": "import cards\n" + PY, "cards.py": "import sys" + GUARD}),
        ("go.py", {"go.py": "from loop import (\n  x)", "loop.py": PY}),
        (
            "mine.py",
            {"mine.py": PY, "plot.py": "print(1)", "test_mine.py": "import mine, sys.stdin"},
        ),
        ("bot.py", {"bot.py": PY + GUARD, "measure.py": "import bot"}),
        ("main.py", {"main.py": PY, "experiment.py": PY}),
        ("mine.py", {"mine.py": PY, "old/mine.py": PY, "Makefile": "lint:\n\tfalse"}),
        ("src/a.py", {"src/a.py": PY, "env/pyvenv.cfg": "", "env/bin/b.py": PY}),
        ("a.js", {"a.js": JS, "node_modules/x/index.js": JS, "jest.config.js": ""}),
        ("a.c", {"a.c": C, "a.out": b"\x7fELF", "compile.sh": "gcc a.c", "tests/t.c": C}),
        ("a.c", {"a.c": C, "cmake-build-debug/CMakeFiles/id.c": C}),
        ("Player.java", {"Player.java": JAVA, "Pick.java": JAVA_PICK, "lib/x.jar": zipped({})}),
        ("w.zip/w/a.py", {"w.zip": zipped({"w/a.py": PY}), "report.pdf": "%PDF"}),
        ("o.zip/i.tar.gz/a.py", {"o.zip": zipped({"i.tar.gz": tarred({"a.py": PY})})}),
        ("a.py", {"a.py": PY, "data.zip": zipped({"weights.bin": "1"})}),
        ("bot.py", {"bot.py": PY, "bot.ipynb": "{}", "old.py.txt": PY, "notes.txt": ""}),
        ("a.tgz/a.py", {"a.tgz": tarred({"a.py": PY, "é\0": ""})}),
        ("a.py", {"a.py": PY, "lib/x.jar": damaged_jar()}),
        ("Run.sh", {"Run.sh": "", "a.py": PY, "b.py": PY}),
    ],
)
def test_where_there_is_no_doubt_the_start_is_found(tmp_path, start, files):
    assert read(tmp_path, files).start == start


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": PY, "b.py": PY},
        {"bot.py": PY, "bot (1).py": PY},
        {"bot.py": PY, "final_bot.py": PY},
        {"bot.py": PY, "main.py": PY},
        {"bot.py": PY, "bot.c": C},
        {"v1/bot.py": PY, "v2/bot.py": PY},
        {"one.cpp": CPP, "two.cpp": CPP},
        {"bot.py": PY, "final.zip": zipped({"bot.py": PY})},
        {"bot.go": "package main"},
        {"bot.rar": b"Rar!\x1a"},
        {"bot.exe": b"MZ\0"},
    ],
)
def test_in_doubt_the_files_are_named(tmp_path, files):
    with pytest.raises(Unclear) as raised:
        read(tmp_path, files)
    assert all(name in str(raised.value) for name in files)


@pytest.mark.parametrize(
    ("name", "form", "others"),
    [
        ("bot.py.txt", "plain text", {}),
        ("bot.py.txt", "plain text", {"cards.py": "ACE = 1"}),
        ("bot.py.txt", "plain text", {"bot.py": PY}),
        ("Bot.java.RTF", "rich text", {}),
        ("bot.ipynb", "a notebook", {"cards.py": "ACE = 1"}),
    ],
)
def test_code_in_a_form_that_cannot_start_is_a_question(tmp_path, name, form, others):
    with pytest.raises(Unclear, match=f"^'{name}' may be the program, but is saved as {form} "):
        read(tmp_path, {name: PY, **others})


def test_code_that_was_saved_as_text_plays_once_it_is_named(tmp_path):
    files = {"a.py.txt": "import b\n" + LOOP.format("b.M"), "b.py.txt": "M = 'resign'", "a.py": ""}
    assert_plays(read(tmp_path, files, "a.py.txt"))


def test_a_run_file_for_another_system_is_named(tmp_path):
    with pytest.raises(Unclear, match=r"^'run' needs a known language's suffix"):
        read(tmp_path, {"run": b"MZ\0"})


def test_an_answer_beside_a_build_never_costs_the_entrant_their_games(tmp_path):
    needs("make")
    files = {"work/Makefile": "all:\n\techo 'read l; echo resign' >x.sh", "work/README": ""}
    assert_plays(read(tmp_path / "1", files, "Makefile"))
    assert ready(read(tmp_path / "2", files, "README")).fault.status == "unclear"


@pytest.mark.parametrize("answer", ["v2/Bot.py", "v2\\bot.py", "./work/v2/bot.py"])
def test_an_answer_settles_it(tmp_path, answer):
    files = {"work/v1/bot.py": PY, "work/v2/bot.py": PY}
    assert read(tmp_path, files, answer).start == "work/v2/bot.py"


@pytest.mark.parametrize("answer", ["bot.py", "typo.py", "../../etc/passwd"])
def test_an_answer_must_name_one_of_its_files(tmp_path, answer):
    with pytest.raises(Unclear, match=r"is not one file of 'v1/bot.py' and 'v2/bot.py'"):
        read(tmp_path, {"v1/bot.py": PY, "v2/bot.py": PY}, answer)


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("bot-1.py", "bot-1.py"),
        ("MyBot (2).py", "MyBot (2).py"),
        ("ann_bot.py", "*.py"),
        ("bot_20410017.py", "*.py"),
        ("Ann Lee/main.py", "main.py"),
    ],
)
def test_only_a_name_that_cannot_be_a_persons_is_public(tmp_path, name, public):
    assert [name for name, _ in read(tmp_path, {name: PY}).hashes] == [public, "all files"]


@pytest.mark.parametrize("is_confined", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "\ufeffimport b\r\n" + LOOP.format("b.M"), "b.py": "M = 'resign'"},
        {
            "p/__init__.py": "",
            "p/go.py": "from p.b import M\n" + LOOP.format("M"),
            "p/b.py": "M = 'resign'",
        },
        {
            "__init__.py": "",
            "__main__.py": "from . import b\n" + LOOP.format("b.M"),
            "b.py": "M = 'resign'",
        },
    ],
)
def test_python_modules_and_packages_play(tmp_path, files, is_confined):
    assert_plays(read(tmp_path, files), is_confined)


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        (
            "node",
            {
                "a.js": JS,
                "lib/pick.js": "module.exports = word => word",
                "node_modules/word/index.js": "module.exports = 'resign'",
            },
        ),
        ("cc", {"src/a.c": "\ufeff" + C, "src/check.c": "int main() { return 1; }", **PICK}),
        ("cc", {"a.c": C.replace("pick.h", "src/pick.c"), **PICK}),
        ("c++", {"-a.cpp": CPP, **PICK}),
        (
            "make",
            {
                "Makefile": "player: a.c\r\n\tcc -Iinclude -o player a.c src/pick.c\r\n",
                "player": b"\xcf\xfa\xed\xfe",
                "a.c": C,
                **PICK,
            },
        ),
        (
            "javac",
            {
                "Player-1.java": "\ufeffpackage edu.aces;\n" + JAVA,
                "Pick.java": ("package edu.aces; // café\n" + JAVA_PICK).encode("cp1252"),
                "old/Pick.java": "package edu.aces;\n" + JAVA_PICK,
                "PickTest.java": "import org.junit.Test;",
            },
        ),
    ],
)
def test_other_languages_play_with_no_run_file(tmp_path, tool, files):
    needs(tool)
    assert_plays(read(tmp_path, files))


def test_a_large_library_beside_the_program_is_no_rival(tmp_path):
    library = {f"vendor/part{n}.py": f"import part{n + 1}{GUARD}" for n in range(1000)}
    assert read(tmp_path, {"mine.py": "import part0\n" + PY, **library}).start == "mine.py"


def test_class_files_play_without_their_sources(tmp_path):
    (tmp_path / "Player.java").write_text("package edu.aces;\n" + JAVA.replace("ë", "e"))
    (tmp_path / "Pick.java").write_text("package edu.aces;\n" + JAVA_PICK)
    command = [needs("javac"), "-d", "entry/out", "Player.java", "Pick.java"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_plays(read_program(tmp_path / "entry", tmp_path / "copy"))


def test_of_two_programs_that_a_makefile_makes_a_person_names_one(tmp_path):
    needs("make"), needs("cc")
    files = {"Makefile": "all:\n\tcc -Iinclude -o x a.c src/pick.c\n\tcp x y", "a.c": C, **PICK}
    fault = ready(read(tmp_path / "1", files)).fault
    assert (fault.status, str(fault)) == ("unclear", "the program could be 'x' or 'y'")
    assert_plays(read(tmp_path / "2", files, "y"))


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"bot": "#!/opt/no-such-language\n"}, "machine fault"),
        ({"build": "no-such-compiler bot.x"}, "machine fault"),
        ({"build": "typo bot.x"}, "cannot start"),
        ({"bot.py": "def"}, "cannot start"),
        ({"a.c": C, **PICK, "old_pick.c": PICK["src/pick.c"]}, "unclear"),
    ],
)
def test_only_what_is_surely_an_entrants_fault_is_put_down_to_them(
    tmp_path, monkeypatch, files, status
):
    monkeypatch.setattr("busyaces_client.runner.bot_setup.TOOLS", ["no-such-compiler"])
    assert ready(read(tmp_path, files)).fault.status == status
