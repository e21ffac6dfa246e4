"""Inviting again: who keeps which row of the file of tokens."""

import csv
import io
import re

import pytest

from busyaces_client.people.names import Pseudonyms
from busyaces_client.people.roster import read_roster
from busyaces_client.people.seating import seat
from busyaces_client.people.token_file import Tokens, read_tokens

CLASS = (
    "Name,ID,Email,Group\nAl Fry,01001,a@x.org,1\nAl Fry,01002,b@x.org,=2\nÉva Ng,01003,e@x.org,1\n"
)


def invite(text, tokens, known=(), **options):
    # Another secret for a file that has rows, so that only the file can say who is who.
    pseudonyms = Pseudonyms(bytes([len(tokens.entries)]))
    entries = seat(read_roster(text.encode(), **options), tokens, pseudonyms, known)
    for entry in entries:
        entry.token = entry.token or f"k{entry.player}"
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
        ("Name,Email\nÉva Oak,e@x.org", [2]),
        ("Name,ID\nÉva Ng,1009\nÉva Ng,1003", [None, 2]),
        ("Name,ID,player\nÉva Ng,1009,eva", [None]),
        ("username,Email\nevang,e@x.org", [2]),
    ],
)
def test_people_keep_their_names_and_nobody_gets_another_s(again, rows):
    first = invite(CLASS, tokens := Tokens())
    names = invite(again, read_tokens(saved(tokens).encode()))
    assert [first.index(name) if name in first else None for name in names] == rows


@pytest.mark.parametrize(
    "again",
    [
        "Name\nAl Fry",
        "Name,Email\nÉva Ng,changed@x.org",
        "Name,ID,Email\nCy Li,1003,c@x.org",
        "ID,Email\n1001,b@x.org",
    ],
)
def test_somebody_who_is_only_partly_like_a_row_is_a_question(again):
    invite(CLASS, tokens := Tokens())
    with pytest.raises(ValueError, match="line 2: it is not clear whether this is"):
        invite(again, tokens)


def test_row_numbers_give_nobody_another_s_token():
    al, bo = invite("No,Name\n1,Al Fry\n2,Bo Fry", tokens := Tokens())
    assert invite("No,Name\n1,Bo Fry\n2,Al Fry", tokens) == [bo, al]
    invite("ID,Name\n1,Al Fry\n2,Bo Fry", tokens := Tokens())
    with pytest.raises(ValueError, match="not clear"):
        invite("ID,Name\n1,Bo Fry\n2,Al Fry", tokens)


def test_a_pseudonym_is_recognised_among_the_entrants_when_the_list_gains_a_column():
    (name,) = invite("Email\na@x.org", Tokens())
    assert re.fullmatch(r"[a-z]+-[a-z]+-\w{8}", name)
    assert invite("ID,Email\n70001,a@x.org", Tokens(), known=[name]) == [name]


@pytest.mark.parametrize("roster", ["Ada\nBob", "username\nada\nbob", "player\nada\nbob"])
def test_accounts_that_a_released_version_took_from_a_list_stay(roster):
    tokens = read_tokens(b"player,token,existing\nada,k1,no\nbob,,pending\nbob,k2,no\n")
    assert invite(roster, tokens) == ["ada", "bob"]
    assert [entry.token for entry in tokens.entries] == ["k1", "k2"]


def test_a_team_takes_a_new_member_and_a_move_is_a_question():
    text = "Name,Team\nAl,red\nBo,red\nCy,blue\n"
    red, _, blue = invite(text, tokens := Tokens(), team="team")
    tokens = read_tokens(saved(tokens).encode())
    assert invite(text + "Di,red", tokens, team="team") == [red, red, blue, red]
    assert invite("Name\nBo\nAl", tokens) == [red, red]
    for moved in ("Bo,blue", "Bo,green"):
        with pytest.raises(ValueError, match="does not have the members"):
            invite(text.replace("Bo,red", moved), tokens, team="team")


def test_the_file_is_read_after_a_spreadsheet_has_sorted_and_saved_it():
    invite(CLASS, tokens := Tokens())
    assert ",'=2" in saved(tokens)
    headings, *rows = csv.reader(saved(tokens).splitlines())
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(row[::-1] for row in [headings, *rows[::-1]])
    again = read_tokens(text.getvalue().encode("cp1252"))
    assert [vars(e) for e in again.entries[::-1]] == [vars(e) for e in tokens.entries]
