"""Telnet (RFC 854), as far as a server of lines needs it: every option is declined.

A client counts as telnet from its first command or CR NUL. Until then its bytes pass unchanged.
"""

import re

from busyaces.protocol.lines import MAX_LINE, is_too_long

_IAC = b"\xff"
_WILL, _WONT, _DO, _DONT = (_IAC + bytes([code]) for code in range(251, 255))
_SUBNEGOTIATION = _IAC + b"\xfa"
_ARE_YOU_THERE = _IAC + b"\xf6"
_TIMING_MARK = b"\x06"
_CTRL_D = b"\x04"

# Each has a form as a key, in character mode, and a form as a command.
_ERASE_CHARACTER = {b"\x08", b"\x7f", _IAC + b"\xf7"}
_END_OF_FILE = {_CTRL_D, _IAC + b"\xec"}
# Ctrl-C and Ctrl-U. Then suspend, abort, break, interrupt and erase line.
_ERASE_LINE = {b"\x03", b"\x15", *(_IAC + bytes([code]) for code in (237, 238, 243, 244, 248))}
_LINE_ENDS = {b"\n", b"\r\n", b"\r\0"}
# A proxy drops the urgent one of a Synch's two bytes, and leaves the other alone.
_DATA_MARK = b"\xf2"

_SIGN_OF_TELNET = re.compile(rb"\xff[\xec-\xfe]|\r\0")
# It does not match the start of a sequence whose end has yet to come.
_TOKEN = re.compile(
    rb"""
      (?P<text> [^\xff\xf2\r\n\x03\x04\x08\x15\x7f]+ | \r(?=[^\n\0]) )
    | \xff[\xfb-\xfe]. | \xff[\xec-\xfa\xff] | \xff(?=[^\xec-\xff])
    | \r[\n\0] | [^\xff\r]
    """,
    re.DOTALL | re.VERBOSE,
)
_TOKENS_A_STEP = 128


def is_plain(data: bytes) -> bool:
    """Whether these are surely whole lines with nothing of telnet in them. Every read is asked."""
    return 0xFF not in data and 0 not in data and data[-1] == 0x0A


class TelnetFilter:
    """Turns what a client sends into plain lines, and answers its telnet commands.

    It holds a line back until its end, since the client may yet erase some of it.
    """

    def __init__(self) -> None:
        self.is_telnet = False
        self.has_more = False  # Whether `step` can go on without more input.
        self._input = bytearray()
        self._scanned = 0  # So much of the input is known to hold no sign of telnet.
        self._line = bytearray()
        self._line_is_passed_on = False  # Its start is, as it is too long or a comment.
        self._subnegotiated: int | None = None  # The bytes skipped, while in a subnegotiation.
        self._lines = bytearray()
        self._answers = bytearray()

    @property
    def is_needed(self) -> bool:
        """False while plain input can go around it."""
        return self.is_telnet or self._line_is_passed_on or bool(self._input)

    def add(self, data: bytes) -> None:
        self._input += data

    def step(self) -> tuple[bytes, bytes]:
        """Do a bounded amount of work. Gives input for the server, and answers for the client."""
        self.has_more = False
        if not self.is_telnet:
            self._pass_plain_input()
        if self.is_telnet:
            self._read_tokens()
        result = bytes(self._lines), bytes(self._answers)
        self._lines.clear()
        self._answers.clear()
        return result

    def for_client(self, replies: bytes) -> bytes:
        """Without CR, PuTTY starts each line where the last one ended. UTF-8 never holds an IAC."""
        return replies.replace(b"\n", b"\r\n") if self.is_telnet else replies

    def _pass_plain_input(self) -> None:
        data = self._input
        if self._line_is_passed_on:
            end = data.find(b"\n") + 1
            self._pass_on(end or len(data))
            self._line_is_passed_on = not end
        may_hold_one = 0xFF in data or 0 in data  # This is much quicker than the search.
        sign = _SIGN_OF_TELNET.search(data, self._scanned) if may_hold_one else None
        self._pass_on(data.rfind(b"\n", self._scanned, sign.start() if sign else len(data)) + 1)
        if sign and _begins_with_a_comment(data):  # A comment may hold any bytes.
            self._line_is_passed_on = self.has_more = True
        elif sign or data == _CTRL_D:  # In line mode, telnet sends Ctrl-D bare.
            self.is_telnet = True
        elif is_too_long(data):
            self._line_is_passed_on = True
            self._pass_on(len(data))
        else:
            self._scanned = max(0, len(data) - 1)

    def _pass_on(self, count: int) -> None:
        if count:
            self._lines += self._input[:count]
            del self._input[:count]
            self._scanned = 0

    def _read_tokens(self) -> None:
        for _ in range(_TOKENS_A_STEP):
            if not (match := _TOKEN.match(self._input)):
                return
            token, is_text = bytes(match[0]), match.lastgroup == "text"
            del self._input[: len(token)]
            if self._subnegotiated is not None and self._skip(token, self._subnegotiated):
                continue
            if is_text:
                self._type(token)
            else:
                self._obey(token)
        self.has_more = True

    def _skip(self, token: bytes, so_far: int) -> bool:
        """Whether the token is part of the subnegotiation. Any command ends that."""
        self._subnegotiated = None
        if token.startswith(_IAC) and token not in (_IAC, _IAC * 2):
            return False
        if so_far + len(token) <= MAX_LINE:
            self._subnegotiated = so_far + len(token)
            return True
        self._type(bytes(MAX_LINE + 1))  # It is refused as a line of its length would be.
        return False

    def _obey(self, token: bytes) -> None:
        """WONT and DONT get no answer, as they are true already. So negotiation cannot loop."""
        verb, option = token[:2], token[2:]
        if token in _LINE_ENDS:
            self._end_line()
        elif token in _ERASE_CHARACTER:
            self._erase_character()
        elif token in _ERASE_LINE:
            self._line.clear()
            if self._line_is_passed_on:
                self._end_line()
        elif token in _END_OF_FILE:
            if not self._line and not self._line_is_passed_on:
                self._lines += b"quit\n"
        elif verb == _DO:
            # After Ctrl-C, telnet discards all output until its timing mark is answered
            # (RFC 860). We answer at once, so that no reply is among what it discards.
            self._answers += (_WILL if option == _TIMING_MARK else _WONT) + option
        elif verb == _WILL:
            self._answers += _DONT + option
        elif token == _SUBNEGOTIATION:
            self._subnegotiated = 0
        elif token == _ARE_YOU_THERE:
            self._answers += b"# Yes, the server is here.\r\n"
        elif token == _IAC * 2:
            self._type(_IAC)
        elif token == _DATA_MARK and self._line:
            self._type(token)

    def _type(self, text: bytes) -> None:
        if not self._line_is_passed_on:
            self._line += text
            if is_too_long(self._line):
                self._lines += self._line
                self._line.clear()
                self._line_is_passed_on = True

    def _end_line(self) -> None:
        self._lines += self._line + b"\n"
        self._line.clear()
        self._line_is_passed_on = False

    def _erase_character(self) -> None:
        for _ in range(4):  # In UTF-8, up to three continuation bytes follow the first.
            if not self._line or self._line.pop() & 0xC0 != 0x80:
                return


def _begins_with_a_comment(data: bytearray) -> bool:
    end = data.find(b"\n")
    line = data if end < 0 else data[:end]
    return line.decode(errors="replace").removeprefix("\ufeff").lstrip().startswith("#")
