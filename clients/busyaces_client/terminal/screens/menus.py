"""The dialogs of a game: another deal, the end, and the help."""

from collections.abc import Mapping
from functools import partial

from busyaces.game.seeds import parse_seed
from busyaces.protocol.help import RULES
from busyaces_client.terminal.play_session import Sitting, daily_seed
from busyaces_client.terminal.screens.dialogs import Menu, Page, Question
from busyaces_client.terminal.screens.input_queue import Deed
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import listed, outcome

_HELP = """\
Build the eight foundations up in suit, ace to king. Columns build down in
suit, and any card may fill an empty one. You go through the stock once.

  space            The obvious move. The bottom line says which that is.
  d                Draw a card. Or click the stock.
  3-7, w-7, 3-f    Column 3 to column 7, waste to 7, column 3 up. The dash
                   may be left out. A move to column 1 ends with enter.
  3 enter          Send column 3's card to its best place. So does w enter.
  3-7x4 enter      Move four cards. Classic needs empty columns for that.
  arrows, enter    Choose a card and a place. Up takes more of a column.
  mouse            Click a card and then a lit place, or drag it. A second
                   click, or a right click, sends it to its best place.
  esc              Put the card back.
  u, y             Undo, redo.
  h                Hint. Enter then plays it.
  a                Send up what nothing can still need, or finish the game.
  n                New game: random, again, by number, or today's. Results.
  s, l             Save the journal. Ask the solver where it was lost.
  c, q             Four colours or two. Quit: your game is kept.

"Under" lists the waste below its top card, nearest first. "Unseen" shows
which cards are still in the stock."""


def help_page(sitting: Sitting) -> Page:
    at = sitting.position
    game = f"This is game {at.game}" + (f", seed {at.seed}." if at.seed else ".")
    if not at.tournament:
        game += f"\nTo watch it: busyaces watch {at.game} --connect {sitting.address}"
    rules = "\n\n".join(" ".join(paragraph.split()) for paragraph in RULES.split("\n\n"))
    return Page("Keys and rules", f"{_HELP}\n\n{rules}\n\n{game}")


async def choose_game(window: Window, sitting: Sitting) -> Deed | None:
    at = sitting.position
    variant = at.variant
    while True:
        other = "soft" if variant == "classic" else "classic"
        how = "a run moves as one" if other == "soft" else "cards move singly"
        choices = {
            "t": at.tournament and at.status != "playing" and f"Next deal of {at.tournament}",
            "n": "A random deal",
            "r": at.seed and "This deal again",
            "d": "The deal of the day, the same for all",
            "e": "Enter a deal's number or word",
            "b": sitting.set_aside() and "Back to an unfinished game",
            "v": f"Switch to {other}, where {how}",
            "g": at.status == "playing" and "Give up this game",
        }
        body = str(sitting.results(variant))
        match await _pick(window, f"New game of {variant}", body, choices):
            case "v":
                variant = other
            case "t":
                return partial(sitting.next, str(at.tournament))
            case "g":
                return sitting.resign
            case "b":
                games = sitting.set_aside()
                menu = Menu("Unfinished games", "", [("", listed(g.fields())) for g in games])
                if (index := await window.ask(menu)) is not None:
                    return partial(sitting.resume, games[index].game)
            case "e":
                body = "A number, or a word such as xmas. It always gives the same deal."
                if seed := await window.ask(Question("Deal", body, parse_seed)):
                    return partial(sitting.new, seed, variant)
            case None:
                return None
            case key:
                return partial(sitting.new, {"r": at.seed, "d": daily_seed()}.get(key), variant)


async def choose_at_end(window: Window, sitting: Sitting, news: str) -> str | None:
    """Gives the key that was chosen."""
    at = sitting.position
    won, casual = at.status == "won", not at.tournament
    choices = {
        "t": not casual and "Next deal",
        "n": "New game",
        "u": casual and at.status == "lost" and "Undo, and play on",
        "r": casual and "This deal again",
        "l": not won and at.seed and "Ask the solver where it was lost",
        "s": "Save the journal",
        "q": "Quit",
    }
    lines = [outcome(at.status, at.score, at.n), str(sitting.results()), news]
    heading = "♠ ♥ You won! ♦ ♣" if won else "Game over"
    # Nothing is chosen at first: the last move may have come with an enter too many.
    return await _pick(window, heading, "\n".join(lines), choices, None)


async def _pick(
    window: Window, heading: str, body: str, choices: Mapping[str, object], start: int | None = 0
) -> str | None:
    """Offers the choices that have words."""
    offered = [(key, str(words)) for key, words in choices.items() if words]
    index = await window.ask(Menu(heading, body, offered, start))
    return None if index is None else offered[index][0]
