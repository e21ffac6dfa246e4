"""Games in play: sessions, group commit, clocks and spectators."""
