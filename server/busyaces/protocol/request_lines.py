"""Writing a request as a line of text, for clients."""

from busyaces.protocol.encode import text_value


def request_line(command: str, /, *arguments: object, **fields: object) -> str:
    """A line such as `resume GAME key=KEY`, quoted as needed. Fields that are None are left out."""
    pairs = [f"{name}={text_value(value)}" for name, value in fields.items() if value is not None]
    return " ".join([command, *map(text_value, arguments), *pairs])
