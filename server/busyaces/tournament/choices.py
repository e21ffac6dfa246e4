"""The words that a tournament's settings and status can take, and a limit that flags name.

They are apart from `settings.py` so that the command line can start without loading msgspec.
"""

from busyaces.text import Word

MAX_UNFINISHED = 64  # The deals that one entrant can play at once.


class Kind(Word):
    BLIND = "blind"
    OPEN = "open"
    LOCAL = "local"  # Only in the manifest of a local run.


class TournamentStatus(Word):
    RUNNING = "running"
    CLOSED = "closed"


class EntryRule(Word):
    INVITE = "invite"
    ANYONE = "anyone"


class Dealing(Word):
    SHARED = "shared"
    PRIVATE = "private"


class Rank(Word):
    WINS = "wins"
    MOVES = "moves"


# Differences too small to matter, in points of win rate and in moves a deal.
DEFAULT_MARGINS = {Rank.WINS: 2, Rank.MOVES: 5}


class DealPool(Word):
    ANY = "any"
    TIGHT = "tight"


class Count(Word):
    """Which of the rounds that have ended make the standings."""

    ALL = "all"
    LAST = "last"
