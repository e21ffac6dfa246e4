"""Work on a whole store: checking, copying and restoring it."""
