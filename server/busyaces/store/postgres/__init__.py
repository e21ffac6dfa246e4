"""The store that several nodes can share. Importing its modules needs the extra `postgres`."""
