"""Laying files out as people and learning platforms do, and reading them back."""

from pathlib import Path

from busyaces_client.people.entrants import Questions, settle
from busyaces_client.people.entrants_file import entrants_file, read_entrants, save_entrants

OUT = Path("out")


def put(files, folder="inbox"):
    for name, contents in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else bytes(contents))


def read(*paths, of_journals=True, **options):
    return settle(paths or ["inbox"], OUT, print, of_journals=of_journals, **options)


def rows():
    return read_entrants(entrants_file(OUT))


def questions(*paths, **options):
    """The status of each row with a blank player, by the last part of its source."""
    try:
        read(*paths, **options)
    except Questions:
        return {Path(row.source).name: row.status for row in rows() if not row.player}
    return {}


def answer(players):
    """`players` is by the end of the source, or by the name if there is none."""
    edited = rows()
    for row in edited:
        for end, player in players.items():
            row.player = player if (row.source or row.name).endswith(end) else row.player
    save_entrants(OUT, edited)


def seeds_by_player(settled):
    return {
        player: sorted(
            found.journal.headers["seed"]
            for hand_in in hand_ins
            for found in hand_in.journals()
            if found.is_journal
        )
        for player, hand_ins in settled.entrants
    }


def on_seed(seed):
    return f"seed: {seed}\nd\n"
