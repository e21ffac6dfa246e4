"""What the organiser is told after a close: what has ended, and whose extension went with it."""

from busyaces.protocol.replies import TournamentLine
from busyaces.tournament.rulings import Action
from busyaces.values import format_time
from busyaces_client.cli.output import print_note
from busyaces_client.sdk.internal import InternalClient


def round_summary(whole: TournamentLine, round: int) -> str:
    if whole.closed:
        state = "The whole tournament has closed too."
    elif whole.round:
        state = f"The tournament goes on, with round {whole.round} of {whole.rounds}."
    else:
        state = "No round is left, so the tournament closes once any extension has ended."
    hashes = "digest and the record" if whole.closed else "record"
    return (
        f"Round {round} of {whole.name} has closed. {state}\n"
        f"Publish the {hashes} that `busyaces tournament show {whole.name}` prints."
    )


async def warn_of_cut_extensions(
    client: InternalClient, whole: TournamentLine, round: int | None
) -> None:
    """`whole` is the tournament as it stands after the close of itself or of `round`."""
    parts = [round]
    if whole.rounds and not round:
        rulings = await client.rulings(whole.name)
        parts = [*sorted({r.round for r in rulings if r.action is Action.EXTEND and r.round})]
    warnings = []
    for number in parts:
        part, entrants = await client.tournament_with_entrants(whole.name, number)
        if not part.closed or (not round and whole.closed and part.closed < whole.closed):
            continue  # This close is not the one that ended that round.
        where = f" in round {number}" if number else ""
        warnings += [
            f"Warning: the close cut short the extension of {entrant.player}{where}, "
            f"which ran until {format_time(entrant.closes)}."
            for entrant in entrants
            if entrant.closes and entrant.closes > part.closed and entrant.removed == "no"
        ]
    if not warnings:
        return
    for warning in warnings:
        print_note(warning)
    print_note("Deals that they had not played count as lost, and a close cannot be undone.")
    remedy = "give them a tournament of their own"
    if whole.rounds:
        remedy += ", or grade them on other rounds with `standings --round K`"
    print_note(f"`busyaces tournament activity {whole.name} PLAYER` shows how far they got.")
    print_note(f"You can {remedy}. To let an extension run out, wait instead of closing.")
