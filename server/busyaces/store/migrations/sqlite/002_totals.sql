-- Each entrant's totals, which a trigger keeps as blind games end.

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
    tournament text NOT NULL,
    player text NOT NULL,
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

CREATE TRIGGER count_ended_game AFTER UPDATE OF status ON games FOR EACH ROW
WHEN (NEW.status <> 'playing' AND OLD.status = 'playing'
    AND NEW.tournament IS NOT NULL AND NEW.sequence IS NULL) BEGIN 
    INSERT INTO totals VALUES (
        NEW.tournament, NEW.player, NEW.attempt, 1,
        CASE WHEN NEW.status = 'won' THEN 1 ELSE 0 END, NEW.score, NEW.n,
        CASE WHEN NEW.status <> 'won' THEN 0 WHEN NEW.n < 500 THEN NEW.n ELSE 500 END, 0)
    ON CONFLICT (tournament, player, attempt) DO UPDATE
    SET played = totals.played + 1, wins = totals.wins + excluded.wins,
        score = totals.score + excluded.score, moves = totals.moves + excluded.moves,
        winning_moves = totals.winning_moves + excluded.winning_moves; END;
