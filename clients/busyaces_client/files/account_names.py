"""Account names for people whose own names, in any script, are not valid ones."""

import re
from collections import Counter
from collections.abc import Iterable

_LONGEST = 32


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
