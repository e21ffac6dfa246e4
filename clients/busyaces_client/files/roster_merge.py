"""Giving each person on a roster their row in the file of tokens: their old one, or a new one."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from busyaces.text import quoted
from busyaces_client.files.made_names import NameMaker, is_pseudonym
from busyaces_client.files.people import Identity, person_columns
from busyaces_client.files.rosters import Person, Roster
from busyaces_client.files.token_file import HEADINGS, Entry, Tokens, own_name


@dataclass
class Merged:
    entries: list[Entry] = field(default_factory=list)  # One for each person, in order.
    made: set[str] = field(default_factory=set)  # The names that were made, now or earlier.
    fresh: set[str] = field(default_factory=set)  # Those of them that no server has seen.
    notes: list[str] = field(default_factory=list)


def merge(
    roster: Roster, tokens: Tokens, maker: NameMaker, known: Container[str], pseudonyms: bool
) -> Merged:
    """Update the columns and rows that `tokens` has. New rows are left for the caller to add."""
    has_tokens = {"token", "existing"} <= {column.casefold() for column in roster.columns}
    columns = [c for c in roster.columns if not (has_tokens and c.casefold() in HEADINGS)]
    merged = Merged()
    rows = _old_rows(roster, tokens, merged.notes)
    taken = {entry.player for entry in tokens.entries if entry.player}
    pseudonyms = pseudonyms or (bool(taken) and all(map(is_pseudonym, taken)))
    taken |= {person.account for person in roster.people if person.account}
    uses = Counter(key for person in roster.people for key in set(person.identity.keys))
    tokens.add_columns(map(own_name, columns))
    for person in roster.people:
        entry = rows.get(person.line) or Entry("")
        identity = person.identity
        marks = [mark for mark in identity.marks.values() if uses[mark] == 1]
        keys = marks or [" ".join(identity.keys) or f"account {person.account}"]
        earlier = list(maker.recognised(keys, identity.initials))
        if not entry.player:
            if made := next((name for name in earlier if name not in taken), None):
                entry.player = made
            elif person.account and (not pseudonyms or person.account in known):
                entry.player = person.account
            elif person.number and person.number in known and not pseudonyms:
                entry.player = person.number
            else:
                entry.player = maker.new(keys[0], None if pseudonyms else identity.initials, taken)
                merged.fresh.add(entry.player)
            taken.add(entry.player)
        elif person.account and person.account != entry.player and not pseudonyms:
            merged.notes.append(f"Line {person.line}: {person.account} stays {entry.player}.")
        if entry.player in earlier or entry.player in merged.fresh:
            merged.made.add(entry.player)
        # A blank cell wipes nothing, since the old value may be all that says who this is.
        entry.cells |= {own_name(c): person.cells[c] for c in columns if c in person.cells}
        merged.entries.append(entry)
    return merged


def _old_rows(roster: Roster, tokens: Tokens, notes: list[str]) -> dict[int, Entry]:
    """The row that each person already has, by the person's line."""
    by_player = {entry.player: entry for entry in tokens.entries if entry.player}
    found = {p.line: by_player[p.account] for p in roster.people if p.account in by_player}
    claimed = set(found.values())
    renamed = {own_name(name): name for name in roster.person_columns}
    rows = [{renamed.get(c, c): text for c, text in e.cells.items()} for e in tokens.entries]
    # The file is read by the roster's columns and by its own, since a heading may have changed.
    readings = [
        person_columns([{c: t for c, t in row.items() if c in renamed.values()} for row in rows]),
        person_columns(rows),
    ]
    by_key: dict[str, list[tuple[Entry, Identity]]] = {}
    for columns in readings:
        columns.names = columns.names or [c for c in renamed.values() if c not in columns.marks]
    for entry, row in zip(tokens.entries, rows, strict=True):
        own, whole = (columns.identity(row) for columns in readings)
        identity = Identity(own.name or whole.name, "", whole.marks | own.marks)
        for key in identity.keys if entry not in claimed else ():
            by_key.setdefault(key, []).append((entry, identity))

    pairs: list[tuple[int, Person, Entry]] = []
    for person in roster.people:
        if person.line not in found:
            alike = dict(pair for key in person.identity.keys for pair in by_key.get(key, [])[:50])
            pairs += [(person.identity.likeness(who), person, e) for e, who in alike.items()]
    for likeness in sorted({likeness for likeness, _, _ in pairs if likeness}, reverse=True):
        level = [
            (person, entry)
            for score, person, entry in pairs
            if score == likeness and person.line not in found and entry not in claimed
        ]
        lines, entries = Counter(p.line for p, _ in level), Counter(e for _, e in level)
        for person, entry in level:
            if lines[person.line] > 1 or entries[entry] > 1:
                raise ValueError(
                    f"line {person.line}: it is not clear whether this is {entry.player}: give the "
                    "roster and the file of tokens a column of e-mail addresses or IDs"
                )
            found[person.line] = entry
            claimed.add(entry)
    notes += [
        f"Line {person.line} is taken for somebody new, though partly like {quoted(entry.player)}."
        for _, person, entry in pairs
        if person.line not in found and entry not in claimed
    ]
    return found
