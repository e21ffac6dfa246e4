"""The examples in the docs are run as they stand, and their links lead somewhere."""

import doctest
import re

import pytest

from busyaces import read_journals, verify_journal
from tests.wire import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(name, kind):
    found = re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("page", ["rules.md", "analysis.md", "journals.md", "judging.md"])
def test_console_blocks(page, shell, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for block in blocks(page, "console"):
        for command, printed in re.findall(r"^\$ (.*)\n((?:(?!\$).*\n)*)", block, re.MULTILINE):
            # A terminal does not show the byte order mark of a sheet.
            assert shell(f"set +e; {command}\ntrue").removeprefix("\ufeff") == printed


def test_the_journal_page():
    assert verify_journal(read_journals(blocks("journals.md", "aces")[0])[0]).valid
    result = doctest.testfile(str(ROOT / "docs" / "journals.md"), module_relative=False)
    assert (result.failed, result.attempted > 5) == (0, True)


def test_no_example_puts_a_token_where_ps_shows_it():
    given = re.compile(r"--(?:admin-)?token[ =]\S+")
    assert [(page.name, it) for page in PAGES for it in given.findall(page.read_text())] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link
