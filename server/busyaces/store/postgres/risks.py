"""Warning of what lets PostgreSQL take back a commit, where a session cannot overrule it."""

import logging
import time

from busyaces.store.postgres.connection import PostgresConnection
from busyaces.store.postgres.schema_upgrade import TABLES
from busyaces.store.postgres.url import parse_url

log = logging.getLogger("busyaces")

_CHECK_SECONDS = 2.0
_RISKS = """
    SELECT format('PostgreSQL has %s = %s, so %s can lose acknowledged moves: turn it %s',
                  name, bad, event, good)
    FROM (VALUES ('fsync', 'off', 'a power cut', 'on'),
                 ('full_page_writes', 'off', 'a power cut', 'on'),
                 ('data_sync_retry', 'on', 'a disk error', 'off'),
                 ('zero_damaged_pages', 'on', 'a damaged page', 'off')
    ) AS risk (name, bad, event, good)
    WHERE current_setting(name, true) = bad
    UNION ALL
    SELECT format('the table %1$s is unlogged, so a crash empties it: ALTER TABLE %1$s SET LOGGED',
                  relname)
    FROM unnest($1::text[]) name JOIN pg_class ON oid = to_regclass(name)
    WHERE relpersistence = 'u'
    UNION ALL
    SELECT 'PostgreSQL has no synchronous standby, so a failover can lose acknowledged moves: '
           'set synchronous_standby_names'
    WHERE current_setting('synchronous_standby_names') = ''
        AND ($2 OR EXISTS (SELECT FROM pg_stat_replication))"""


class RiskWarnings:
    """A node logs each risk once."""

    def __init__(self, url: str) -> None:
        self._has_several_hosts = len(parse_url(url).hosts) > 1
        self._logged: set[str] = set()
        self._checked_at = -float("inf")

    async def check(self, connection: PostgresConnection) -> None:
        if time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return
        self._checked_at = time.monotonic()
        rows = await connection.fetch(_RISKS, TABLES, self._has_several_hosts)
        for risk in sorted({row[0] for row in rows} - self._logged):
            log.warning("%s", risk, extra={"event": "store_at_risk"})
            self._logged.add(risk)
