"""The limits that an operator can set. Each is a flag of `busyaces serve`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_connections: int = 120_000
    max_connections_per_address: int = 1000
    idle_seconds: float = 4 * 3600
    games_per_minute: int = 6000
    accounts_per_minute: int = 100
    failed_logins_per_minute: int = 20
    abandoned_days: float = 365
    limit_loopback: bool = False
