"""The solver, which sees the stock, and the expert, which does not. Neither does input or output.

Start at `solve`, `postmortem` or `expert.advisor`.

Each of these rows imports only from the rows below it:

    postmortem          finds the move that lost a game. Beside it, `analysis` judges each move
    solve               gives the verdict, by running the searches in turn
    beam, shortest      search for any win, and for a short one
    proof, expert       search the loose and strict games; evaluate positions and advise a move
    model, time_budget  define boards and steps; limit time and work
    tight               tests for a tight deal, and is frozen

They share these terms:

    go up          move to a foundation
    lift           move the top waste card to a column or a foundation
    out            in neither the stock nor the waste
    holder         a card that another can be put on: the next higher rank of the same suit
    join           move a whole run onto its holder, which empties a column
    spare card     one that can go up and is of no use on a column, because any card that it could
                   hold can go up too
    board          the foundations and columns, as four suits and with no order among the columns.
                   With a waste, it is a position
    settled board  one with its spare cards up, and its runs joined as far as empty columns allow
    step           a rearrangement of one suit's columns, and then at most one move that cannot be
                   played backwards
    path           the positions that a series of steps and draws goes through
    turn           the steps between two draws
    endgame        the play once the stock is empty
    card set       any cards of the two decks, held as one integer
    detour         a move to a column by a card that cannot wait in the waste for its foundation
    deadline       of a waste, the last draw at which its top card has a place, and no later than
                   the deadline of the waste beneath
"""
