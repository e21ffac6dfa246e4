"""The frozen answers. A failure here means that old tournaments would fail their audits.

Never change these values: undo the change to the code instead.
"""

import os
import subprocess
import sys

import pytest

from busyaces import Refusal
from busyaces.game.deals import deal
from busyaces.solver import tight
from busyaces.solver.tight import is_tight
from busyaces.solver.tight.loose import FrozenLooseGame
from busyaces.solver.tight.win import find_win
from busyaces.solver.tight.work import WorkLimit


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_the_tight_deals_among_200_words(variant):
    tight_ones = [n for n in range(1, 201) if is_tight(f"pin-{n}", variant)]
    assert tight_ones == [33, 62, 73, 99, 112, 127, 136, 158, 169]


def test_the_limits():
    assert (tight.PROOF_WORK, tight.WIN_WORK) == (300_000, 3_000_000)


def test_the_work_that_the_loose_game_counts():
    work = WorkLimit(10**7)
    lost = [
        n for n in range(1, 201) if not FrozenLooseGame(deal(str(n))[12:], 11, work).can_win(0, b"")
    ]
    assert (lost, 10**7 - work.left) == ([93, 94, 104, 107, 127, 158, 167, 169, 180], 1580701)


@pytest.mark.parametrize(
    ("seed", "soft", "steps", "spent"),
    [
        ("93", False, 236, 28479),
        ("93", True, 245, 40839),
        ("104", False, 244, 9424),
        ("pin-99", True, 236, 135163),
        ("tune-1257", False, 0, 50883),
        ("tune-4622", False, 255, 439119),
        ("dev-3178", False, 221, 1785095),
    ],
)
def test_the_work_that_the_search_for_a_win_counts(seed, soft, steps, spent):
    work = WorkLimit(10**7)
    path = find_win(deal(seed), soft, work)
    assert (len(path or ()), 10**7 - work.left) == (steps, spent)


def test_a_deal_that_cannot_be_won_is_not_tight():
    assert not is_tight("107", "soft")


@pytest.mark.parametrize("limit", ["PROOF_WORK", "WIN_WORK"])
def test_a_deal_that_the_work_does_not_decide_is_not_tight(limit, monkeypatch):
    assert is_tight("93", "classic")
    monkeypatch.setattr(tight, limit, 10)
    assert not is_tight("93", "classic")


def test_another_process_with_other_hashes_agrees():
    code = (
        "from busyaces.solver.tight import is_tight\n"
        "print([n for n in range(110, 90, -1) if is_tight(str(n), 'classic')])"
    )
    env = os.environ | {"PYTHONHASHSEED": "7"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env) == b"[104, 94, 93]\n"


@pytest.mark.parametrize(("seed", "variant"), [("0", "classic"), ("a b", "soft"), ("1", "hard")])
def test_a_bad_seed_or_variant_is_refused(seed, variant):
    with pytest.raises(Refusal):
        is_tight(seed, variant)
