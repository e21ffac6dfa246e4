"""How a game stands, and why it ended."""

from busyaces.text import Word


class Status(Word):
    PLAYING = "playing"
    WON = "won"
    LOST = "lost"
    RESIGNED = "resigned"
    TIMEOUT = "timeout"


class EndReason(Word):
    """Why the server ended a game that its player had not finished."""

    CLOCK = "clock"
    CLOSED = "closed"
    REMOVED = "removed"
    NEW_ATTEMPT = "new-attempt"
    ABANDONED = "abandoned"


# Python 3.11 is slow to look a member up on its enum, so code that runs for every move uses this.
PLAYING = Status.PLAYING

# The ends that a replay of the moves cannot show, so somebody has to declare them.
DECLARED_ENDS = (Status.RESIGNED, Status.TIMEOUT)
