"""The model of the game that every search shares: positions, and the steps between them.

It is far smaller than the real game, because one step stands for many moves. `playback` turns steps
back into moves.

A column is one run in suit, and suits share nothing but the waste and the number of columns. So a
suit is two foundations and a few pairs of ranks, and works out its steps once. With e empty columns
a step can carry a run of 2**e cards. Most of the difficulty is in one number: the fewest columns
that it takes to lift a given card off the waste.
"""
