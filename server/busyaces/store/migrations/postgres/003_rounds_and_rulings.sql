-- Rounds, extensions, tight deals and rulings.

LOCK TABLE games, tournaments, entrants;
ALTER TABLE games ADD COLUMN dealt bigint;
ALTER TABLE games ADD COLUMN moved bigint;

ALTER TABLE tournaments ADD COLUMN parent text COLLATE "C";
ALTER TABLE tournaments ADD COLUMN round integer;
ALTER TABLE tournaments ADD COLUMN extended_until double precision;
ALTER TABLE tournaments ADD COLUMN deleted integer NOT NULL DEFAULT 0;
CREATE INDEX rounds_in_order ON tournaments (parent, round) WHERE parent IS NOT NULL;
CREATE INDEX listed_tournaments ON tournaments (name) WHERE parent IS NULL AND deleted = 0;

ALTER TABLE entrants ADD COLUMN retries integer NOT NULL DEFAULT 0;
ALTER TABLE entrants ADD COLUMN closes double precision;
ALTER TABLE entrants ADD COLUMN prepared integer NOT NULL DEFAULT 1;
CREATE INDEX unprepared_entrants ON entrants (tournament) WHERE prepared = 0;

CREATE TABLE tight_seeds (
    tournament text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
    attempt integer NOT NULL,
    deal integer NOT NULL,
    seed text COLLATE "C" NOT NULL,
    PRIMARY KEY (tournament, player, attempt, deal)
);

CREATE TABLE rulings (
    tournament text COLLATE "C" NOT NULL,
    number integer NOT NULL,
    time double precision NOT NULL,
    action text NOT NULL,
    player text COLLATE "C",
    round integer,
    change text,
    reason text,
    PRIMARY KEY (tournament, number)
);

CREATE OR REPLACE FUNCTION commit_batch(
    gate bigint, moment double precision, minute bigint, dealt games[],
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
    PERFORM pg_advisory_xact_lock_shared(gate);
    IF cardinality(dealt) > 0 THEN
        INSERT INTO games (id, seed, variant, key_hash, player, epoch, n, status, score, touched,
                           moves)
        SELECT id, seed, variant, key_hash, player, epoch, n, status, score, minute, moves
        FROM unnest(dealt);
    END IF;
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
                WHERE t.name = g.tournament AND (t.closed IS NOT NULL OR t.closes <= moment AND NOT EXISTS (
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
CREATE OR REPLACE FUNCTION oldest_writer_schema() RETURNS integer
         LANGUAGE sql IMMUTABLE AS 'SELECT 3';
