"""The tables, as numbered migrations. A released migration is never edited: add another."""

from busyaces.store import game_rows, tournament_rows
from busyaces.store.errors import StoreError
from busyaces.tournament.rulings import Ruling

_FIRST = """
CREATE TABLE games (
    serial {serial},
    id {name} NOT NULL UNIQUE,
    seed {name} NOT NULL,
    variant text NOT NULL,
    key_hash {bytes},
    player {name},
    tournament {name},
    attempt integer,
    deal integer,
    sequence bigint,
    epoch bigint NOT NULL,
    n integer NOT NULL,
    status text NOT NULL,
    score integer NOT NULL,
    reason text,
    deadline double precision,
    finished bigint,
    touched bigint NOT NULL,
    moves {bytes} NOT NULL
){roomy};
CREATE UNIQUE INDEX one_try_a_deal ON games (tournament, player, attempt, deal)
    WHERE tournament IS NOT NULL;
CREATE INDEX casual_games ON games (serial) WHERE tournament IS NULL;
CREATE INDEX live_games ON games (serial) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX idle_games ON games (touched) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX timed_games ON games (deadline) WHERE deadline IS NOT NULL AND status = 'playing';
CREATE INDEX players_games ON games (player, serial) WHERE player IS NOT NULL;

CREATE TABLE players (name {name} PRIMARY KEY, token_hash {bytes} NOT NULL);

CREATE TABLE tournaments (
    name {name} PRIMARY KEY,
    kind text NOT NULL,
    variant text NOT NULL,
    entry text NOT NULL,
    deals integer NOT NULL,
    dealing text,
    attempts integer NOT NULL,
    clock double precision,
    closes double precision,
    secret text,
    closed double precision,
    digest text,
    submissions bigint NOT NULL DEFAULT 0,
    seeds text
);
CREATE INDEX unpublished ON tournaments (name) WHERE digest IS NULL;

CREATE TABLE entrants (
    tournament {name} NOT NULL,
    player {name} NOT NULL,
    attempt integer NOT NULL,
    removed integer NOT NULL,
    PRIMARY KEY (tournament, player)
);

CREATE TABLE open_seeds (
    seed {name} NOT NULL,
    tournament {name} NOT NULL,
    deal integer NOT NULL,
    PRIMARY KEY (seed, tournament)
);

CREATE TABLE heartbeat (uptime double precision NOT NULL);
INSERT INTO heartbeat VALUES (0);
"""

_SECOND = """
ALTER TABLE tournaments ADD COLUMN prepared integer NOT NULL DEFAULT 1;
ALTER TABLE tournaments ADD COLUMN extra text NOT NULL DEFAULT '{{}}';

DROP INDEX players_games;
CREATE INDEX players_casual_games ON games (player, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_unfinished_games ON games (player, serial)
    WHERE player IS NOT NULL AND status = 'playing' AND sequence IS NULL;
CREATE INDEX unfinished_tournament_games ON games (tournament, sequence, player)
    WHERE tournament IS NOT NULL AND status = 'playing';
CREATE INDEX seeds_in_order ON open_seeds (tournament, deal);

CREATE TABLE totals (
    tournament {name} NOT NULL,
    player {name} NOT NULL,
    attempt integer NOT NULL,
    played bigint NOT NULL,
    wins bigint NOT NULL,
    score bigint NOT NULL,
    moves bigint NOT NULL,
    winning_moves bigint NOT NULL,
    sequence bigint NOT NULL,
    PRIMARY KEY (tournament, player, attempt)
);
INSERT INTO totals
SELECT tournament, player, attempt, count(*), count(CASE WHEN status = 'won' THEN 1 END),
    sum(score), sum(n), sum(CASE WHEN status <> 'won' THEN 0 WHEN n < 500 THEN n ELSE 500 END),
    coalesce(max(sequence), 0)
FROM games WHERE tournament IS NOT NULL AND (sequence IS NOT NULL OR status <> 'playing')
GROUP BY 1, 2, 3;
"""
_WHEN_A_BLIND_GAME_ENDS = """
CREATE TRIGGER count_ended_game AFTER UPDATE OF status ON games FOR EACH ROW
WHEN (NEW.status <> 'playing' AND OLD.status = 'playing'
    AND NEW.tournament IS NOT NULL AND NEW.sequence IS NULL)"""
