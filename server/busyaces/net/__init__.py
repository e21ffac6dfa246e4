"""Sockets: the listener, its limits, metrics and health."""
