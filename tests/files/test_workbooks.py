import io
import zipfile

import openpyxl
import pytest

from busyaces_client.files.rosters import read_roster

SHEET = "xl/worksheets/sheet1.xml"


def workbook(*sheets, active=0):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Class {number}") if number else book.active
        for row in rows:
            sheet.append(row)
    book.active = active
    book.save(data := io.BytesIO())
    return data.getvalue()


def edited(part, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook([["player"], ["ada"]]))) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new, 1)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in parts.items():
            target.writestr(name, content)
    return data.getvalue()


def test_the_open_sheet_is_read_with_its_row_numbers():
    rows = [["Autumn"], [], [None, "Name", "ID"], [None, "Éva Ng", 70001.0], [None, "Total", 1]]
    roster = read_roster(workbook([["notes"]], rows, active=1))
    assert [(p.line, p.cells) for p in roster.people] == [(4, {"Name": "Éva Ng", "ID": "70001"})]
    assert [line for line, _ in roster.skipped] == [1, 5]
    assert roster.notes == ["Read the sheet 'Class 1'."]


def test_an_empty_sheet_or_a_cover_is_passed_over():
    assert read_roster(workbook([["cover"]], [["player"], ["ada"]])).people[0].account == "ada"
    assert read_roster(workbook([], [["ada"]])).people[0].account == "ada"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"</sheetData>", lambda: b" " * 2**25 + b"</sheetData>", "32 MiB when unpacked"),
        (b"<worksheet", lambda: b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet', "can be read"),
        (b"</sheetData>", lambda: b"<oops>", "can be read"),
        (b"</sheetData>", lambda: b'<row><c r="XFD1"/></row>' * 400 + b"</sheetData>", "cells"),
    ],
)
def test_a_bomb_or_a_damaged_workbook_is_refused(old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read_roster(edited(SHEET, old, new()))


@pytest.mark.parametrize(
    ("part", "end", "element"),
    [
        (SHEET, b"</row>", b"<c/>"),
        (SHEET, b"</row>", b"<c/><!--</row>-->"),
        ("xl/styles.xml", b"</cellXfs>", b"<xf/>"),
        ("xl/styles.xml", b"</cellXfs>", b"<row></row>"),
    ],
)
def test_elements_that_would_all_be_held_at_once_are_refused(part, end, element):
    with pytest.raises(ValueError, match="500,000 XML elements"):
        read_roster(edited(part, end, element * 500_001 + end))


def test_elements_in_many_rows_or_in_a_part_that_is_not_read_are_no_fault(monkeypatch):
    monkeypatch.setattr("busyaces_client.files.workbooks.MAX_ELEMENTS", 1000)
    rows = b'<row/><row><c s="0"/></row>' * 2000
    data = io.BytesIO(edited(SHEET, b"</sheetData>", rows + b"</sheetData>"))
    with zipfile.ZipFile(data, "a") as book:
        book.writestr("xl/pivotCache/pivotCacheRecords1.xml", "<p>" + "<r/>" * 2000 + "</p>")
    assert read_roster(data.getvalue()).people[0].account == "ada"