_COUNT_ENDED_GAME = """
    INSERT INTO totals VALUES (
        NEW.tournament, NEW.player, NEW.attempt, 1,
        CASE WHEN NEW.status = 'won' THEN 1 ELSE 0 END, NEW.score, NEW.n,
        CASE WHEN NEW.status <> 'won' THEN 0 WHEN NEW.n < 500 THEN NEW.n ELSE 500 END, 0)
    ON CONFLICT (tournament, player, attempt) DO UPDATE
    SET played = totals.played + 1, wins = totals.wins + excluded.wins,
        score = totals.score + excluded.score, moves = totals.moves + excluded.moves,
        winning_moves = totals.winning_moves + excluded.winning_moves;"""

SQLITE_LOG = "CREATE TABLE log (serial INTEGER PRIMARY KEY, batch blob NOT NULL);"
_THIRD = """
ALTER TABLE games ADD COLUMN dealt bigint;
ALTER TABLE games ADD COLUMN moved bigint;

ALTER TABLE tournaments ADD COLUMN parent {name};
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
    tournament {name} NOT NULL,
    player {name} NOT NULL,
    attempt integer NOT NULL,
    deal integer NOT NULL,
    seed {name} NOT NULL,
    PRIMARY KEY (tournament, player, attempt, deal)
);

CREATE TABLE rulings (
    tournament {name} NOT NULL,
    number integer NOT NULL,
    time double precision NOT NULL,
    action text NOT NULL,
    player {name},
    round integer,
    change text,
    reason text,
    PRIMARY KEY (tournament, number)
);
"""

_FOURTH = """
ALTER TABLE games ADD COLUMN hints integer;
CREATE INDEX ended_casual_games ON games (finished, serial)
    WHERE tournament IS NULL AND finished IS NOT NULL;
CREATE INDEX players_seeds ON games (player, seed, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_tournaments ON entrants (player);

CREATE TABLE casual_scores (
    serial {serial} PRIMARY KEY,
    seed {name},
    variant text,
    player {name},
    score integer,
    n integer,
    is_best integer
);
INSERT INTO casual_scores
SELECT serial, seed, variant, player, score, n, CASE
    WHEN row_number() OVER (PARTITION BY seed, variant, player ORDER BY score DESC, n, serial) = 1
    THEN 1 ELSE 0 END
FROM games WHERE player IS NOT NULL AND tournament IS NULL AND status <> 'playing';
CREATE INDEX players_scores ON casual_scores (seed, variant, player, score DESC, n, serial);
CREATE INDEX best_scores ON casual_scores (seed, variant, score DESC, n, serial) WHERE is_best = 1;

CREATE TABLE bans (
    target {name} PRIMARY KEY,
    number bigint NOT NULL UNIQUE,
    until double precision,
    reason text,
    changed double precision NOT NULL
);

CREATE TABLE erasures (player {name} PRIMARY KEY, ended_before bigint NOT NULL);
"""
_WHEN_A_CASUAL_GAME_ENDS_OR_GOES_ON = """
CREATE TRIGGER keep_casual_score AFTER UPDATE OF status ON games FOR EACH ROW
WHEN ((NEW.status <> 'playing' OR OLD.status <> 'playing')
    AND OLD.tournament IS NULL AND OLD.player IS NOT NULL)"""
_WHEN_A_CASUAL_GAME_IS_ERASED = """
CREATE TRIGGER drop_casual_score AFTER DELETE ON games FOR EACH ROW
WHEN (OLD.status <> 'playing' AND OLD.tournament IS NULL AND OLD.player IS NOT NULL)"""
_THEIR_TOP_SCORES = """
    SELECT serial FROM casual_scores
    WHERE seed = OLD.seed AND variant = OLD.variant AND player = OLD.player
    ORDER BY score DESC, n, serial LIMIT"""
