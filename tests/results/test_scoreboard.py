"""What the scoreboard advises when the leaders are not told apart."""

import pytest

from busyaces.tournament.choices import DealPool, Kind
from busyaces_client.results.manifest import HostedManifest, LocalEntrant, LocalManifest
from busyaces_client.results.scoreboard import Scoreboard


@pytest.mark.parametrize(
    ("kind", "pool", "players", "ending"),
    [
        (Kind.BLIND, DealPool.ANY, "ab", "(--tight), which separate strong bots, or more deals."),
        (Kind.BLIND, DealPool.TIGHT, "ab", "are not told apart. Try more deals."),
        (Kind.LOCAL, DealPool.ANY, "ab", "or --until-clear with more seeds."),
        (Kind.LOCAL, DealPool.ANY, "abc", "or these two alone, with --until-clear and more seeds."),
    ],
)
def test_the_advice_fits_what_was_played(tmp_path, kind, pool, players, ending):
    entrants = [LocalEntrant(player, 1, False) for player in players]
    source = LocalManifest if kind is Kind.LOCAL else HostedManifest
    manifest = source(kind=kind, pool=pool, variant="classic", deals=5, entrants=entrants)
    assert Scoreboard(manifest, [], tmp_path).advice().endswith(ending)
