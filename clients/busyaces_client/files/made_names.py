"""Account names for people whose own must not be public, such as `tb-x7k2mq9d`.

The last part is three random characters and five of a keyed hash of who the person is. So nobody
can register the name in advance or work out whose it is, but whoever has the admin token and the
roster can recognise it among the entrants.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Container, Iterable, Iterator, Sequence

from anyascii import anyascii

_ALPHABET = "0123456789bcdfghjkmnpqrstvwxz"  # With no vowels, it spells no words.
_SALT, _CHECK = 3, 5
_MADE = re.compile(rf"(.+)-([{_ALPHABET}]{{{_SALT}}})[{_ALPHABET}]{{{_CHECK}}}")
_COLOURS = (
    *("amber", "azure", "bronze", "cobalt", "copper", "coral", "crimson", "golden", "green"),
    *("indigo", "jade", "lilac", "misty", "ochre", "olive", "ruby", "rusty", "scarlet", "silver"),
    *("snowy", "sunny", "teal", "velvet", "violet"),
)
_ANIMALS = (
    *("badger", "bison", "crane", "dolphin", "eagle", "falcon", "finch", "gecko", "heron", "ibex"),
    *("kestrel", "koala", "lark", "lynx", "marten", "moose", "newt", "orca", "osprey", "otter"),
    *("owl", "panda", "puffin", "raven", "robin", "salmon", "seal", "swift", "tiger", "wren"),
)


class NameMaker:
    def __init__(self, admin_token: str, tournament: str, known: Iterable[str]) -> None:
        """`known` has the tournament's entrants, also those who were removed."""
        # The slow hash keeps a student from using their own name to guess a weak admin token.
        self._key = hashlib.pbkdf2_hmac(
            "sha256", admin_token.encode(errors="replace"), tournament.encode(), 200_000
        )
        self._known = set(known)
        self._salt = _new_salt()
        self._salts: dict[str, set[str]] = {}  # Those in use with each first part.
        for made in filter(None, map(_MADE.fullmatch, self._known)):
            self._salts.setdefault(made[1], set()).add(made[2])

    def new(self, key: str, initials: str | None, taken: Container[str]) -> str:
        """A pseudonym if `initials` is None."""
        stem = self._pseudonym(key) if initials is None else _stem(initials)
        while (name := self._name(stem, self._salt, key)) in taken or name in self._known:
            self._salt = _new_salt()
        return name

    def recognised(self, keys: Sequence[str], initials: str) -> Iterator[str]:
        """The entrants whose names were made for somebody with one of these keys."""
        for key in keys:
            for stem in (_stem(initials), _stem(initials[::-1]), self._pseudonym(key)):
                names = (self._name(stem, salt, key) for salt in sorted(self._salts.get(stem, ())))
                yield from (name for name in names if name in self._known)

    def _name(self, stem: str, salt: str, key: str) -> str:
        number, base = self._hash(f"{salt} {key}"), len(_ALPHABET)
        return f"{stem}-{salt}" + "".join(
            _ALPHABET[number // base**i % base] for i in range(_CHECK)
        )

    def _pseudonym(self, key: str) -> str:
        animal, colour = divmod(self._hash(f"pseudonym {key}"), len(_COLOURS))
        return f"{_COLOURS[colour]}-{_ANIMALS[animal % len(_ANIMALS)]}"

    def _hash(self, text: str) -> int:
        return int.from_bytes(hmac.digest(self._key, text.encode(), "sha256"))


def is_made(name: str) -> bool:
    return bool(_MADE.fullmatch(name))


def is_pseudonym(name: str) -> bool:
    made = _MADE.fullmatch(name)
    colour, _, animal = (made[1] if made else "").partition("-")
    return colour in _COLOURS and animal in _ANIMALS


def _stem(initials: str) -> str:
    letters = (re.sub("[^a-z]", "", anyascii(letter).lower())[:1] for letter in initials)
    return "".join(letters) or "player"


def _new_salt() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(_SALT))
