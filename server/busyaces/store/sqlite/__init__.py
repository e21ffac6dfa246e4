"""The store for one node: a file, written by one thread."""
