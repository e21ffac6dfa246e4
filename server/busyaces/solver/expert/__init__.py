"""The expert, which chooses a move from what a player can see, with a small neural network.

`advisor.advise` is behind `hint` and the built-in bot `expert`. The solver's beam searches use the
same evaluation.

It digs through the waste, keeps the best three boards at each depth, and stops to draw where the
network gives the best odds. The network reads the runs, the waste, the cards not yet seen, and the
columns that each waste card takes now and once the stock is out. With the stock empty, it searches
for the win itself. Before it moves between columns, it checks that its own advice leads on to a
move that cannot be taken back, so following it ends every game.
"""
