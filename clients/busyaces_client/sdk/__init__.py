"""Talking to a server, and the classes that bot authors use."""
