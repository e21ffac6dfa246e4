"""Judged folders with games that the tests choose."""

from busyaces import Game
from busyaces.game.journal import Journal, write_journal
from busyaces_client.bots.local import built_in_bots


def played(seed, bot, most_moves=100, opening=()):
    game, choose = Game(seed), built_in_bots()[bot]
    for move in opening:
        game.play(move)
    while game.status == "playing" and game.n < most_moves and (move := choose(game)):
        game.advance((move,))
    return Journal.of(game)


def judged(invoke, folder, entrants, seeds):
    (folder / "inbox").mkdir()
    for name, journals in entrants.items():
        (folder / "inbox" / name).mkdir()
        (folder / "inbox" / name / "all.aces").write_text("".join(map(write_journal, journals)))
    done = invoke("judge", "inbox", "--seeds", seeds, "--out", "results")
    assert done.returncode == 0, done.stderr
    return folder / "results"
