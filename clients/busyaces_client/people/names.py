"""Account names: readable ones made from any script, and pseudonyms that give nothing away."""

import hashlib
import hmac
import re
import secrets
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from busyaces.atomic import write_atomically
from busyaces.game.errors import Refusal
from busyaces.values import parse_name
from busyaces_client.people.identity import key_of

_LONGEST = 32
_ALPHABET = "0123456789bcdfghjkmnpqrstvwxz"  # With no vowels, it spells no words.
_CODE_LENGTH = 8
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


class Pseudonyms:
    """Names such as `amber-otter-x7k2mq9d`, from a keyed hash of who somebody is.

    Without the secret, nobody can work one out from a student number or register it first.
    """

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    def of_tournament(cls, tournament: str, admin_token: str) -> "Pseudonyms":
        # The slow hash keeps a student from using their own name to guess a weak admin token.
        password = admin_token.encode(errors="replace")
        return cls(hashlib.pbkdf2_hmac("sha256", password, tournament.encode(), 200_000))

    @classmethod
    def of_this_user(cls) -> "Pseudonyms":
        """The same in all of a user's local runs, so that a leaderboard can span the weeks."""
        from filelock import FileLock

        path = organiser_folder() / "pseudonyms.key"
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            if not path.exists():
                write_atomically(path, secrets.token_hex().encode(), private=True)
            return cls(path.read_bytes().strip())

    def name_for(self, who: str) -> str:
        """`who` is an ID, a user name, an address or a name, however it is written."""
        return self._name(f"person {key_of(who) or who}")

    def name_for_team(self, team: str) -> str:
        return self._name(f"team {team.casefold()}")

    def _name(self, text: str) -> str:
        digest = hmac.digest(self._secret, text.encode(errors="replace"), "sha256")
        code = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in digest[:_CODE_LENGTH])
        colour, animal = _COLOURS[digest[-1] % len(_COLOURS)], _ANIMALS[digest[-2] % len(_ANIMALS)]
        return f"{colour}-{animal}-{code}"


def organiser_folder() -> Path:
    """Where the secret of pseudonyms and the copies of tokens lie. Only the user can enter it."""
    import platformdirs

    folder = platformdirs.user_data_path("busyaces") / "organiser"
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    return folder


def is_invented(name: str) -> bool:
    """Whether it is a pseudonym, or the initials and a code that release 1.1.0 gave."""
    stem = f"[a-z]{{1,2}}|player|({'|'.join(_COLOURS)})-[a-z]+"
    return bool(re.fullmatch(f"({stem})-[{_ALPHABET}]{{{_CODE_LENGTH}}}", name))


def account_in(cell: str) -> str | None:
    try:
        return parse_name(cell)
    except Refusal:
        return None


def account_name(name: str) -> str:
    """`Łucja Król` gives `lucja-krol`. A valid name stays as it is, but in lower case."""
    if not name.isascii():
        from anyascii import anyascii

        name = anyascii(name)
    words = re.sub(r"[^a-z0-9_-]+", "-", name.lower().replace("'", ""))
    if words != name.lower():
        words = words.rstrip("-_")
    return words.lstrip("-_")[:_LONGEST] or "entrant"


def distinct_account_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """One for each name. Where they would collide, the later ones end in `-2`, `-3` and so on."""
    wanted = [account_name(name) for name in names]
    used = set(taken)
    reserved = set(wanted)  # A second `ann` must not take the name of somebody called `ann-2`.
    repeats: Counter[str] = Counter()
    given = []
    for stem in wanted:
        name = stem
        while name in used or (name != stem and name in reserved):
            repeats[stem] += 1
            ending = f"-{repeats[stem] + 1}"
            name = stem[: _LONGEST - len(ending)] + ending
        used.add(name)
        given.append(name)
    return given
