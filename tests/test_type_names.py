"""A type's name has one meaning in the whole project, so a search for it finds one thing."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("server/busyaces", "clients/busyaces_client")
# Constants are all in capitals, and so are type variables, which mean nothing outside their file.
TYPE_NAME = re.compile(r"[A-Z]\w*[a-z]\w*")


def type_names(source):
    """Those of its public classes and aliases."""
    for node in ast.parse(source).body:
        match node:
            case ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                if TYPE_NAME.fullmatch(name):
                    yield name


def test_classes_and_aliases_count_and_constants_do_not():
    source = "class Deal: ...\nRows = list[int]\nT = TypeVar('T')\nMAX_ROWS = 1\nclass _Own: ..."
    assert list(type_names(source)) == ["Deal", "Rows"]


def test_no_two_types_have_one_name():
    files = defaultdict(list)
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            for name in type_names(path.read_bytes()):
                files[name].append(str(path.relative_to(ROOT)))
    assert "Game" in files
    assert {name: found for name, found in files.items() if len(found) > 1} == {}
