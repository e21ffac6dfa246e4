"""Local runs: bots play the same deals on this machine, with no server."""
