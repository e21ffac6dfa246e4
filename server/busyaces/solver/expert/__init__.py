"""The expert, which plays from what a player can see."""
