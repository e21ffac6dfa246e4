"""Asking before an act that destroys something. Every command that asks does it here."""

import sys
from collections.abc import Callable
from typing import TypeVar

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import Consent, Refusal
from busyaces.text import printable

T = TypeVar("T")

yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


def confirm(risk: str, yes: bool) -> None:
    """Say what would be lost, and exit unless the user agrees.

    Only a terminal is asked, since whatever is piped in was written before the question.
    """
    print(printable(risk), file=sys.stderr)
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise Failure("nothing was changed: to go ahead, give --yes")
    print("Go ahead? Type yes or no: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline(100).strip().lower() not in ("y", "yes"):
        print("Nothing was changed.", file=sys.stderr)
        sys.exit(1)


def with_consent(act: Callable[[bool], T], yes: bool) -> T:
    """Call `act(force=False)`. If its guard refuses, `confirm` and then call `act(force=True)`."""
    try:
        return act(False)
    except Refusal as refusal:
        if refusal.needs != Consent.FORCE:
            raise
        risk = refusal.risk or refusal.message
    confirm(f"{risk[0].upper()}{risk[1:]}.", yes)
    return act(True)
