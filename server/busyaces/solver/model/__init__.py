"""The model of the game that every search shares: positions, and the steps between them.

It is far smaller than the real game, because one step stands for many moves. `playback` turns steps
back into moves.
"""
