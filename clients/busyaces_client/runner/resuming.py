"""What may differ from the earlier run in a folder. Its games must keep their meaning."""

from pathlib import Path

from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import format_seeds
from busyaces.text import quoted
from busyaces_client.bots.bot_spec import HANDED_IN
from busyaces_client.results.folder import FolderError
from busyaces_client.results.manifest import JOURNALS, LocalEntrant, LocalManifest
from busyaces_client.results.scoreboard import default_margin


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


def left_out(folder: Path, earlier: LocalEntrant) -> FolderError:
    name, command = earlier.player, earlier.command or ""
    dropping = f"To drop those games, delete {folder / JOURNALS / name}"
    if command.startswith(HANDED_IN):
        return FolderError(
            f"{folder} holds games of {name}, who is not in --bots. "
            f"For another week, choose another --out. {dropping}"
        )
    spec = quoted(name if name == command else f"{name}={command}", 300)
    return FolderError(f"{folder} holds games of --bot {spec}: repeat that. {dropping}")


def require_played_seeds(folder: Path, needed: list[str], given: list[str]) -> None:
    listed = set(given)
    if missing := [seed for seed in needed if seed not in listed]:
        raise FolderError(
            f"{folder} holds games of --seeds {quoted(format_seeds(missing), 300)}: "
            "list those too, or choose another --out"
        )


def carry_on_test(earlier: LocalManifest, now: LocalManifest) -> None:
    """Games that have been compared never become a fresh sample of a fixed size."""
    is_resized = now.deals != earlier.deals or now.margin is not None
    now.grown = earlier.grown or (is_resized and not earlier.margin)
    if earlier.margin and not now.margin:
        now.margin = earlier.margin if earlier.rank == now.rank else default_margin(now)


def _as_flags(manifest: LocalManifest) -> list[tuple[str, str | None]]:
    def seconds(value: float | None) -> str | None:
        return f"{value:.15g}" if value else None

    return [
        ("--variant", manifest.variant),
        ("--move-timeout", seconds(manifest.move_timeout)),
        ("--max-moves", str(manifest.max_moves or MAX_MOVES)),
        ("--game-timeout", seconds(manifest.game_timeout)),
    ]
