-- Schema 4, as a killed server left it: the log holds moves, and the mark of a deleted game.
PRAGMA application_id = 1094927699;
PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE bans (
    target text PRIMARY KEY,
    number bigint NOT NULL UNIQUE,
    until double precision,
    reason text,
    changed double precision NOT NULL
);
INSERT INTO "bans" VALUES('eve',1,NULL,'floods',1.79819490072741818434e+09);
CREATE TABLE casual_scores (
    serial INTEGER PRIMARY KEY,
    seed text,
    variant text,
    player text,
    score integer,
    n integer,
    is_best integer
);
INSERT INTO "casual_scores" VALUES(1,'1','classic','ada',104,326,1);
INSERT INTO "casual_scores" VALUES(6,'2','classic','ada',0,1,1);
CREATE TABLE entrants (
    tournament text NOT NULL,
    player text NOT NULL,
    attempt integer NOT NULL,
    removed integer NOT NULL, retries integer NOT NULL DEFAULT 0, closes double precision, prepared integer NOT NULL DEFAULT 1,
    PRIMARY KEY (tournament, player)
);
INSERT INTO "entrants" VALUES('past','ada',1,0,0,NULL,1);
INSERT INTO "entrants" VALUES('cup','ada',1,0,0,NULL,1);
INSERT INTO "entrants" VALUES('o','ada',1,0,0,NULL,1);
INSERT INTO "entrants" VALUES('league','ada',1,0,0,NULL,1);
INSERT INTO "entrants" VALUES('league.1','ada',1,0,0,221889974400.0,1);
INSERT INTO "entrants" VALUES('league.2','ada',1,0,0,NULL,1);
CREATE TABLE erasures (player text PRIMARY KEY, ended_before bigint NOT NULL);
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
, dealt bigint, moved bigint, hints integer);
INSERT INTO "games" VALUES(1,'ga3520a6a3d5cfa8542','1','classic',X'62F2E5D98263C863DC91775D6AD23754405FD49EEB1FF2BE0710AE167863B2D9','ada',NULL,NULL,NULL,NULL,1,326,'won',104,NULL,NULL,1798168433,1798168440,X'D0D00BD003D0D0D0D007D002D0D0D00AD0D000D00CD0D000D0D0D009D0D0D0D06B06D0001060D001D03637036706362B0321020206D0D000D000D007D0D00050D0D0D000D0D001D003D0D008D0D0D004D0D0D0D0D000D0C5C70C57353656131535631351536513615165640654151454313515313403001451540500C0D0D009D0D0D00AD0D0D0D00707D000D003D000D0D0D0D000D0D00060D0D00BD0002020D0D0D0D000D000D002D0D000D006D00CD0D05605D0D0D02C02D009D01404D000313212A1A3AC0A00D000707070707070707070D000D000D000A007000A3C1CB1B313B1B51531351591939B9C09BC0B3C030A1C01070000C0C0C0C0900A0100696A9AC6C9C0C069767C076C969C09070802030001005000A0A0A07000405040504050405040304030402040204020402040700000A0A000B00060C0C0C0C00090101010808080',NULL,NULL,NULL);
INSERT INTO "games" VALUES(2,'g88613f454343b44f1e','t845df8b8c1ac6d1f857b44c50c0c8f5d','classic',NULL,'ada','past',1,1,NULL,1,1,'timeout',1,'closed',NULL,1798168433,1798168440,X'D0',NULL,NULL,NULL);
INSERT INTO "games" VALUES(3,'g9b3f34a75c2b7e7d1b','tc8609df7917b70488227f167d1953b46','classic',NULL,'ada','cup',1,1,NULL,3,2,'playing',0,NULL,NULL,NULL,1798183380,X'D0D0',NULL,1798180920,NULL);
INSERT INTO "games" VALUES(4,'ge9412cc79ce90bc890','9','classic',NULL,'ada','o',1,1,1,1,1,'playing',1,NULL,NULL,1798168433,1798168440,X'D0',NULL,NULL,NULL);
INSERT INTO "games" VALUES(5,'g73ed25043fcb11f6fc','1','soft',X'50D976C2826D997649EFAEA8B128ACC28C5A4AEC090F5065FB519BB22D91FCD4','ada',NULL,NULL,NULL,NULL,3,6,'playing',1,NULL,NULL,NULL,1798183380,X'D0D0D003F23BE0',NULL,NULL,NULL);
INSERT INTO "games" VALUES(6,'g49d523c901aeb870f4','2','classic',X'2E80C0AC257A025F7CD130FBFAFD4616AA5736E861E448D2F1FA653AA3BD1031','ada',NULL,NULL,NULL,NULL,1,1,'resigned',0,NULL,NULL,1798194900,1798194960,X'D0',NULL,NULL,1);
INSERT INTO "games" VALUES(7,'g9e9558e08c50ae70eb','3','classic',X'44319D4065F18E3AD4089EFC5F80FCECDD3D10EA6A799D33B059884C4EA2D605','ada',NULL,NULL,NULL,NULL,1,0,'playing',0,NULL,NULL,NULL,1798194960,X'',NULL,NULL,NULL);
CREATE TABLE heartbeat (uptime double precision NOT NULL);
INSERT INTO "heartbeat" VALUES(3.38832971999863730161e-01);
CREATE TABLE log (serial INTEGER PRIMARY KEY, batch blob NOT NULL);
INSERT INTO "log" VALUES(1,X'92CE6B2DDF789196B36761333532306136613364356366613835343200C480D0D00BD003D0D0D0D007D002D0D0D00AD0D000D00CD0D000D0D0D009D0D0D0D06B06D0001060D001D03637036706362B0321020206D0D000D000D007D0D00050D0D0D000D0D001D003D0D008D0D0D004D0D0D0D0D000D0C5C70C57353656131535631351536513615165640654151454313515313403001451540500C0D0D009CC800FC0');
INSERT INTO "log" VALUES(2,X'92CE6B2DDF789196B367613335323061366133643563666138353432CC80C480D0D0D00AD0D0D0D00707D000D003D000D0D0D0D000D0D00060D0D00BD0002020D0D0D0D000D000D002D0D000D006D00CD0D05605D0D0D02C02D009D01404D000313212A1A3AC0A00D000707070707070707070D000D000D000A007000A3C1CB1B313B1B51531351591939B9C09BC0B3C030A1C01070000C0C0C0C0900A010069CD010033C0');
INSERT INTO "log" VALUES(3,X'92CE6B2DDF789196B36738383631336634353433343362343466316500C401D00101C0');
INSERT INTO "log" VALUES(4,X'92CE6B2DDF789196B36739623366333461373563326237653764316200C401D00100C0');
INSERT INTO "log" VALUES(5,X'92CE6B2DDF789196B36737336564323530343366636231316636666300C407D0D0D003F23BE00601C0');
INSERT INTO "log" VALUES(6,X'92CE6B2E10749196B36739623366333461373563326237653764316201C401D00200C0');
INSERT INTO "log" VALUES(7,X'92CE6B2E19D49196B36739623366333461373563326237653764316202C401D00300C0');
INSERT INTO "log" VALUES(8,X'92CE6B2E47109196B36734396435323363393031616562383730663400C401D00100C0');
INSERT INTO "log" VALUES(9,X'92CE6B2E47109196B36739653935353865303863353061653730656200C402D0D00200C0');
INSERT INTO "log" VALUES(10,X'92CE6B2E47109196B36739363462366163393430376666363936616200C401D00102C0');
INSERT INTO "log" VALUES(11,X'92CE6B2E47109196B36739363462366163393430376666363936616200C4000000C0');
CREATE TABLE open_seeds (
    seed text NOT NULL,
    tournament text NOT NULL,
    deal integer NOT NULL,
    PRIMARY KEY (seed, tournament)
);
INSERT INTO "open_seeds" VALUES('9','o',1);
CREATE TABLE players (name text PRIMARY KEY, token_hash blob NOT NULL);
INSERT INTO "players" VALUES('ada',X'358B28DAB60F69F3CFBD7C1272EC428853C6CB3046E5AEA31BAD3D25C17A9498');
INSERT INTO "players" VALUES('eve',X'EB05CBBB77D0508F809CB06ABC742EB22D2B0DD494C2EED496FC0A8A40F00DBD');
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
INSERT INTO "rulings" VALUES('league',1,1798183357.0,'extend','ada',1,'closes=9001-06-01T00:00:00Z','ill');
CREATE TABLE tight_seeds (
    tournament text NOT NULL,
    player text NOT NULL,
    attempt integer NOT NULL,
    deal integer NOT NULL,
    seed text NOT NULL,
    PRIMARY KEY (tournament, player, attempt, deal)
);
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
INSERT INTO "totals" VALUES('o','ada',1,1,0,1,1,0,1);
INSERT INTO "totals" VALUES('past','ada',1,1,0,1,1,0,0);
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
, prepared integer NOT NULL DEFAULT 1, extra text NOT NULL DEFAULT '{}', parent text, round integer, extended_until double precision, deleted integer NOT NULL DEFAULT 0);
INSERT INTO "tournaments" VALUES('past','blind','classic','anyone',2,'private',1,NULL,NULL,'74179fe51eea2e98165e8239a4494c191e12f9bca1d0aa12b76e7057490baf16',1798168433.0,'fa363bc1b3fc0cfb679394bf952ecb817bd6ba954626dbc194ba4973878bb9bc',0,NULL,1,'{}',NULL,NULL,NULL,0);
INSERT INTO "tournaments" VALUES('cup','blind','classic','anyone',2,'private',1,NULL,NULL,'cbf126f259c2c4d6a75989789b00ce040d73e6e858d1a5cc9b121d6c44ea4336',NULL,NULL,0,NULL,1,'{}',NULL,NULL,NULL,0);
INSERT INTO "tournaments" VALUES('o','open','classic','anyone',1,NULL,1,NULL,NULL,NULL,NULL,NULL,1,'9',1,'{}',NULL,NULL,NULL,0);
INSERT INTO "tournaments" VALUES('league','blind','classic','invite',1,'shared',1,NULL,221908636800.0,NULL,NULL,NULL,0,NULL,1,'{"rank":"wins","pool":"any","opens":"9000-01-01T00:00:00Z","rounds":2,"every":31622400.0,"count":"all","commitment":"319734366e8e00977f0c9c1e05bfa734cd295cced5aabd2a3a31cf060533587d","skipped":false,"must_unlist":false,"version":"553c110d6414780a"}',NULL,NULL,221889974400.0,0);
INSERT INTO "tournaments" VALUES('league.1','blind','classic','invite',1,'shared',1,NULL,221877014400.0,'c4e4d0cb3f30b0c3888147f0b1c27fb3922c9dff4fa26125caddd2f8d84d7d78',NULL,NULL,0,NULL,1,'{"rank":"wins","pool":"any","opens":"9000-01-01T00:00:00Z","rounds":null,"every":null,"count":"all","commitment":"e5328a307bbf7d357c37e637aa7c28967f115957c6131574b5ad15a3773b9df0","skipped":false,"must_unlist":false,"version":"721becf76c210726"}','league',1,221889974400.0,0);
INSERT INTO "tournaments" VALUES('league.2','blind','classic','invite',1,'shared',1,NULL,221908636800.0,'dd88eee3d29d58e07ca86344e04a27e62e112df2cffdb07189958e4c2977eb95',NULL,NULL,0,NULL,1,'{"rank":"wins","pool":"any","opens":"9001-01-02T00:00:00Z","rounds":null,"every":null,"count":"all","commitment":"1c911dd779bf1a136f694f68979ef93ead896d39cf37e33a1acd664cbc4cb1bd","skipped":false,"must_unlist":false,"version":"4cf0e1a9403eeebc"}','league',2,NULL,0);
CREATE UNIQUE INDEX one_try_a_deal ON games (tournament, player, attempt, deal)
    WHERE tournament IS NOT NULL;
