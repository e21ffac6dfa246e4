"""What may differ from the earlier run in a folder. Its games must keep their meaning."""

from pathlib import Path

from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import format_seeds, parse_seeds
from busyaces.text import quoted
from busyaces.tournament.choices import DEFAULT_MARGINS
from busyaces_client.bots.bot_spec import HANDED_IN
from busyaces_client.results.folder import FolderError
from busyaces_client.results.manifest import JOURNALS, LocalEntrant, LocalManifest
from busyaces_client.results.scoreboard import deciding_measure


def require_same_rules(folder: Path, earlier: LocalManifest, now: LocalManifest) -> None:
    for (flag, was), (_, value) in zip(_as_flags(earlier), _as_flags(now), strict=True):
        if was != value:
            setting = f"{flag} {quoted(was)}" if was else f"no {flag}"
            raise FolderError(
                f"{folder} holds a run with other settings, {setting}: "
                "repeat them to add to it, or choose another --out"
            )


def require_same_sandbox(
    folder: Path, run: LocalManifest, earlier: LocalEntrant, now: LocalEntrant
) -> None:
    was_confined = bool(run.sandbox if earlier.confined is None else earlier.confined)
    if now.confined not in (None, was_confined):
        raise FolderError(
            f"{folder} holds a run with {'--sandbox' if was_confined else '--no-sandbox'}: "
            "do the same to add to it, or choose another --out"
        )


def require_same_bot(folder: Path, earlier: LocalEntrant, now: LocalEntrant | None) -> None:
    # Release 1.1.0 wrote the entry's name after this.
    was_handed_in = (earlier.command or "").startswith(HANDED_IN)
    if now is None or now.command != (HANDED_IN if was_handed_in else earlier.command):
        name, command = earlier.player, earlier.command
        if was_handed_in:
            raise FolderError(
                f"{folder} holds games of {name}, who is not in --bots. "
                f"To drop those games, delete {folder / JOURNALS / name}"
            )
        spec = quoted(name if name == command else f"{name}={command}", 300)
        raise FolderError(
            f"{folder} holds games of --bot {spec}: repeat that, and give any other bot its own "
            f"name. To drop those games, delete {folder / JOURNALS / name}"
        )


def changed_files(earlier: LocalEntrant, now: LocalEntrant) -> list[str]:
    """A file that was not there before is no change, since the command may have built it."""
    before, after = earlier.files or {}, now.files or {}
    return [name for name in after if name in before and after[name] != before[name]]


def grown_seeds(
    folder: Path, earlier: LocalManifest, last_played: int, seeds: list[str]
) -> list[str]:
    """The seeds in the order of their deals. Those that have been played keep their numbers."""
    played = parse_seeds(earlier.seeds or "")[:last_played]
    if not set(played).issubset(seeds):
        raise FolderError(
            f"{folder} holds games of --seeds {quoted(format_seeds(played), 300)}: "
            "list those too, or choose another --out"
        )
    return list(dict.fromkeys(played + seeds))


def kept_margin(earlier: LocalManifest, now: LocalManifest, last_played: int) -> float | None:
    """The deals at which a sequential test stopped never become a sample of a fixed size."""
    was_reached = earlier.digest or last_played == earlier.deals
    if not (earlier.margin and was_reached and earlier.deals == now.deals):
        return None
    if earlier.rank == now.rank:
        return earlier.margin
    return DEFAULT_MARGINS[now.rank] / deciding_measure(now).scale


def _as_flags(manifest: LocalManifest) -> list[tuple[str, str | None]]:
    def seconds(value: float | None) -> str | None:
        return f"{value:.15g}" if value else None

    return [
        ("--variant", manifest.variant),
        ("--move-timeout", seconds(manifest.move_timeout)),
        ("--max-moves", str(manifest.max_moves or MAX_MOVES)),
        ("--game-timeout", seconds(manifest.game_timeout)),
    ]
