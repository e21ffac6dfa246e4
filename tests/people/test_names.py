from hypothesis import given
from hypothesis import strategies as st

from busyaces.values import parse_name
from busyaces_client.people.names import Pseudonyms, account_name, distinct_account_names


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


def test_a_user_s_pseudonyms_stay_the_same_and_no_other_user_can_make_them(tmp_path, monkeypatch):
    name = Pseudonyms.of_this_user().name_for("020410017")
    assert Pseudonyms.of_this_user().name_for("#20410017") == name
    assert Pseudonyms.of_this_user().name_for("20410018") != name
    (secret,) = tmp_path.rglob("pseudonyms.key")
    assert (secret.stat().st_mode & 0o777, secret.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "other"))
    assert Pseudonyms.of_this_user().name_for("020410017") != name
