import pytest

from busyaces_client.files.seed_lists import read_seeds


@pytest.mark.parametrize(
    "text",
    [
        "1-2, 7 xmas  # my seeds",
        'seed\n"1"\n2\n\n7\nxmas\n',
        "Seeds\n1,2,7\nxmas\n",
        "Cup of 2030\nExported on Monday\n\nSeed\n1-2\n7\nxmas\n",
        "Seeds;;\nnote;seed;checked\neasy;1;yes\nhard one;2;yes\n;7;no\n;xmas;\n",
        "sep=,\nseed\n1\n2\n7\nxmas",
    ],
)
def test_titles_and_other_columns_are_not_taken_for_seeds(text):
    assert read_seeds(text) == ["1", "2", "7", "xmas"]


def test_seed_is_a_word_like_any_other_once_the_list_has_begun():
    assert read_seeds("1\nseed\n2\n") == ["1", "seed", "2"]


def test_a_thousands_separator_does_not_make_two_seeds():
    with pytest.raises(ValueError, match="line 3: '1,025' is not one seed"):
        read_seeds('seed\n7\n"1,025"\n')
