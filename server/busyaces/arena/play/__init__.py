"""Games in play: who is connected, group commit, clocks and spectators."""
