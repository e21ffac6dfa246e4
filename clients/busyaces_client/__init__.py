"""The SDK for Busy Aces servers and bots. Only the names in `__all__` are promised."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from busyaces_client.bots.builtin import built_in
    from busyaces_client.sdk.bot import Bot
    from busyaces_client.sdk.client import Client
    from busyaces_client.sdk.comparing import compare
    from busyaces_client.sdk.connection import Reply
    from busyaces_client.sdk.position import Position

__all__ = ["Bot", "Client", "Position", "Reply", "built_in", "compare"]

# These are imported on first use, so that the command line starts without loading asyncio.
_MODULES = {
    "Bot": "sdk.bot",
    "Client": "sdk.client",
    "Position": "sdk.position",
    "Reply": "sdk.connection",
    "built_in": "bots.builtin",
    "compare": "sdk.comparing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
