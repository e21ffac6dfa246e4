import hashlib
from datetime import datetime

import pytest

from busyaces import Refusal
from busyaces.game.cards import NAMES
from busyaces.game.deals import deal
from busyaces.game.seeds import daily_seed, format_seeds, parse_seed, parse_seeds, random_seed


def cards(seed):
    return " ".join(NAMES[card] for card in deal(parse_seed(seed)))


def test_a_seeds_deal_never_changes():
    assert cards("1").startswith("3D 5H JC KH 5S 5H KC KC 8D JD AS 8C 6C")
    assert cards("xmas").startswith("4C 3H 6C 5H 5D 4S 2C JH AS 3C 4H 7D 4D AC")
    assert cards("Xmas").startswith("QH 7C 5H 4C AS QD 4D KD KS 7S KC 6D 2H 6D")
    seeds = parse_seeds("1-50,31990-32010,18446744073709551617,99999999999999999999,a,z.9_-Q")
    digest = hashlib.sha256("\n".join(map(cards, seeds)).encode()).hexdigest()
    assert digest == "a00b15f340de8671f5f3d6751930224c2fad0915805c2d8eb41ac2561a967e64"


def test_leading_zeros_are_dropped():
    assert parse_seed("00042") == "42"


@pytest.mark.parametrize(
    "text", ["", "0", "000", "-1", "1_0", "1.5", "\u0661", "9" * 21, "a" * 65, "soft", "é", "a b"]
)
def test_what_is_no_seed(text):
    with pytest.raises(Refusal) as caught:
        parse_seed(text)
    assert caught.value.code == "bad-seed"


def test_an_invented_seed_is_a_word_of_128_bits():
    seed = random_seed()
    assert (parse_seed(seed), len(bytes.fromhex(seed[1:]))) == (seed, 16)


def test_the_deal_of_the_day_follows_the_date_in_utc():
    assert daily_seed(datetime.fromisoformat("2030-01-31T23:30:00-02:00")) == "daily-2030-02-01"
    assert daily_seed(datetime.fromisoformat("2030-02-02T08:00:00+09:00")) == "daily-2030-02-01"


def test_a_list_keeps_its_order():
    assert parse_seeds("3-5, xmas,a-1,1") == ["3", "4", "5", "xmas", "a-1", "1"]
    assert format_seeds(parse_seeds("3,4,5,xmas,6,1-2")) == "3-5,xmas,6,1-2"


@pytest.mark.parametrize(
    ("text", "words"),
    [("1-3,02", "twice"), ("5-1", "backwards"), (",", "no seeds"), ("1-" + "9" * 20, "the most")],
)
def test_what_is_no_list(text, words):
    with pytest.raises(Refusal, match=words):
        parse_seeds(text)
