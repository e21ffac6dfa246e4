import io
import zipfile

import openpyxl
import pytest

from busyaces_client.files.seed_lists import seeds_in
from busyaces_client.files.tables import read_table
from busyaces_client.people.roster import read_roster
from tests.files.packing import zipped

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


def edited(part, old, new, heading="player"):
    with zipfile.ZipFile(io.BytesIO(workbook([[heading], ["ada"]]))) as source:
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
    assert read_roster(workbook([], [["ada"]])).people[0].name == "ada"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"</sheetData>", lambda: b" " * 2**25 + b"</sheetData>", "32 MiB when unpacked"),
        (b"</sheetData>", lambda: b"<oops>", "can be read"),
        (b"</sheetData>", lambda: far_cell("XFD400"), "5,000,000 cells"),
        (b"</sheetData>", lambda: far_cell("CV1000000"), "500 MiB and 60 s to read"),
        (b"</sheetData>", lambda: far_cell("XFD1048576"), "Cell limit exceeded"),
    ],
)
def test_a_bomb_or_a_damaged_workbook_is_refused(old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read_roster(edited(SHEET, old, new()))


def far_cell(place):
    return b'<row><c r="%s"><v>1</v></c></row></sheetData>' % place.encode()


def test_a_huge_sheet_behind_the_table_does_no_harm():
    data = workbook([["player"], ["ada"]], [["a"], *[[]] * 400, [None] * 16_000 + ["far"]])
    assert read_roster(data).people[0].account == "ada"


def test_a_strict_workbook_is_read():
    with zipfile.ZipFile(io.BytesIO(workbook([["player"], ["ada"]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    for usual, strict in (
        (b"spreadsheetml/2006/main", b"spreadsheetml/main"),
        (b"officeDocument/2006/relationships", b"officeDocument/relationships"),
    ):
        old, new = b"schemas.openxmlformats.org/" + usual, b"purl.oclc.org/ooxml/" + strict
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    assert read_roster(zipped(parts)).people[0].account == "ada"


def test_an_open_document_sheet_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{cell.format(t)}</table:table-row>" for t in ("player", "ada")
    )
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="A">{rows}</table:table>',
    }
    assert read_roster(zipped(parts)).people[0].account == "ada"


def test_seeds_come_from_a_workbook_also_if_it_is_zipped():
    data = workbook([["note", "Seed"], ["easy", 12.0], [None, "xmas"]])
    assert seeds_in(read_table(data)) == ["12", "xmas"]
    assert seeds_in(read_table(zipped({"a.xlsx": data}))) == ["12", "xmas"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("#N/A", "an error such as #N/A"), (1234567890123456789, "lost some"), ("=A2+1", "a formula")],
)
def test_a_seed_that_the_spreadsheet_lost_is_refused(cell, cause):
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        seeds_in(read_table(workbook([["seed"], [1], [cell]])))


@pytest.mark.parametrize(
    "cell",
    [
        b'<x:c r="A3"><x:f>A2+1</x:f></x:c>',
        b'<c s="0" r="A3"><f>A2+1</f></c>',
        b"<c r='A3'> <f>A2+1</f> <v /> </c>",
        b"<c><f>A2+1</f></c>",
    ],
)
def test_a_formula_with_no_value_is_found_however_it_is_written(cell):
    row = b'<row r="3" xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    table = read_table(edited(SHEET, b"</sheetData>", row + cell + b"</row></sheetData>", "seed"))
    with pytest.raises(ValueError, match=r"line 3: .*a formula"):
        seeds_in(table)


def test_a_formula_counts_as_its_stored_value():
    row = b'<row r="3"><c r="A3"><f>6*7</f><v>42</v></c><c r="B3"><f>A3</f><v/></c></row>'
    table = read_table(edited(SHEET, b"</sheetData>", row + b"</sheetData>"))
    assert list(table.rows())[-1] == (3, ["42", ""])


def test_a_sheet_with_other_headings_is_asked_about():
    with pytest.raises(ValueError, match="line 1: 'Deal' may be a seed, or a heading"):
        seeds_in(read_table(workbook([["Deal", "Level"], [1, "easy"], [2, "hard"]])))
