"""The ways in which input is turned down."""


class Refusal(ValueError):
    """Something was asked that cannot be done, and nothing changed.

    `code` is one of the protocol's error codes. `n` is a move number, where one helps.
    """

    def __init__(self, code: str, message: str, n: int | None = None) -> None:
        super().__init__(code, message, n)
        self.code = code
        self.message = message
        self.n = n

    def __str__(self) -> str:
        return self.message


class JournalError(ValueError):
    """Text that cannot be read as a journal."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message
