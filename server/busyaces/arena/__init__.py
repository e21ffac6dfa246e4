"""Games, players and tournaments. No sockets and no SQL: `ports` names what it needs."""
