-- Hints, the best casual games, bans and erasures.

ALTER TABLE games ADD COLUMN hints integer;
CREATE INDEX ended_casual_games ON games (finished, serial)
    WHERE tournament IS NULL AND finished IS NOT NULL;
CREATE INDEX players_seeds ON games (player, seed, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_tournaments ON entrants (player);

CREATE TABLE casual_scores (
    serial INTEGER PRIMARY KEY,
    seed text,
    variant text,
    player text,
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
    target text PRIMARY KEY,
    number bigint NOT NULL UNIQUE,
    until double precision,
    reason text,
    changed double precision NOT NULL
);

CREATE TABLE erasures (player text PRIMARY KEY, ended_before bigint NOT NULL);

-- After one row has changed, the player's former best is first, second or gone.
CREATE TRIGGER keep_casual_score AFTER UPDATE OF status ON games FOR EACH ROW
WHEN ((NEW.status <> 'playing' OR OLD.status <> 'playing')
    AND OLD.tournament IS NULL AND OLD.player IS NOT NULL) BEGIN 
    DELETE FROM casual_scores WHERE serial = OLD.serial;
    INSERT INTO casual_scores SELECT serial, seed, variant, player, score, n, 0 FROM games
    WHERE serial = OLD.serial AND status <> 'playing';
    UPDATE casual_scores SET is_best = CASE WHEN serial = (
    SELECT serial FROM casual_scores
    WHERE seed = OLD.seed AND variant = OLD.variant AND player = OLD.player
    ORDER BY score DESC, n, serial LIMIT 1) THEN 1 ELSE 0 END
    WHERE serial IN (
    SELECT serial FROM casual_scores
    WHERE seed = OLD.seed AND variant = OLD.variant AND player = OLD.player
    ORDER BY score DESC, n, serial LIMIT 2); END;
CREATE TRIGGER drop_casual_score AFTER DELETE ON games FOR EACH ROW
WHEN (OLD.status <> 'playing' AND OLD.tournament IS NULL AND OLD.player IS NOT NULL) BEGIN 
    DELETE FROM casual_scores WHERE serial = OLD.serial;
    INSERT INTO casual_scores SELECT serial, seed, variant, player, score, n, 0 FROM games
    WHERE serial = OLD.serial AND status <> 'playing';
    UPDATE casual_scores SET is_best = CASE WHEN serial = (
    SELECT serial FROM casual_scores
    WHERE seed = OLD.seed AND variant = OLD.variant AND player = OLD.player
    ORDER BY score DESC, n, serial LIMIT 1) THEN 1 ELSE 0 END
    WHERE serial IN (
    SELECT serial FROM casual_scores
    WHERE seed = OLD.seed AND variant = OLD.variant AND player = OLD.player
    ORDER BY score DESC, n, serial LIMIT 2); END;
