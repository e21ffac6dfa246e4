-- Games, players, tournaments and the heartbeat.

CREATE TABLE games (
    serial INTEGER PRIMARY KEY,
    id text NOT NULL UNIQUE,
    seed text NOT NULL,
    variant text NOT NULL,
    key_hash blob,
    player text,
    tournament text,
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
    moves blob NOT NULL
);
CREATE UNIQUE INDEX one_try_a_deal ON games (tournament, player, attempt, deal)
    WHERE tournament IS NOT NULL;
CREATE INDEX casual_games ON games (serial) WHERE tournament IS NULL;
CREATE INDEX live_games ON games (serial) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX idle_games ON games (touched) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX timed_games ON games (deadline) WHERE deadline IS NOT NULL AND status = 'playing';
CREATE INDEX players_games ON games (player, serial) WHERE player IS NOT NULL;

CREATE TABLE players (name text PRIMARY KEY, token_hash blob NOT NULL);

CREATE TABLE tournaments (
    name text PRIMARY KEY,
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
    tournament text NOT NULL,
    player text NOT NULL,
    attempt integer NOT NULL,
    removed integer NOT NULL,
    PRIMARY KEY (tournament, player)
);

CREATE TABLE open_seeds (
    seed text NOT NULL,
    tournament text NOT NULL,
    deal integer NOT NULL,
    PRIMARY KEY (seed, tournament)
);

CREATE TABLE heartbeat (uptime double precision NOT NULL);
INSERT INTO heartbeat VALUES (0);

CREATE TABLE log (serial INTEGER PRIMARY KEY, batch blob NOT NULL);
