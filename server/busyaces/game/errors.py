"""The ways in which input is turned down."""

from types import UnionType

from busyaces.text import Word


class ErrorCode(Word):
    """The `code` of an `err` reply. protocol.md says what each means."""

    BAD_REQUEST = "bad-request"
    UNKNOWN_COMMAND = "unknown-command"
    BAD_SEED = "bad-seed"
    ILLEGAL_MOVE = "illegal-move"
    NO_GAME = "no-game"
    GAME_OVER = "game-over"
    STALE = "stale"
    TAKEN = "taken"
    NOT_FOUND = "not-found"
    EXISTS = "exists"
    DENIED = "denied"
    CLOSED = "closed"
    DONE = "done"
    TOO_LONG = "too-long"
    LIMIT = "limit"
    UNAVAILABLE = "unavailable"
    DAMAGED = "damaged"


class Awaited(Word):
    """The `awaits` of an `err` reply: what a tournament needs before the request can succeed."""

    OPENING = "opening"  # Its own, or that of its next round.
    DEALS = "deals"
    RESULTS = "results"


class Consent(Word):
    """The `needs` of an `err` reply: the field that, set to `yes`, lets the request go ahead."""

    FORCE = "force"  # It would destroy more than it names.
    EXISTING = "existing"  # It would seat an account that somebody else registered.


REFUSAL_DETAILS = ("awaits", "opens", "needs", "risk")  # An `err` reply has them where they apply.


class Refusal(ValueError):
    """Something was asked that cannot be done, and nothing changed.

    `code` is an `ErrorCode`, or a plain string if a newer server sent one that we do not know.
    `n` is a move number, where one helps. `awaits` is an `Awaited`, and `opens` is the time of an
    opening that is awaited, in ISO 8601. `needs` is a `Consent`, and `risk` says what it is needed
    for. The message and the risk are for people: never branch on their words.
    """

    def __init__(
        self,
        code: str,
        message: str,
        n: int | None = None,
        *,
        awaits: str | None = None,
        opens: str | None = None,
        needs: str | None = None,
        risk: str | None = None,
    ) -> None:
        super().__init__(code, message, n)
        self.code = code
        self.message = message
        self.n = n
        self.awaits = awaits
        self.opens = opens
        self.needs = needs
        self.risk = risk

    def __str__(self) -> str:
        return self.message


def needs_consent(risk: str, needs: Consent = Consent.FORCE) -> Refusal:
    """A guard's refusal. Raise it in the transaction that would do the harm."""
    message = f"{risk}: to go ahead, add {needs}=yes"
    return Refusal(ErrorCode.DENIED, message, needs=needs, risk=risk)


def require_type(value: object, kind: type | UnionType, need: str) -> None:
    """For the promised calls, where a slip would otherwise fail deep inside, or not at all."""
    if not isinstance(value, kind):
        raise TypeError(f"{need}, not {value!r:.60}")


class JournalError(ValueError):
    """Text that cannot be read as a journal."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message
