"""The SDK for Busy Aces servers and bots."""
