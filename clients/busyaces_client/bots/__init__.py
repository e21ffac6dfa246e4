"""Bots: the built-in ones, other people's programs, and playing a game with either."""
