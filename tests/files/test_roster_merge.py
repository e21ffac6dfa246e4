"""Inviting again: who keeps which row of the file of tokens."""

import csv
import io
import re

import pytest

from busyaces_client.files.made_names import NameMaker
from busyaces_client.files.roster_merge import merge
from busyaces_client.files.rosters import read_roster
from busyaces_client.files.token_file import Tokens, read_tokens

CLASS = (
    "Name,ID,Email,Group\nAl Fry,01001,a@x.org,1\nAl Fry,01002,b@x.org,=2\nÉva Ng,01003,e@x.org,1\n"
)


def invite(text, tokens, known=(), pseudonyms=False):
    roster = read_roster(text.encode(), pseudonyms=pseudonyms)
    entries = merge(roster, tokens, NameMaker("admin", "cup", known), known, pseudonyms).entries
    for entry in entries:
        entry.token = entry.token or f"k{entry.player}"
    tokens.entries += [entry for entry in entries if entry not in tokens.entries]
    return [entry.player for entry in entries]


def saved(tokens):
    return tokens.heading_line() + "".join(map(tokens.line, tokens.entries))


@pytest.mark.parametrize(
    ("again", "rows"),
    [
        ("Email,Name,Group\ne@x.org,Éva Ng,3\nc@x.org,Cy Li,3\nB@x.org,Al Fry,3", [2, None, 1]),
        ("Name,ID,Email\nAl Fry,1002,new@x.org\nEva Oak,1003,e@x.org", [1, 2]),
        ('Student,Student number\n"Fry, Al",1002\n"Ng, Eva",1003', [1, 2]),
        ("Name\nEva Ng", [2]),
        ("Name,ID,Email\nÉva Ng,1009,other@x.org", [None]),
        ("Name,ID,Email\nCy Li,1003,c@x.org", [None]),
        ("username,Email\nevang,e@x.org", [2]),
    ],
)
def test_people_keep_their_names_and_nobody_gets_another_s(again, rows):
    first = invite(CLASS, tokens := Tokens())
    names = invite(again, read_tokens(saved(tokens).encode()))
    assert [first.index(name) if name in first else None for name in names] == rows


def test_a_name_that_two_people_have_is_not_enough():
    invite(CLASS, tokens := Tokens())
    with pytest.raises(ValueError, match="line 2: it is not clear whether this is af-"):
        invite("Name\nAl Fry", tokens)


def test_row_numbers_say_nothing_of_who_somebody_is():
    al, bo = invite("No,Name\n1,Al Fry\n2,Bo Fry", tokens := Tokens())
    assert invite("No,Name\n1,Bo Fry\n2,Al Fry", tokens) == [bo, al]
    al, bo = invite("No,Name\n2,Al Fry\n4,Bo Fry", tokens := Tokens())
    assert al not in invite("No,Name\n2,Bo Fry", tokens)


@pytest.mark.parametrize(("pseudonyms", "form"), [(False, "(af|en)"), (True, "[a-z]+-[a-z]+")])
def test_made_names_are_new_each_time_but_are_recognised_among_the_entrants(pseudonyms, form):
    names = invite(CLASS, Tokens(), pseudonyms=pseudonyms)
    assert all(re.fullmatch(form + r"-\w{8}", name) for name in names)
    assert invite(CLASS, Tokens(), known=names) == names
    assert not set(invite(CLASS, Tokens(), known=[names[0][:-1] + "a"])) & {names[0][:-1] + "a"}


def test_the_file_is_read_after_a_spreadsheet_has_sorted_and_saved_it():
    invite(CLASS, tokens := Tokens())
    assert ",'=2" in saved(tokens)
    headings, *rows = csv.reader(saved(tokens).splitlines())
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(row[::-1] for row in [headings, *rows[::-1]])
    again = read_tokens(text.getvalue().encode("cp1252"))
    assert [vars(e) for e in again.entries[::-1]] == [vars(e) for e in tokens.entries]
