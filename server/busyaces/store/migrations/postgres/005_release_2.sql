-- The schema of release 2.0.0.

DROP FUNCTION refuse_older_node, oldest_writer_schema, commit_batch CASCADE;

-- A node that was cut off during a migration may come back, and must write nothing. Each names the
-- schema that it knows as it connects, but for those of schema 1. Reading `migrations` locks that
-- table until the write ends, and a migration takes it alone, so the two never overlap.
CREATE FUNCTION require_schema() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (
        SELECT FROM migrations
        WHERE version > coalesce(current_setting('busyaces.schema', true), '1')::integer
    ) THEN
        RAISE 'the store has a schema that is newer than this busyaces knows: upgrade busyaces';
    END IF;
    RETURN NULL;
END
$$;
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'games', 'players', 'tournaments', 'entrants', 'rulings', 'open_seeds', 'tight_seeds',
        'bans', 'erasures', 'heartbeat'
    ] LOOP
        EXECUTE format(
            'CREATE TRIGGER require_schema BEFORE INSERT OR UPDATE OR DELETE ON %I '
            'FOR EACH STATEMENT WHEN (current_setting(''application_name'') = ''busyaces'') '
            'EXECUTE FUNCTION require_schema()', name);
    END LOOP;
END
$$;

-- One call, so one round trip, for a whole batch. It gives back the games that it did not write.
CREATE FUNCTION commit_batch(
    games_lock bigint, moment double precision, minute bigint,
    ids text[], epochs bigint[], expected integer[], added bytea[], ns integer[],
    statuses text[], scores integer[], reasons text[], deadlines double precision[]
) RETURNS TABLE (place bigint, has_epoch bigint, has_n integer, has_status text, is_over boolean)
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan SET jit = off
AS $$
DECLARE
    written bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock_shared(games_lock);
    WITH done AS (
        UPDATE games g
        SET moves = g.moves || b.added, n = b.n, status = b.status, score = b.score,
            reason = b.reason, deadline = b.deadline, touched = minute,
            moved = CASE WHEN b.n > g.n AND g.tournament IS NOT NULL THEN floor(moment)
                ELSE g.moved END,
            finished = CASE WHEN b.status <> 'playing' THEN floor(moment) END
        FROM unnest(ids, epochs, expected, added, ns, statuses, scores, reasons, deadlines)
            WITH ORDINALITY AS b (id, epoch, expected, added, n, status, score, reason, deadline, i)
        WHERE g.id = b.id AND g.epoch = b.epoch AND g.n = b.expected
            AND (g.status = 'playing' OR g.status = 'lost' AND b.n > g.n)
            AND (b.n > g.n OR b.status <> g.status OR b.deadline > g.deadline)
            AND (g.tournament IS NULL OR NOT EXISTS (
                SELECT FROM tournaments t
                WHERE t.name = g.tournament
                    AND (t.closed IS NOT NULL OR t.closes <= moment AND NOT EXISTS (
                        SELECT FROM entrants e
                        WHERE e.tournament = g.tournament AND e.player = g.player
                            AND e.closes > moment))))
        RETURNING b.i
    )
    SELECT coalesce(array_agg(i), '{}') INTO written FROM done;
    IF cardinality(written) < cardinality(ids) THEN
        RETURN QUERY
        SELECT b.i, g.epoch, g.n, g.status,
            coalesce(t.closed IS NOT NULL OR t.closes <= moment AND NOT EXISTS (
                SELECT FROM entrants e
                WHERE e.tournament = g.tournament AND e.player = g.player
                    AND e.closes > moment), false)
        FROM (SELECT generate_subscripts(ids, 1)::bigint EXCEPT SELECT unnest(written)) AS b (i)
        LEFT JOIN games g ON g.id = ids[b.i]
        LEFT JOIN tournaments t ON t.name = g.tournament;
    END IF;
END
$$;

-- Whether the organiser knows whose account it is. It is NULL for those of earlier releases.
ALTER TABLE players ADD COLUMN invited integer;

-- No deadline up to this time was missed in an outage, or the organiser has answered for it.
ALTER TABLE tournaments ADD COLUMN seen_until double precision;
-- The seconds left on a clock that a missed deadline has stopped. The game then has no deadline.
ALTER TABLE games ADD COLUMN stopped_clock double precision;

-- Every deal of the current attempt up to this one has been dealt, so the search for one that has
-- not starts here. NULL stands for the highest that was dealt, as earlier releases left no gaps.
ALTER TABLE entrants ADD COLUMN dealt_up_to integer;

-- A node looks for due work several times a second, and reads no round that is still to come.
DROP INDEX unpublished;
CREATE INDEX unpublished ON tournaments (name) WHERE digest IS NULL AND closed IS NOT NULL;
CREATE INDEX deadlines ON tournaments (closes) WHERE closed IS NULL;
CREATE INDEX unprepared ON tournaments (round) WHERE prepared = 0 AND closed IS NULL;
