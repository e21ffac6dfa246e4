-- Rounds, extensions, tight deals and rulings.

ALTER TABLE games ADD COLUMN dealt bigint;
ALTER TABLE games ADD COLUMN moved bigint;

ALTER TABLE tournaments ADD COLUMN parent text;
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
    tournament text NOT NULL,
    player text NOT NULL,
    attempt integer NOT NULL,
    deal integer NOT NULL,
    seed text NOT NULL,
    PRIMARY KEY (tournament, player, attempt, deal)
);

CREATE TABLE rulings (
    tournament text NOT NULL,
    number integer NOT NULL,
    time double precision NOT NULL,
    action text NOT NULL,
    player text,
    round integer,
    change text,
    reason text,
    PRIMARY KEY (tournament, number)
);
