"""Scales, and marks written into a gradebook as it was saved."""

import csv
import io
import random
from fractions import Fraction
from types import SimpleNamespace

import pytest

from busyaces_client.people.gradebook import Gradebook
from busyaces_client.people.marks import Scale, written
from busyaces_client.people.roster import read_roster


@pytest.mark.parametrize(
    ("scale", "rate", "mark"),
    [
        ("0=0,27=6,80=10", 0, "0"),
        ("0=0,27=6,80=10", Fraction(27, 2), "3"),
        ("0=0,27=6,80=10", 27, "6"),
        ("0=0,27=6,80=10", 50, "7.74"),
        ("0=0,27=6,80=10", 100, "10"),
        ("80% = 10, 20%=4", 5, "4"),
        ("0=5,80=1", 20, "4"),
        ("0=0,100=100", 100, "100"),
        ("0=0,100=1", Fraction(25, 2), "0.13"),  # A float would round this half down.
    ],
)
def test_a_scale(scale, rate, mark):
    assert written(Scale(scale).mark(Fraction(rate))) == mark


@pytest.mark.parametrize(
    "scale", ["", "50=5", "0=0,27=5,5,80=10", "0=0,0=1", "0=0,120=9", "0=0,27=6,80=1", "0=0,9=nan"]
)
def test_a_faulty_scale(scale):
    with pytest.raises(ValueError, match=r"PERCENT=MARK|win rate"):
        Scale(scale)


def filled(data, column, *marks, status="played"):
    roster = read_roster(data)
    grades = [
        SimpleNamespace(student=SimpleNamespace(person=person), mark=mark, status=status)
        for person, mark in zip(roster.people, marks, strict=True)
    ]
    return Gradebook(roster, column).with_marks(grades, lambda note: None)


# Each has a place for the marks of its two students.
GRADEBOOKS = {
    "Aces (5)": "Student,ID,SIS User ID,SIS Login ID,Section,Aces (5),Current Score\n"
    "    Points Possible,,,,,10.00,(read only)\n"
    '"Fry, Zoë",81,020410071,afry,B,{},\n"Ng, Bea",82,020410072,bng,B,{},=1+1\n'
    '"Student, Test",90,,9c1d,B,,\n\n',
    "Grade": 'Identifier,"Full name","Email address",Note,Grade,"Maximum Grade"\n'
    '"Participant 11","Zoë Fry",al@x.example,"two\n""lines"", here",{},100.00\n'
    '"Participant 12","Bea Ng",bea@x.example,5" disk,{},100.00',
    "Aces [Total Pts: 10 Score] |77": '"Last Name"\t"First Name"\t"Username"\t'
    '"Aces [Total Pts: 10 Score] |77"\n"Fry"\t"Zoë"\t"afry"\t"{}"\n"Ng"\t"Bea"\t"bng"\t"{}"\n',
    "Aces Points Grade": "OrgDefinedId,Username,Aces Points Grade,End-of-Line Indicator\n"
    "#071,#afry,{},#\n#072,#bng,{},#\n",
}


@pytest.mark.parametrize("column", GRADEBOOKS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_only_the_marks_change(column, encoding, line_end):
    def saved(*cells):
        return GRADEBOOKS[column].format(*cells).replace("\n", line_end).encode(encoding)

    assert filled(saved("", "3"), column, Fraction(15, 2), Fraction(0)) == saved("7.5", "0")


@pytest.mark.parametrize("heading", ["Maximum Grade", "Maximum grade"])
def test_what_a_column_of_moodle_is_out_of(heading):
    roster = read_roster(f"Full name,Grade,{heading}\nBea Ng,,\nAl Fry,,10.00\n".encode())
    assert Gradebook(roster, "Grade").out_of == 10


def test_a_short_row_and_a_decimal_comma():
    before = b"Name;Email;Quiz;Aces\nAl Fry;al@x.org;9,50;\nBea Ng;bea@x.org\n"
    after = b"Name;Email;Quiz;Aces\nAl Fry;al@x.org;9,50;7,5\nBea Ng;bea@x.org;;2\n"
    assert filled(before, "aces", Fraction(15, 2), Fraction(2)) == after


def test_whoever_has_no_games_keeps_a_filled_cell():
    before = b"Name,Email,Aces\nAl Fry,al@x.org,EX\nBea Ng,bea@x.org,-\n"
    after = filled(before, "Aces", Fraction(0), Fraction(0), status="nothing handed in")
    assert after == before.replace(b",-", b",0")


@pytest.mark.parametrize(
    ("column", "cause"),
    [("Acse", "no column .* 3 'Aces'"), ("Email", "says who people are"), ("Aces", "several")],
)
def test_a_column_that_cannot_take_marks(column, cause):
    with pytest.raises(ValueError, match=cause):
        filled(b"Name,Email,Aces,Aces\nAl Fry,al@x.org,,\n", column, None)


@pytest.mark.parametrize("seed", range(30))
def test_any_text_in_the_other_cells_moves_no_mark(seed):
    rng = random.Random(seed)
    pieces = [",", '"', "\n", "\r\n", " ", "a", ";", "\u2028", "\x0c"]
    notes = ["".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(8)]
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])

    def saved(marks):
        text = io.StringIO()
        rows = [[f"s{n}@x.org", notes[n], mark, notes[-n]] for n, mark in enumerate(marks)]
        csv.writer(text, quoting=quoting).writerows([["Email", "Note", "Aces", "More"], *rows])
        return text.getvalue().encode()

    assert filled(saved([""] * 8), "Aces", *map(Fraction, range(8))) == saved(range(8))
