"""Proving that a position cannot be won, by searching an easier game to the end.

Every real win is also a win in the loose game and in the strict game, so a loss in either is a
proof. The strict game is close enough to the real one that it finds hard wins too.
"""
