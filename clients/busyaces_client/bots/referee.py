"""One game, played here and not on a server."""

from functools import partial

from busyaces.game.cards import NAMES, NONE
from busyaces.game.errors import Refusal
from busyaces.game.moves import MAX_MOVES
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.protocol.replies import GameLine
from busyaces_client.bots.player import Forfeit, Player, Turn


def play_out(game: Game, player: Player) -> str | None:
    """Play the game to its end. Gives the reason if the bot forfeits it."""
    card = NONE
    try:
        while game.status == "playing":
            check_length(game.n)
            if move := player.choose(_turn(game, card)):
                try:
                    card = game.advance((move,))
                except Refusal as refusal:
                    raise Forfeit(f"illegal move {move.text}: {refusal}") from None
            else:
                game.end(Status.RESIGNED)
                card = NONE
    except Forfeit as forfeit:
        player.stop()  # So that a late answer never reaches another game.
        game.end(forfeit.status)
        return forfeit.reason
    player.game_over(_turn(game, card))
    return None


def check_length(n: int) -> None:
    if n >= MAX_MOVES:
        raise Forfeit(f"reached the limit of {MAX_MOVES:,} moves")


def _turn(game: Game, card: int) -> Turn:
    return Turn(game.n, game.view(), partial(_line, game, card))


def _line(game: Game, card: int) -> GameLine:
    line = GameLine.position(game)
    line.variant = game.variant
    if card:
        line.move, line.card = game.history[-1].text, NAMES[card]
    return line
