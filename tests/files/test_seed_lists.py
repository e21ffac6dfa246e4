import pytest

from busyaces_client.files.seed_lists import read_seed_table, seeds_in
from busyaces_client.files.sheets import MAX_ROW_CHARACTERS
from tests.spawned import memory_cap


@pytest.fixture
def read_seeds(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "seeds.csv").write_bytes(text.encode(encoding))
        return seeds_in(read_seed_table(str(tmp_path / "seeds.csv")))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1-2, 7 xmas  # my seeds",
        'seed\n"1"\n2\n\n7\nxmas\n',
        "Seeds\n1,2,7\nxmas\n",
        "Cup of 2030\nExported on Monday\n\nSeed\n1-2\n7\nxmas\n",
        "Seeds;;\nnote;seed;checked\neasy;1;yes\nhard one;2;yes\n;7;no\n;xmas;\n",
        "# a, b, c\n#d, e, f\n# g, h, i\n# j, k, l\n# m, n, o\nseed;week\n1-2;1\n7;1\nxmas;2\n",
        "sep=,\nseed\n1\n2\n7\nxmas",
    ],
)
def test_titles_and_other_columns_are_not_taken_for_seeds(read_seeds, text):
    assert read_seeds(text) == ["1", "2", "7", "xmas"]


def test_seed_is_a_word_like_any_other_once_the_list_has_begun(read_seeds):
    assert read_seeds("1\nseed\n2\n") == ["1", "seed", "2"]


@pytest.mark.parametrize(
    "text",
    [
        'seed,note\n12.0,a\n"1,500",b\n',
        'seed\n12.00\n"1,500.00"\n',
        '12.0\n"1,500"\n',
        "seed;note\n12,0;a\n1\u00a0500;b\n",
        "seed;note\n12,00;a\n1.500,00;b\n",
        "seed\tnote\n12\ta\n1'500\tb\n",
    ],
)
def test_a_spreadsheets_number_format_is_taken_off(read_seeds, text):
    assert read_seeds(text) == ["12", "1500"]


def test_commas_outside_quotes_still_part_seeds(read_seeds):
    assert read_seeds("1,500\n") == read_seeds("seed\n1,500\n") == ["1", "500"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("12.000", "line 3: '12.000' may have decimals or thousands"),
        ("12,000", "line 3: '12,000' may have decimals or thousands"),
        ("1,23457E+15", "line 3: .* may have lost some of its digits"),
        ("12.5", "'12.5' is not a seed"),
        ("1,50", "line 3: '1,50' is not one seed"),
    ],
)
def test_a_number_that_is_unclear_is_not_guessed(read_seeds, cell, cause):
    with pytest.raises(ValueError, match=cause):
        read_seeds(f"seed;note\n7;\n{cell};\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_table_reads_the_same_in_any_encoding(read_seeds, encoding, end):
    table = "seed;note\n1\u20132;Müller\n7;\n".replace("\n", end)
    assert read_seeds(table, encoding) == ["1", "2", "7"]


def test_a_list_and_its_comment_may_be_on_one_very_long_line(read_seeds):
    seeds = [f"seed.{number:050}" for number in range(40_000)]
    assert read_seeds(",".join(seeds) + " #" + " no" * 10**6 + "\n7") == [*seeds, "7"]


def test_a_million_seeds_are_the_most(read_seeds):
    with pytest.raises(ValueError, match="more than 1,000,000 seeds"):
        read_seeds("1-1000000\nxmas")


def test_the_limits_on_a_row_and_on_lines(read_seeds, monkeypatch):
    row = "7,".ljust(MAX_ROW_CHARACTERS - 1, ",")
    assert read_seeds(f"seed,note\n{row}\n") == ["7"]
    with pytest.raises(ValueError, match="line 2: a row of a table has 1,048,576 characters"):
        read_seeds(f"seed,note\n{row},\n")
    monkeypatch.setattr("busyaces_client.files.tables.MAX_LINES", 3000)
    assert read_seeds("7" + "\n" * 3000) == ["7"]
    with pytest.raises(ValueError, match="more than 3,000 lines"):
        read_seeds("7" + "\n" * 3001)


@pytest.mark.parametrize(
    ("piece", "cause"),
    [
        ("1,abcdefghi\n", "seed 1 is in the list twice"),
        ("1,a\n", "more than 3,000,000 lines"),
        ("1,a,", "a row of a table"),
        ('"abcdefgh\n",', "a row of"),
    ],
)
def test_a_table_of_30_mb_takes_little_memory(cli, tmp_path, piece, cause):
    (tmp_path / "seeds.csv").write_text("seed,note\n" + piece * (30_000_000 // len(piece)))
    done = cli("solve", "@seeds.csv", preexec_fn=memory_cap(200))
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    "missing", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#NV", "#WERT!", "#¡REF!", "NaN", "NULL"]
)
@pytest.mark.parametrize("form", ["seed,note\n1,a\n{},b\n", "a;seed\nb;1\nc;{}\n", "1\n2\n{}\n4"])
def test_a_missing_value_is_neither_a_comment_nor_a_word(read_seeds, form, missing):
    with pytest.raises(ValueError, match=r"line 3: .* stands for a missing value"):
        read_seeds(form.format(missing))


@pytest.mark.parametrize(
    "text",
    [
        "#TODO\n1 #easy!\n#3\n2\n",
        "# seed, note\n1\n2\n",
        "seed # mine, v2\n1 # easy, really\n#3\n2\n",
        "#,note,seed\n1,bug #3,1\n2,,2\n# 3,,3\n",
        "note,seed\n#N/A,1\n,2\n",
    ],
)
def test_a_comment_hides_no_seed_and_adds_none(read_seeds, text):
    assert read_seeds(text) == ["1", "2"]


def test_the_name_of_a_file_is_not_taken_for_a_seed(cli, tmp_path):
    (tmp_path / "seeds.txt").write_text("1\n2\n")
    for words in (["deal"], ["tournament", "create", "cup", "--seeds"]):
        done = cli(*words, "seeds.txt")
        assert (done.returncode, "write @seeds.txt" in done.stderr) == (2, True)
    assert len(cli("deal", "seeds.txt,").stdout.splitlines()) == 1


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("Deal,Level\n1,easy\n2,hard\n", "line 1: 'Deal'"),
        ("Seed number\n1\n2\n", "line 1: 'number'"),
        ("Seed word\nxmas\neaster\n", "line 1: 'word'"),
        ("# mine\nDeal\ncup-1\ncup-2\n", "line 2: 'Deal'"),
        ("Week 3\n1\n2\n", "line 1: 'Week'"),
        ("1;easy\n2\n3;very hard\n", "line 1: 'easy'"),
        ("seed,\n1,easy\n2,hard\n", "line 2: 'easy'"),
    ],
)
def test_a_word_that_may_be_a_heading_or_a_note_is_asked_about(read_seeds, text, doubt):
    with pytest.raises(ValueError, match=f"{doubt} may be a seed, .* 'seed' over the seeds"):
        read_seeds(text)


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("seed\nxmas\n1\n", "xmas 1"),
        ("xmas,1-2\n", "xmas 1 2"),
        ("xmas\neaster\n", "xmas easter"),
        ("1,2\n3,xmas\n", "1 2 3 xmas"),
        ("seeds 1 2\n3\n", "1 2 3"),
        ("#TODO!\n1 #WHY?\n2\n", "1 2"),
        ("seed,note\n#FIXME!\n1,a\n", "1"),
    ],
)
def test_a_list_with_one_reading_is_read(read_seeds, text, seeds):
    assert read_seeds(text) == seeds.split()