CREATE INDEX casual_games ON games (serial) WHERE tournament IS NULL;
CREATE INDEX live_games ON games (serial) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX idle_games ON games (touched) WHERE tournament IS NULL AND status = 'playing';
CREATE INDEX timed_games ON games (deadline) WHERE deadline IS NOT NULL AND status = 'playing';
CREATE INDEX unpublished ON tournaments (name) WHERE digest IS NULL;
CREATE INDEX players_casual_games ON games (player, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_unfinished_games ON games (player, serial)
    WHERE player IS NOT NULL AND status = 'playing' AND sequence IS NULL;
CREATE INDEX unfinished_tournament_games ON games (tournament, sequence, player)
    WHERE tournament IS NOT NULL AND status = 'playing';
CREATE INDEX seeds_in_order ON open_seeds (tournament, deal);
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
CREATE INDEX rounds_in_order ON tournaments (parent, round) WHERE parent IS NOT NULL;
CREATE INDEX listed_tournaments ON tournaments (name) WHERE parent IS NULL AND deleted = 0;
CREATE INDEX unprepared_entrants ON entrants (tournament) WHERE prepared = 0;
CREATE INDEX ended_casual_games ON games (finished, serial)
    WHERE tournament IS NULL AND finished IS NOT NULL;
CREATE INDEX players_seeds ON games (player, seed, serial)
    WHERE player IS NOT NULL AND tournament IS NULL;
CREATE INDEX players_tournaments ON entrants (player);
CREATE INDEX players_scores ON casual_scores (seed, variant, player, score DESC, n, serial);
CREATE INDEX best_scores ON casual_scores (seed, variant, score DESC, n, serial) WHERE is_best = 1;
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
COMMIT;
