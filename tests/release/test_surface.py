"""What the last release's manual shows still exists, but for the breaks listed here."""

import re

from tests.release import surface
from tests.release.driving import ADMIN, Link, serve, until

# A row has a regular expression for a place in `surface.txt`, one for a word there, and what
# users do instead. Each needs its upgrade step in CHANGELOG.md.
BREAKS = [
    ("busyaces tournament deadline", ".*", "tournament set --closes"),
]


def is_broken_on_purpose(place, word):
    return any(re.fullmatch(where, place) and re.fullmatch(what, word) for where, what, _ in BREAKS)


def test_what_the_released_manual_shows_still_exists(tmp_path):
    now = surface.observe(tmp_path)
    gone = [
        f"{place} | {word}"
        for place, words in surface.pinned().items()
        for word in sorted(words - now.get(place, set()))
        if not is_broken_on_purpose(place, word)
    ]
    assert not gone, "\n".join(gone)


def test_a_clock_that_runs_out_is_given_as_the_reason(tmp_path):
    with serve(":memory:", tmp_path) as server, Link(server.address) as link:
        link.ok(f"admin {ADMIN}")
        link.ok("register slow")
        link.ok("tournament create blitz kind=blind deals=1 entry=anyone clock=0.2")
        journal = f"journal {link.ok('next blitz')['game']}"
        until(lambda: link.ok(journal)["status"] == "timeout")
        assert link.ok(journal)["reason"] == "clock"


def test_tournaments_and_their_games_come_in_pages_of_1000(tmp_path):
    with serve(":memory:", tmp_path) as server, Link(server.address) as link:
        link.ok(f"admin {ADMIN}")
        link.ok("register ada")
        link.ok("tournament create all kind=open seeds=1-1001 entry=anyone")
        for i in range(1, 1002):
            link.ok(f"submit all seed={i} moves=d")
        for i in range(1000):
            link.ok(f"tournament create t{i} kind=blind deals=1")
        for request in ("tournaments", "tournament games all"):
            end = link.ok(request)
            assert end["count"] == 1000
            assert link.ok(f"{request} after={end['more']}")["count"] == 1
