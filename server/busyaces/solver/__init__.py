"""The solver, which sees the stock, and the expert, which does not. Neither does input or output.

Start at `solve`, `postmortem` or `expert.advisor`. docs/solver.md defines the terms used here.
"""
