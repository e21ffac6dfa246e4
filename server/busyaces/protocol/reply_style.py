"""How a connection wants its replies, as chosen with `set`."""

from busyaces.text import Word


class Detail(Word):
    BOARD = "board"
    FULL = "full"
    BRIEF = "brief"


class Format(Word):
    TEXT = "text"
    JSON = "json"
    PEOPLE = "people"


class Switch(Word):
    ON = "on"
    OFF = "off"
