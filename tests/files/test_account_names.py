from hypothesis import given
from hypothesis import strategies as st

from busyaces.values import parse_name
from busyaces_client.files.account_names import account_name, distinct_account_names


def test_names_in_any_script_stay_readable():
    names = ["Łucja Król", "Иван", "李明", "O'Neil, Pat", "Ann_", "../..", "=cmd()"]
    assert list(map(account_name, names)) == [
        *("lucja-krol", "ivan", "liming", "oneil-pat", "ann_", "entrant", "cmd")
    ]


def test_namesakes_are_numbered_around_the_names_of_others():
    names = distinct_account_names(["Ann", "ann", "ann-2", "Bo"], taken=["bo"])
    assert names == ["ann", "ann-3", "ann-2", "bo-2"]


@given(st.lists(st.text(), max_size=4))
def test_the_names_are_valid_and_distinct(names):
    given_names = distinct_account_names(names * 2)
    assert list(map(parse_name, given_names)) == given_names
    assert len(set(given_names)) == 2 * len(names)
