"""A hand-in that cannot start, since a file is missing."""

from my_search import play

play()
