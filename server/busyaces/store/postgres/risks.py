"""Warning of what lets PostgreSQL take back a commit, where a session cannot overrule it."""

import logging
from typing import Any

from busyaces.store.postgres.schema_upgrade import TABLES
from busyaces.store.postgres.url import parse_url

log = logging.getLogger("busyaces")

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

_logged: dict[str, set[str]] = {}  # For each URL, so that a node's connections say it once.


async def warn_of_risks(connection: Any, url: str) -> None:
    rows = await connection.fetch(_RISKS, TABLES, len(parse_url(url).hosts) > 1)
    for risk in sorted({row[0] for row in rows} - _logged.setdefault(url, set())):
        log.warning("%s", risk, extra={"event": "store_at_risk"})
        _logged[url].add(risk)
