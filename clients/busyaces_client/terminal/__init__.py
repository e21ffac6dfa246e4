"""Playing, replaying and watching in a terminal. Only `screens` imports Textual."""
