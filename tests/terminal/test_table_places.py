"""Where picked cards can go."""

from busyaces_client.terminal.table_places import Spot, targets
from tests.terminal.positions import table


def test_targets_come_best_first():
    assert list(targets(table("", "2S", "AS"), Spot("3"))) == ["f", "2", "1"]
