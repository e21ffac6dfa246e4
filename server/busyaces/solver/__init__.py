"""The solver, which sees the stock, and the expert, which does not. Neither does input or output.

Start at `solve`, `postmortem` or `expert.advisor`. docs/solver.md defines the terms used here.

Each of these rows imports only from the rows below it:

    postmortem          finds the move that lost a game
    solve               gives the verdict, by running the searches in turn
    beam, shortest      search for any win, and for a short one
    proof, expert       search the loose and strict games; evaluate positions and advise a move
    model, time_budget  define boards and steps; limit time and work
    tight               tests for a tight deal, and is frozen
"""