# After one row has changed, the player's former best is first, second or gone.
_KEEP_CASUAL_SCORE = f"""
    DELETE FROM casual_scores WHERE serial = OLD.serial;
    INSERT INTO casual_scores SELECT serial, seed, variant, player, score, n, 0 FROM games
    WHERE serial = OLD.serial AND status <> 'playing';
    UPDATE casual_scores SET is_best = CASE WHEN serial = ({_THEIR_TOP_SCORES} 1) THEN 1 ELSE 0 END
    WHERE serial IN ({_THEIR_TOP_SCORES} 2);"""

SQLITE = (
    _FIRST.format(serial="INTEGER PRIMARY KEY", name="text", bytes="blob", roomy="") + SQLITE_LOG,
    _SECOND.format(name="text") + f"{_WHEN_A_BLIND_GAME_ENDS} BEGIN {_COUNT_ENDED_GAME} END;",
    _THIRD.format(name="text"),
    _FOURTH.format(serial="INTEGER", name="text")
    + f"{_WHEN_A_CASUAL_GAME_ENDS_OR_GOES_ON} BEGIN {_KEEP_CASUAL_SCORE} END;"
    + f"{_WHEN_A_CASUAL_GAME_IS_ERASED} BEGIN {_KEEP_CASUAL_SCORE} END;",
)

# One call, so one round trip, for a whole batch. It gives back the games that it did not write.
_COMMIT_BATCH = """
CREATE FUNCTION commit_batch(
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
            finished = CASE WHEN b.status <> 'playing' THEN floor(moment) END
        FROM unnest(ids, epochs, expected, added, ns, statuses, scores, reasons, deadlines)
            WITH ORDINALITY AS b (id, epoch, expected, added, n, status, score, reason, deadline, i)
        WHERE g.id = b.id AND g.epoch = b.epoch AND g.n = b.expected
            AND (g.status = 'playing' OR g.status = 'lost' AND b.n > g.n)
            AND (b.n > g.n OR b.status <> g.status OR b.deadline > g.deadline)
            AND (g.tournament IS NULL OR NOT EXISTS (
                SELECT FROM tournaments t
                WHERE t.name = g.tournament AND (t.closed IS NOT NULL OR t.closes <= moment)))
        RETURNING b.i
    )
    SELECT coalesce(array_agg(i), '{}') INTO written FROM done;
    IF cardinality(written) < cardinality(ids) THEN
        RETURN QUERY
        SELECT b.i, g.epoch, g.n, g.status,
            coalesce(t.closed IS NOT NULL OR t.closes <= moment, false)
        FROM (SELECT generate_subscripts(ids, 1)::bigint EXCEPT SELECT unnest(written)) AS b (i)
        LEFT JOIN games g ON g.id = ids[b.i]
        LEFT JOIN tournaments t ON t.name = g.tournament;
    END IF;
END
$$;
"""

# From schema 3 on, it also honours an entrant's extension and notes when a game last moved.
_THIRD_COMMIT_BATCH = (
    _COMMIT_BATCH.replace("CREATE FUNCTION", "CREATE OR REPLACE FUNCTION")
    .replace(
        "t.closes <= moment",
        """t.closes <= moment AND NOT EXISTS (
                    SELECT FROM entrants e
                    WHERE e.tournament = g.tournament AND e.player = g.player
                        AND e.closes > moment)""",
    )
    .replace(
        "touched = minute,",
        """touched = minute,
            moved = CASE WHEN b.n > g.n AND g.tournament IS NOT NULL THEN floor(moment)
                ELSE g.moved END,""",
    )
)

# A node of an older release would break rules that it does not know, so its writes are refused.
# That fails its heartbeat too, and so a balancer sends its players to the upgraded nodes.
# A later migration replaces `oldest_writer_schema` to refuse the nodes before it.
_REFUSE_OLDER_NODES = """
CREATE FUNCTION oldest_writer_schema() RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 2';
CREATE FUNCTION refuse_older_node() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the store has been upgraded by a newer busyaces: upgrade this node too';
END
$$;
""" + "".join(
    f"""
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON {table} FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();"""
    for table in ("games", "players", "tournaments", "entrants", "open_seeds", "heartbeat")
)

