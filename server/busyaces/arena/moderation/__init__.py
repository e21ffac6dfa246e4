"""Keeping order: bans, rate limits and the event log."""
