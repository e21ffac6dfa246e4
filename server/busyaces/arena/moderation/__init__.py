"""Keeping order: who is connected, bans, rate limits, the event log and erasing."""
