"""Games, players and tournaments. It has no sockets and no SQL."""
