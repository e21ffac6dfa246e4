"""The dialogs of the play screen: the help page, the new-game menu and the game-over menu."""

from collections.abc import Mapping
from functools import partial

from busyaces.game.seeds import parse_seed
from busyaces.game.status import Status
from busyaces.protocol.help import RULES
from busyaces_client.terminal.play_session import PlaySession, daily_seed
from busyaces_client.terminal.screens.dialogs import Menu, Page, Question
from busyaces_client.terminal.screens.input_queue import Action
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import describe_outcome, game_summary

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


def help_page(session: PlaySession) -> Page:
    position = session.position
    game = f"This is game {position.game}" + (f", seed {position.seed}." if position.seed else ".")
    if not position.tournament:
        game += f"\nTo watch it: busyaces watch {position.game} --connect {session.address}"
    rules = "\n\n".join(" ".join(paragraph.split()) for paragraph in RULES.split("\n\n"))
    return Page("Keys and rules", f"{_HELP}\n\n{rules}\n\n{game}")


async def choose_game(window: Window, session: PlaySession) -> Action | None:
    """Show the new-game menu. Returns the action that was chosen, or None if it was closed."""
    position = session.position
    variant = position.variant
    while True:
        other = "soft" if variant == "classic" else "classic"
        how = "a run moves as one" if other == "soft" else "cards move singly"
        can_go_on = position.tournament and position.status != Status.PLAYING
        choices = {
            "t": can_go_on and f"Next deal of {position.tournament}",
            "n": "A random deal",
            "r": position.seed and "This deal again",
            "d": "The deal of the day, the same for all",
            "e": "Enter a deal's number or word",
            "b": session.other_games() and "Back to an unfinished game",
            "v": f"Switch to {other}, where {how}",
            "g": position.status == Status.PLAYING and "Give up this game",
        }
        body = str(session.results(variant))
        match await _pick(window, f"New game of {variant}", body, choices):
            case "v":
                variant = other
            case "t":
                return partial(session.next, str(position.tournament))
            case "g":
                return session.resign
            case "b":
                games = session.other_games()
                menu = Menu("Unfinished games", "", [("", game_summary(g.fields())) for g in games])
                if (index := await window.ask(menu)) is not None:
                    return partial(session.resume, games[index].game)
            case "e":
                body = "A number, or a word such as xmas. It always gives the same deal."
                if seed := await window.ask(Question("Deal", body, parse_seed)):
                    return partial(session.new, seed, variant)
            case None:
                return None
            case key:
                seed = {"r": position.seed, "d": daily_seed()}.get(key)
                return partial(session.new, seed, variant)


async def choose_at_end(window: Window, session: PlaySession, news: str) -> str | None:
    """Show the game-over menu. Returns the key that was chosen, or None if it was closed."""
    position = session.position
    won, casual = position.status == Status.WON, not position.tournament
    choices = {
        "t": not casual and "Next deal",
        "n": "New game",
        "u": casual and position.status == Status.LOST and "Undo, and play on",
        "r": casual and "This deal again",
        "l": not won and position.seed and "Ask the solver where it was lost",
        "s": "Save the journal",
        "q": "Quit",
    }
    lines = [
        describe_outcome(position.status, position.score, position.n),
        str(session.results()),
        news,
    ]
    heading = "♠ ♥ You won! ♦ ♣" if won else "Game over"
    # No choice starts highlighted, in case the player typed a spare enter after the last move.
    return await _pick(window, heading, "\n".join(lines), choices, None)


async def _pick(
    window: Window, heading: str, body: str, choices: Mapping[str, object], start: int | None = 0
) -> str | None:
    """Show a menu and return the chosen key. A choice whose label is false is left out."""
    offered = [(key, str(words)) for key, words in choices.items() if words]
    index = await window.ask(Menu(heading, body, offered, start))
    return None if index is None else offered[index][0]
