"""What the last release's manual shows still exists, but for the breaks listed here."""

import re

from tests.release import surface

# A row has a regular expression for a place in `surface.txt`, one for a word there, and what
# users do instead. Each needs its upgrade step in CHANGELOG.md.
BREAKS = [
    ("busyaces tournament deadline", ".*", "tournament set --closes"),
    (
        "busyaces (?!serve).*",
        "--(?!(connect|store|name|token|admin-token):).*:BUSYACES_.*",
        "give the flag itself",
    ),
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
