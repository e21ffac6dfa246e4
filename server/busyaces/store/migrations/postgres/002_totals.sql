-- Each entrant's totals, which a trigger keeps as blind games end.

LOCK TABLE games, players, tournaments, entrants, open_seeds, heartbeat;
ALTER TABLE tournaments ADD COLUMN prepared integer NOT NULL DEFAULT 1;
ALTER TABLE tournaments ADD COLUMN extra text NOT NULL DEFAULT '{}';

DROP INDEX players_games;
CREATE INDEX players_casual_games ON games (player, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_unfinished_games ON games (player, serial)
    WHERE player IS NOT NULL AND status = 'playing' AND sequence IS NULL;
CREATE INDEX unfinished_tournament_games ON games (tournament, sequence, player)
    WHERE tournament IS NOT NULL AND status = 'playing';
CREATE INDEX seeds_in_order ON open_seeds (tournament, deal);

CREATE TABLE totals (
    tournament text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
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

CREATE FUNCTION count_ended_game() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN 
    INSERT INTO totals VALUES (
        NEW.tournament, NEW.player, NEW.attempt, 1,
        CASE WHEN NEW.status = 'won' THEN 1 ELSE 0 END, NEW.score, NEW.n,
        CASE WHEN NEW.status <> 'won' THEN 0 WHEN NEW.n < 500 THEN NEW.n ELSE 500 END, 0)
    ON CONFLICT (tournament, player, attempt) DO UPDATE
    SET played = totals.played + 1, wins = totals.wins + excluded.wins,
        score = totals.score + excluded.score, moves = totals.moves + excluded.moves,
        winning_moves = totals.winning_moves + excluded.winning_moves; RETURN NULL; END
$$;

CREATE TRIGGER count_ended_game AFTER UPDATE OF status ON games FOR EACH ROW
WHEN (NEW.status <> 'playing' AND OLD.status = 'playing'
    AND NEW.tournament IS NOT NULL AND NEW.sequence IS NULL)
EXECUTE FUNCTION count_ended_game();

CREATE FUNCTION oldest_writer_schema() RETURNS integer LANGUAGE sql IMMUTABLE AS 'SELECT 2';
CREATE FUNCTION refuse_older_node() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the store has been upgraded by a newer busyaces: upgrade this node too';
END
$$;

CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON games FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON players FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON tournaments FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON entrants FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON open_seeds FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR UPDATE OR DELETE ON heartbeat FOR EACH STATEMENT
WHEN (current_setting('application_name') = 'busyaces'
    AND coalesce(current_setting('busyaces.schema', true), '1')::integer < oldest_writer_schema())
EXECUTE FUNCTION refuse_older_node();
