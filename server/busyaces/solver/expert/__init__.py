"""The expert, which chooses a move from what a player can see, with a small neural network.

`advisor.advise` is behind `hint` and the built-in bot `expert`. The solver's beam searches use the
same evaluation.
"""