# Each move adds to a game's deadline. An update of an indexed column writes to all of the table's
# indexes, so the index is on a copy that is made once, and so is never later than the deadline.
_INDEX_FIRST_DEADLINE = """
ALTER TABLE games ADD COLUMN first_deadline double precision;
UPDATE games SET first_deadline = deadline WHERE deadline IS NOT NULL AND status = 'playing';
DROP INDEX timed_games;
CREATE INDEX timed_games ON games (first_deadline)
    WHERE first_deadline IS NOT NULL AND status = 'playing';
CREATE FUNCTION keep_first_deadline() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN NEW.first_deadline := NEW.deadline; RETURN NEW; END
$$;
CREATE TRIGGER keep_first_deadline BEFORE INSERT ON games FOR EACH ROW
WHEN (NEW.deadline IS NOT NULL) EXECUTE FUNCTION keep_first_deadline();
"""

POSTGRES = (
    _FIRST.format(
        serial="bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
        name='text COLLATE "C"',  # The digest's order must not depend on a locale.
        bytes="bytea",
        roomy=" WITH (fillfactor = 70)",  # So that a move rewrites no index.
    )
    + _COMMIT_BATCH,
    # Running nodes are locked out first, so that no game ends between the sums and the trigger.
    "LOCK TABLE games, players, tournaments, entrants, open_seeds, heartbeat;"
    + _SECOND.format(name='text COLLATE "C"')
    + f"""
CREATE FUNCTION count_ended_game() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN {_COUNT_ENDED_GAME} RETURN NULL; END
$$;
{_WHEN_A_BLIND_GAME_ENDS} EXECUTE FUNCTION count_ended_game();"""
    + _REFUSE_OLDER_NODES,
    "LOCK TABLE games, tournaments, entrants;"
    + _THIRD.format(name='text COLLATE "C"')
    + _THIRD_COMMIT_BATCH
    + """CREATE OR REPLACE FUNCTION oldest_writer_schema() RETURNS integer
         LANGUAGE sql IMMUTABLE AS 'SELECT 3';""",
    "LOCK TABLE games, entrants;"
    + _FOURTH.format(serial="bigint", name='text COLLATE "C"')
    + _INDEX_FIRST_DEADLINE
    + f"""
CREATE FUNCTION keep_casual_score() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN {_KEEP_CASUAL_SCORE} RETURN NULL; END
$$;
{_WHEN_A_CASUAL_GAME_ENDS_OR_GOES_ON} EXECUTE FUNCTION keep_casual_score();
{_WHEN_A_CASUAL_GAME_IS_ERASED} EXECUTE FUNCTION keep_casual_score();
CREATE OR REPLACE FUNCTION oldest_writer_schema() RETURNS integer
LANGUAGE sql IMMUTABLE AS 'SELECT 4';""",
)

# All that a store holds, but for `totals`, `casual_scores` and `first_deadline`, which follow from
# the games. A test keeps this in step with the migrations.
COLUMNS = {
    "players": ("name", "token_hash"),
    "tournaments": (*tournament_rows.COLUMNS, "submissions"),
    "entrants": ("tournament", "player", "attempt", "removed", "retries", "closes", "prepared"),
    "rulings": ("tournament", *Ruling.__struct_fields__),
    "tight_seeds": ("tournament", "player", "attempt", "deal", "seed"),
    "open_seeds": ("seed", "tournament", "deal"),
    "games": ("serial", "touched", *game_rows.COLUMNS, "hints"),
    "bans": ("target", "number", "until", "reason", "changed"),
    "erasures": ("player", "ended_before"),
    "heartbeat": ("uptime",),
}


def pending(migrations: tuple[str, ...], version: int, store: str) -> tuple[str, ...]:
    if version > len(migrations):
        raise StoreError(
            f"{store} has schema {version}, which is newer than this busyaces knows "
            f"({len(migrations)}): upgrade busyaces"
        )
    return migrations[version:]
