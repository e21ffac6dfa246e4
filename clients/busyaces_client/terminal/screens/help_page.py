"""The play screen's page of keys and rules."""

from busyaces.protocol.help import RULES
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.screens.dialogs import Page

_HELP = """\
Build the eight foundations up in suit, ace to king. Columns build down in
suit, and any card may fill an empty one. You go through the stock once.

  under            The waste below its top card, nearest first.
  left in stock    A row for each rank, and a column for each suit. "K ·212"
                   under ♣♦♥♠ means no K♣, two K♦, one K♥ and two K♠. A
                   large table shows a symbol a card.

  space            The obvious move. The bottom line says which that is.
  d                Draw a card. Or click the stock.
  3-7, w-7, 3-f    Column 3 to column 7, waste to 7, column 3 up. The dash
                   may be left out. A move to column 1 ends with enter.
  3 enter          Send column 3's card to its best place. So does w enter.
  5h enter         Send that card to its best place. 5h7 goes to column 7.
  arrows, enter    Choose a card and a place. Up takes more of a column.
  mouse            Click a card and then a lit place, or drag it. A second
                   click, or a right click, sends it to its best place.
  u, y, esc        Undo, redo. Put the card back.
  h                Hint. Enter then plays it.
  a                Send up what nothing can still need, or finish the game.
  n                New game, your games and results, and logging in.
  b                The best games on this deal or of the day, or standings.
  s, l             Save the journal. Ask the solver where it was lost.
  m                After a game, go through its mistakes.
  c, q             Four colours or two. Quit: your game is kept.
  3-7x4 enter      Move four cards. Classic needs empty columns for that.
  :                Type a whole line, such as qh, 2 to 11 or undo 3. An ace
                   or a queen needs this, since a and q are keys."""


def help_page(session: PlaySession) -> Page:
    position = session.position
    game = f"This is game {position.game}" + (f", seed {position.seed}." if position.seed else ".")
    if not session.tournament:
        game += f"\nTo watch it: busyaces watch {position.game} --connect {session.address}"
    rules = "\n\n".join(" ".join(paragraph.split()) for paragraph in RULES.split("\n\n"))
    return Page("Keys and rules", f"{_HELP}\n\n{rules}\n\n{game}", of_keys=True)
