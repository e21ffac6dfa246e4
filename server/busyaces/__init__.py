"""Busy Aces: the rules and the journal format. Only the names listed here are promised."""

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.rules import Game
from busyaces.game.verify import Verdict, verify_journal

__all__ = [
    "Game",
    "Journal",
    "JournalError",
    "Refusal",
    "Verdict",
    "read_journals",
    "verify_journal",
    "write_journal",
]
