"""The menus of the play screen: a new game, the player's other games, and the end of a game."""

from collections.abc import Mapping
from functools import partial

from busyaces.game.seeds import daily_seed, parse_seed
from busyaces.game.status import Status
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.rankings import best_lines, standings_lines
from busyaces_client.terminal.screens.account_dialogs import manage_account
from busyaces_client.terminal.screens.dialogs import Menu, Page, TextDialog
from busyaces_client.terminal.screens.input_queue import QueuedAction
from busyaces_client.terminal.screens.replay_screen import ReplayScreen
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import is_random

HOW_TO_LOG_IN = "To log in, press n and then a."


async def choose_game(window: Window, session: PlaySession) -> QueuedAction | None:
    """Show the new-game menu. Returns the action that was chosen, or None if there is none."""
    position, tournament, name = session.position, session.tournament, session.account.name
    variant, news = position.variant, ""
    can_go_on = tournament and (tournament.is_open or position.status != Status.PLAYING)
    while True:
        other = "soft" if variant == "classic" else "classic"
        how = "a run moves as one" if other == "soft" else "cards move singly"
        choices = {
            "t": tournament and can_go_on and f"Next deal of {tournament.name}",
            "n": "A random deal",
            "r": position.seed and "This deal again",
            "d": "The deal of the day, the same for all",
            "e": "Enter a deal's number or word",
            "b": (session.my_games.set_aside() or name) and "Back to an unfinished game",
            "f": "Replay a finished game",
            "v": f"Switch to {other}, where {how}",
            "a": not session.is_own_server
            and (f"Account: you are {name}" if name else "Log in or register"),
            "g": position.status == Status.PLAYING and "Give up this game",
        }
        body, news = news or str(session.results(variant)), ""
        change: QueuedAction | None = None
        match await _pick(window, f"New game of {variant}", body, choices):
            case None:
                return None
            case "v":
                variant = other
            case "f":
                news = await _replay_finished(window, session)
            case "a":
                await manage_account(window, session)
                return None
            case "g":
                agreed = await window.agrees("Give up?", session.resigning_warning)
                return session.resign if agreed else None
            case "t" if tournament:
                change = partial(session.next, tournament.name)
            case "b":
                change, news = await _choose_unfinished(window, session)
            case "e":
                body = "A number, or a word such as xmas. It always gives the same deal."
                if seed := await window.ask(TextDialog("Deal", body, parse_seed)):
                    change = partial(session.new, seed, variant)
            case key:
                seed = {"r": position.seed, "d": daily_seed()}.get(key)
                change = partial(session.new, seed, variant)
        if change:
            agreed = await window.agrees("Leave this game?", session.leaving_warning)
            return change if agreed else None


async def choose_at_end(window: Window, session: PlaySession, news: str) -> str | None:
    """Show the game-over menu. Returns the key that was chosen, or None if it was closed."""
    position = session.position
    won, casual = position.status == Status.WON, not position.tournament
    has_rivals = not session.is_own_server and not is_random(position.seed)
    choices = {
        "t": session.tournament and "Next deal",
        "n": "New game",
        "u": casual and position.status == Status.LOST and "Undo, and play on",
        "r": casual and "This deal again",
        "m": session.can_review and "Review the mistakes",
        "l": not won and position.seed and "Ask the solver where it was lost",
        "b": "Standings" if session.tournament else has_rivals and "The best games on this deal",
        "s": "Save the journal",
        "q": "Quit",
    }
    heading = "♠ ♥ You won! ♦ ♣" if won else "Game over"
    # No choice starts highlighted, in case the player typed a spare enter after the last move.
    return await _pick(window, heading, "\n".join([*session.end_summary(), news]), choices, None)


async def show_ranking(window: Window, session: PlaySession) -> None:
    """Show the standings, or the best games. For a random deal, those of the deal of the day."""
    position = session.position
    if session.tournament:
        heading, lines = f"Standings of {session.tournament.name}", await standings_lines(session)
    else:
        seed = None if is_random(position.seed) else position.seed
        how = "Or add --name NAME." if session.is_own_server else HOW_TO_LOG_IN
        heading, _, *lines = await best_lines(session, seed, how)
        if not seed:
            lines.append("To play the deal of the day, press n and then d.")
    await window.ask(Page(heading, "\n".join(lines)))


async def _choose_unfinished(
    window: Window, session: PlaySession
) -> tuple[QueuedAction | None, str]:
    """Returns the action that resumes the chosen game, and any news if there is none to offer."""
    games, dropped = await session.my_games.unfinished()
    news = dropped[0] if len(dropped) == 1 else f"{len(dropped)} of your games have ended."
    news = news if dropped else ""
    if not games:
        return None, news or "You have no other unfinished game here."
    index = await window.ask(Menu("Unfinished games", news, [("", str(game)) for game in games]))
    return None if index is None else partial(session.resume, games[index].game), ""


async def _replay_finished(window: Window, session: PlaySession) -> str:
    """Offer the finished games until the list is closed. Returns news if there are none."""
    if not (games := await session.my_games.finished()):
        return "You have no finished game here yet."

    async def show(index: int) -> None:
        replay = await session.my_games.replay(games[index].game)
        await ReplayScreen(window, replay, 0, over_game=True).run()

    await window.browse("Finished games", [str(game) for game in games], show)
    return ""


async def _pick(
    window: Window, heading: str, body: str, choices: Mapping[str, object], start: int | None = 0
) -> str | None:
    """Show a menu and return the chosen key. A choice whose label is false is left out."""
    offered = [(key, str(words)) for key, words in choices.items() if words]
    index = await window.ask(Menu(heading, body, offered, start))
    return None if index is None else offered[index][0]
