SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.games (
    serial bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    seed text NOT NULL COLLATE pg_catalog."C",
    variant text NOT NULL,
    key_hash bytea,
    player text COLLATE pg_catalog."C",
    tournament text COLLATE pg_catalog."C",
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
    moves bytea NOT NULL,
    dealt bigint,
    moved bigint,
    hints integer,
    first_deadline double precision
)
WITH (fillfactor='70');
CREATE FUNCTION public.commit_batch(gate bigint, moment double precision, minute bigint, dealt public.games[], ids text[], epochs bigint[], expected integer[], added bytea[], ns integer[], statuses text[], scores integer[], reasons text[], deadlines double precision[]) RETURNS TABLE(place bigint, has_epoch bigint, has_n integer, has_status text, is_over boolean)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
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
CREATE FUNCTION public.count_ended_game() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.keep_casual_score() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
BEGIN 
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
    ORDER BY score DESC, n, serial LIMIT 2); RETURN NULL; END
$$;
CREATE FUNCTION public.keep_first_deadline() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN NEW.first_deadline := NEW.deadline; RETURN NEW; END
$$;
CREATE FUNCTION public.oldest_writer_schema() RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$SELECT 4$$;
CREATE FUNCTION public.refuse_older_node() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE 'the store has been upgraded by a newer busyaces: upgrade this node too';
END
$$;
CREATE TABLE public.bans (
    target text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    until double precision,
    reason text,
    changed double precision NOT NULL
);
CREATE TABLE public.casual_scores (
    serial bigint NOT NULL,
    seed text COLLATE pg_catalog."C",
    variant text,
    player text COLLATE pg_catalog."C",
    score integer,
    n integer,
    is_best integer
);
CREATE TABLE public.entrants (
    tournament text NOT NULL COLLATE pg_catalog."C",
    player text NOT NULL COLLATE pg_catalog."C",
    attempt integer NOT NULL,
    removed integer NOT NULL,
    retries integer DEFAULT 0 NOT NULL,
    closes double precision,
    prepared integer DEFAULT 1 NOT NULL
);
CREATE TABLE public.erasures (
    player text NOT NULL COLLATE pg_catalog."C",
    ended_before bigint NOT NULL
);
ALTER TABLE public.games ALTER COLUMN serial ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.games_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.heartbeat (
    uptime double precision NOT NULL
);
CREATE TABLE public.migrations (
    version integer NOT NULL
);
CREATE TABLE public.open_seeds (
    seed text NOT NULL COLLATE pg_catalog."C",
    tournament text NOT NULL COLLATE pg_catalog."C",
    deal integer NOT NULL
);
CREATE TABLE public.players (
    name text NOT NULL COLLATE pg_catalog."C",
    token_hash bytea NOT NULL
);
CREATE TABLE public.rulings (
    tournament text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    "time" double precision NOT NULL,
    action text NOT NULL,
    player text COLLATE pg_catalog."C",
    round integer,
    change text,
    reason text
);
CREATE TABLE public.tight_seeds (
    tournament text NOT NULL COLLATE pg_catalog."C",
    player text NOT NULL COLLATE pg_catalog."C",
    attempt integer NOT NULL,
    deal integer NOT NULL,
    seed text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.totals (
    tournament text NOT NULL COLLATE pg_catalog."C",
    player text NOT NULL COLLATE pg_catalog."C",
    attempt integer NOT NULL,
    played bigint NOT NULL,
    wins bigint NOT NULL,
    score bigint NOT NULL,
    moves bigint NOT NULL,
    winning_moves bigint NOT NULL,
    sequence bigint NOT NULL
);
CREATE TABLE public.tournaments (
    name text NOT NULL COLLATE pg_catalog."C",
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
    submissions bigint DEFAULT 0 NOT NULL,
    seeds text,
    prepared integer DEFAULT 1 NOT NULL,
    extra text DEFAULT '{}'::text NOT NULL,
    parent text COLLATE pg_catalog."C",
    round integer,
    extended_until double precision,
    deleted integer DEFAULT 0 NOT NULL
);
INSERT INTO public.bans VALUES ('troll', 1, NULL, 'floods the server', 1798600041.0554173);
INSERT INTO public.bans VALUES ('203.0.113.0/24', 2, 32474800800, NULL, 1798600041.0901892);
INSERT INTO public.casual_scores VALUES (1, '1', 'classic', 'ada', 104, 326, 1);
INSERT INTO public.entrants VALUES ('timed-done', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed-done', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed-done', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed-done', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries-done', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries-done', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries-done', 'bob', 2, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries-done', 'cy', 1, 1, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.1', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.2', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.1', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.2', 'bob', 2, 0, 1, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.1', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.2', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('timed', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries', 'bob', 2, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('tries', 'cy', 1, 1, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.1', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.2', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.1', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.1', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.2', 'bob', 2, 0, 1, NULL, 1);
INSERT INTO public.entrants VALUES ('league', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.1', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.2', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league.2', 'cy', 1, 0, 0, 32477220000, 1);
INSERT INTO public.entrants VALUES ('open-done', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open-done', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open-done', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open-done', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('open', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('short-done', 'ada', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('short-done', 'bob', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('short-done', 'cy', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('short-done', 'dee', 1, 0, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done', 'cy', 1, 1, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.1', 'cy', 1, 1, 0, NULL, 1);
INSERT INTO public.entrants VALUES ('league-done.2', 'cy', 1, 1, 0, 32477220000, 1);
INSERT INTO public.games VALUES (2, 'g63891d0443e68ffb7b', 'xmas', 'soft', '\x737fb7b5176eaf738504f5f716267c07643e53ab5f02de8b821706e086bbf94c', NULL, NULL, NULL, NULL, NULL, 1, 2, 'resigned', 1, NULL, NULL, 1798600041, 1798600080, '\xd0e0', NULL, NULL, NULL, NULL);
INSERT INTO public.games VALUES (3, 'gb7547dd085ca298e28', '11', 'classic', '\x8a476e0246522b0e07bda581c508eeb878819d748d3714565d3333488dd0d8c8', 'bob', NULL, NULL, NULL, NULL, 1, 1, 'playing', 0, NULL, NULL, NULL, 1798600080, '\xd0', NULL, NULL, NULL, NULL);
INSERT INTO public.games VALUES (7, 'g26026070d41237e014', 'tc232dbd0f742911ba8319bf7507270fe', 'classic', NULL, 'cy', 'timed-done', 1, 1, NULL, 1, 2, 'timeout', 1, 'closed', 86404.847769637, 1798600070, 1798600080, '\xd0d0', 1798600043, 1798600043, NULL, 86404.841972296);
INSERT INTO public.games VALUES (5, 'g41b88591ca87a4c58e', 'tc232dbd0f742911ba8319bf7507270fe', 'classic', NULL, 'ada', 'timed-done', 1, 1, NULL, 1, 326, 'won', 104, NULL, 86404.341119404, 1798600043, 1798600080, '\x8050d004d007d00040d0d0d0d0d000d0d004d005d008d0b50bd009d0d0d06406d00cd000d000d0d000d0d01801d0d0b10bd0d000d0d005d0d0009090a009d0d006d00090090a2808121b01d0d00c2b02d0ac4a4604d0a68a89a98a8498a49484c8ca8ac8c10cd0d0058108d0c50cd003d0d00a9c09a929424c2ca2a19a21a9626a2a626525a2a525929090d006191060c6c4641610100004d000d0d00cd0d0d0d0d001d0d0003030d0d003d0d000505050505050505050d002d0d005d000d000102020d0d00cd00501020a8a082872750707012502004c31030700c0c0c0c0c00c00d004d0d0d00090d0d0d0004040404040400409290200d00323828308d0230302d004d009d0404008d007d0d00ad009d000d000b0b0b08080d009d009d000c030303030303070707070d001d0005050905090509090a090a09000a020d000601010001010', 1798600041, 1798600043, NULL, 86403.012829161);
INSERT INTO public.games VALUES (1, 'gca4780687da337c3ce', '1', 'classic', '\xff8e257c548d361a9ee880526f3c51602111525331a8a84b490be17cb4654d45', 'ada', NULL, NULL, NULL, NULL, 1, 326, 'won', 104, NULL, NULL, 1798600041, 1798600080, '\xd0d00bd003d0d0d0d007d002d0d0d00ad0d000d00cd0d000d0d0d009d0d0d0d06b06d0001060d001d03637036706362b0321020206d0d000d000d007d0d00050d0d0d000d0d001d003d0d008d0d0d004d0d0d0d0d000d0c5c70c57353656131535631351536513615165640654151454313515313403001451540500c0d0d009d0d0d00ad0d0d0d00707d000d003d000d0d0d0d000d0d00060d0d00bd0002020d0d0d0d000d000d002d0d000d006d00cd0d05605d0d0d02c02d009d01404d000313212a1a3ac0a00d000707070707070707070d000d000d000a007000a3c1cb1b313b1b51531351591939b9c09bc0b3c030a1c01070000c0c0c0c0900a0100696a9ac6c9c0c069767c076c969c09070802030001005000a0a0a07000405040504050405040304030402040204020402040700000a0a000b00060c0c0c0c00090101010808080', NULL, NULL, 1, NULL);
INSERT INTO public.games VALUES (8, 'g84083a55ef7f8525ba', 't31d5e3f02ba7559101762b3cdaf0a83b', 'soft', NULL, 'ada', 'tries-done', 1, 1, NULL, 1, 277, 'won', 104, NULL, NULL, 1798600045, 1798600080, '\x30d0d003d008d00c0cd0d002d09309d009d0d0d0d0d0f22902d0d0d0d0d00bd06b06d0d01201d0d0f3c10cd000c0d001d00cd06106d00ad0d000d0d000d0d0d0d0d008f49809d000d084f2a70ad0003030d0d006d003d004d000b0b0b0d00bd0d0009009d0d000d0f34a04d000d0d003d0d0d0d002d000d006d0f58208d0d0d0003030d002d0d0d009d000d003f31bf4b30bd0d0f3318208d0d005d000a0d0a006d0002020a020a02020806060606006d0004004d00c080ad0bc0bd001f71b0106f29b09f525020c0020080201d000c0c0c0c00c410400b0b0b0b0b0b0303000040600505050505050200c08000100a00200d009d000209090808080606060c0c0d0007070701010d0001010d00050d004d004d00040404040d000b0b0b0b0d000', 1798600044, 1798600045, NULL, NULL);
INSERT INTO public.games VALUES (6, 'gd0e6bcb9bd37c1f0a8', 'tc232dbd0f742911ba8319bf7507270fe', 'classic', NULL, 'bob', 'timed-done', 1, 1, NULL, 1, 1, 'resigned', 1, NULL, 86404.836459739, 1798600043, 1798600080, '\xd0', 1798600043, 1798600043, NULL, 86404.825473218);
INSERT INTO public.games VALUES (9, 'g7077a53a8eadb55848', 't5cbe4118e9235c67f55184543ee34b71', 'soft', NULL, 'bob', 'tries-done', 1, 1, NULL, 1, 1, 'resigned', 1, NULL, NULL, 1798600045, 1798600080, '\xd0', 1798600045, 1798600045, NULL, NULL);
INSERT INTO public.games VALUES (4, 'gf580ddfb580c849bec', '1', 'classic', '\x96c1ebb9cda0ba076bed44cdd8dc7f4a2bc3d2022f80601f91c03174799a981c', NULL, NULL, NULL, NULL, NULL, 2, 5, 'playing', 1, NULL, NULL, NULL, 1798600080, '\xd00bd0d0e0', NULL, NULL, NULL, NULL);
INSERT INTO public.games VALUES (11, 'g9162a87348d564295f', 'tf4ed760645a963900d7336eae055f840', 'soft', NULL, 'bob', 'tries-done', 1, 2, NULL, 1, 1, 'resigned', 0, 'new-attempt', NULL, 1798600045, 1798600080, '\xd0', 1798600045, 1798600045, NULL, NULL);
INSERT INTO public.games VALUES (10, 'ga15c5ca2450f13edb2', 't6c044cffb68c3a1a9e94c5f0678d9301', 'soft', NULL, 'cy', 'tries-done', 1, 1, NULL, 1, 2, 'resigned', 1, 'removed', NULL, 1798600045, 1798600080, '\xd0d0', 1798600045, 1798600045, NULL, NULL);
INSERT INTO public.games VALUES (18, 'gaa3bcee08a1d63bb78', 't5c1a5f61a168184790f7f05cca04e033', 'classic', NULL, 'cy', 'league-done.2', 1, 1, NULL, 1, 2, 'timeout', 1, 'closed', 86413.592483824, 1798600070, 1798600080, '\xd0d0', 1798600052, 1798600052, NULL, 86413.582251107);
INSERT INTO public.games VALUES (15, 'gb3e2606608d38bf6f3', 't0ff1eb28c0a20eddf2defda85892f3aa', 'classic', NULL, 'cy', 'league-done.1', 1, 1, NULL, 1, 2, 'timeout', 0, 'closed', 3610.0416064090005, 1798600048, 1798600080, '\xd0d0', 1798600048, 1798600048, NULL, 3610.0247262760004);
INSERT INTO public.games VALUES (20, 'gbc3f747f513769dcfb', 't23c8d12239b6777621c7b2ee66e8d9d8', 'classic', NULL, 'ada', 'timed', 1, 1, NULL, 1, 323, 'won', 104, NULL, 86416.04403268803, 1798600055, 1798600080, '\xd000d0d0d002d0d0d005d006d000905050d005d000d0d0d000d0d007d0d0d000d0d001d0d0d0d0d009d0d0d0d000d0b97b0bd0d075b707d0b57b7505d0d0d00707d0002020d0d009d00bd002d0b5a50ad0d0d0d000d0d0d000d0d0d0d000c00cd0d000d001d0d002d0d0d0007070a0101010d001d0d00607d008d0d00b0a42848c4c94989181415b54584854594954560546949609d0d0808046b4b8b60bd00090d009d000d002d003d00040806060b014101008d01000d001d00bd001d0d00080d0282c8c282102d0d0003030d00403d00020404002d000606060d0d000c00bc080101030c3c4c1413163605004000500080c010251b5bc0b060a079a090030606004015c131516561536135315190106040759353903010b3103001010100000c0c0c000707070800bd000a0a0a040b040b040b0d000202060606060509090903090', 1798600052, 1798600055, NULL, 86414.228022403);
INSERT INTO public.games VALUES (16, 'g91e769f6f50f632dff', 't5c1a5f61a168184790f7f05cca04e033', 'classic', NULL, 'ada', 'league-done.2', 1, 1, NULL, 1, 302, 'won', 104, NULL, 86412.61101870888, 1798600052, 1798600080, '\x60d009d000d0d002d00030d003d000d000d004d0d000d0d0d0d006d007d0d006d0a50ad000606006d000d0d000d000d007d000d0ba0bd003d0d000d0d007c40cd0d0d000d0d0d0d0006006d0b32b25b5323b0bd000d0d037b3b70bd0d000c0d004d0d008d00cd0d00020d002d0d037a3a80ad000d0d00070707070b0d005d00bd000d0d0d0d003d0060101d00bd03030b0b0c893943464a473707008070901085a5b5cbc0b7c5751c571c7c10c010b0008570500d0a10ad0006a464a6a0a0600a0a0a0a04a404040450506d0d009043963643413161464345350d002d05005d000909090d001d000d0d000707010101010d000404040404040101010b0b0d008d00cd0010004d00ad000d00ad0d00040d00050a0a0a0a0d00020208080808080808080d00030c0c0d0000010d000', 1798600049, 1798600052, NULL, 86410.859670046);
INSERT INTO public.games VALUES (13, 'gdf957b6498b4d6377f', 't0ff1eb28c0a20eddf2defda85892f3aa', 'classic', NULL, 'ada', 'league-done.1', 1, 1, NULL, 1, 300, 'won', 104, NULL, 3609.0601937339916, 1798600048, 1798600080, '\xd0d000d0d09109d0d00ad00bd0d000d0d0d04804d09a09d0d0d05905d00bd0d0d00bd009d0d000d0d0d0d0d0006006965605d000d00cd0d00010d040042602017207d0d000d000d000d0d0d0d000d0d0d00040d07004d0d008d000070040047007470400d0d0083a9395693563653595b3b9b0b0d0d0003090d003898b9b898308d09309d00ad06906d0001010d0d00ad00202017286b8b383585b59b95b8958510581b1989b91b10b0700400c0407d000d0d000d0a0a000d0d0d000d00030303030d00ad0d00080d00030d0000370707007101090901819101001018908000c480400d0d00040d00bd00ad000d0b0b00ad00109d0006060909090d0008080d004d004d0007040c040c0c030d000d000d000d002d000202020102010201020d00050a0a0a0a0a0a0a0d000c0', 1798600046, 1798600048, NULL, 3607.653251477);
INSERT INTO public.games VALUES (17, 'g0d159c1bba3e68be14', 't5c1a5f61a168184790f7f05cca04e033', 'classic', NULL, 'bob', 'league-done.2', 1, 1, NULL, 1, 1, 'resigned', 1, NULL, 86413.576451762, 1798600052, 1798600080, '\xd0', 1798600052, 1798600052, NULL, 86413.564311107);
INSERT INTO public.games VALUES (14, 'g0fbcb47943af86f074', 't0ff1eb28c0a20eddf2defda85892f3aa', 'classic', NULL, 'bob', 'league-done.1', 1, 1, NULL, 1, 1, 'resigned', 0, NULL, 3610.0047562190002, 1798600048, 1798600080, '\xd0', 1798600048, 1798600048, NULL, 3609.982397694);
INSERT INTO public.games VALUES (25, 'g39dbcb3df0246acb93', 'teac9510f372718a0fe578ea8017d1790', 'soft', NULL, 'cy', 'tries', 1, 1, NULL, 1, 2, 'resigned', 2, 'removed', NULL, 1798600058, 1798600080, '\xd0d0', 1798600058, 1798600058, NULL, NULL);
INSERT INTO public.games VALUES (24, 'g444b22a24dcf5d6005', 'ta8e07e803533287273a82673b5010096', 'soft', NULL, 'bob', 'tries', 1, 1, NULL, 1, 1, 'resigned', 1, NULL, NULL, 1798600058, 1798600080, '\xd0', 1798600058, 1798600058, NULL, NULL);
INSERT INTO public.games VALUES (27, 'g01401c1a5c3af0dfa3', 't521498bb83ec83192f01b90f94e64afd', 'soft', NULL, 'bob', 'tries', 2, 1, NULL, 2, 3, 'playing', 1, NULL, NULL, NULL, 1798600080, '\xd0d0d0', 1798600058, 1798600071, NULL, NULL);
INSERT INTO public.games VALUES (21, 'gc9fdc9688d7edd9403', 't23c8d12239b6777621c7b2ee66e8d9d8', 'classic', NULL, 'bob', 'timed', 1, 1, NULL, 1, 1, 'resigned', 0, NULL, 86416.994398116, 1798600055, 1798600080, '\xd0', 1798600055, 1798600055, NULL, 86416.847469635);
INSERT INTO public.games VALUES (19, 'ga7b0c936525fccea69', 't7e5c055f75e30d59a5f1691403b4b3bc', 'classic', NULL, 'bob', 'league-done.2', 2, 1, NULL, 1, 2, 'resigned', 1, NULL, 86413.692700654, 1798600052, 1798600080, '\xd0d0', 1798600052, 1798600052, NULL, 86413.663083939);
INSERT INTO public.games VALUES (23, 'g8c3da085f7cdeea3ff', 't7477f388d62a21c9864a3b10c1db8d7d', 'soft', NULL, 'ada', 'tries', 1, 1, NULL, 1, 281, 'won', 104, NULL, NULL, 1798600058, 1798600080, '\xd005d08908d0d0d0d0d000d0d03203d0d000704368ac2420d0d0004002d004d006d0d00060d006d009d0d0d0d007d0d009d0d0d00060d0d000d0d006d0d00ad0d0d0f28408d0f23803d00bd009d000d0d0d0d0d0d0d000d000d00bd00cd0d00050a0c0c0c0300403050a0cf38308051c01d0d000d0d0d0d0f4310304d0005050d00ad00060d004d0d005d006f24a3a85f2131060d000d0d006d000d008d0f3a4f2c60c04d0d008f28408d00050504040404040d040a0a005d0d005d00b0cd00070070a070a05f215018708f3780700c0c00b0200000c1c01f55205d0d0d0007050f24540102120d00060600760d00900000602000ad0d00030300010202020202020d00060d0008080808070a0a0a0d004d00050504040d000c0c09090b090b090b090b090b0', 1798600056, 1798600058, NULL, NULL);
INSERT INTO public.games VALUES (22, 'g0a058eba18aecae1f2', 't23c8d12239b6777621c7b2ee66e8d9d8', 'classic', NULL, 'cy', 'timed', 1, 1, NULL, 2, 3, 'playing', 0, NULL, 86417.02240612499, NULL, 1798600080, '\xd0d0d0', 1798600055, 1798600071, NULL, 86417.007617103);
INSERT INTO public.games VALUES (28, 'g821f31fcca119e8825', 't1394a9dd947c6d3910338b3a0401e28c', 'classic', NULL, 'ada', 'league.1', 1, 1, NULL, 1, 369, 'won', 104, NULL, 3621.7749685210015, 1798600061, 1798600080, '\xd0d000d03503d0d000d007d008d0d003d0d0a48a8108d0d0d0d0d005d0a10ad0ca7c7aca575c5805d0d002c80cd0d09209d004d0d000d0d0d0598575878c08d0d07c575c05d0d0d00050d0d0d005d0d07c07d00ad0d067969a6a36c939c369c636c3c50cd000d0d000d00bd000d0d0d0d035636506d0d0d001d000b0b060060bd0009090d03503d000d000d0d0076b06d0004086787b8b6b952829210250505020404001020405810828c8525c2c525305000023c2c30cd023a2a82802d0d0d0d0d0d0d0d00404d002d0d000d0c20c8080808080d0d0d0d0d0d000404040d004d00b94145b35383930d004d00040d040404030d000c003040b0c89592528238353a2a5a825a2ac0a2c028c5808045c858c5ca4151810101010010b0a5805042582840800100124819298918121b2b8b9b0b089080200600b0b00101010100010a00c0000404040404040d0d000505080d007d00030303030c0c0c0c0c0c0c0c0d00020209090b0b0b070b07000b0b0d000', 1798600058, 1798600061, NULL, 3620.076995322);
INSERT INTO public.games VALUES (26, 'g2491fe939b554ce04f', 't44ecc27d06ec14974d60f681c870e7f6', 'soft', NULL, 'bob', 'tries', 1, 2, NULL, 1, 1, 'resigned', 1, 'new-attempt', NULL, 1798600058, 1798600080, '\xd0', 1798600058, 1798600058, NULL, NULL);
INSERT INTO public.games VALUES (29, 'ga6ca143bc60d4c9701', 't1394a9dd947c6d3910338b3a0401e28c', 'classic', NULL, 'bob', 'league.1', 1, 1, NULL, 1, 1, 'resigned', 0, NULL, 3622.5915514860003, 1798600061, 1798600080, '\xd0', 1798600061, 1798600061, NULL, 3622.585880643);
INSERT INTO public.games VALUES (30, 'g8e33f5865b2767795f', 't1394a9dd947c6d3910338b3a0401e28c', 'classic', NULL, 'cy', 'league.1', 1, 1, NULL, 1, 2, 'timeout', 0, 'closed', 3622.642745221, 1798600061, 1798600080, '\xd0d0', 1798600061, 1798600061, NULL, 3622.606119644);
INSERT INTO public.games VALUES (12, 'gfa78020482bf1f901e', 't05ba3d50a448d9638bfea2f513ac5b2a', 'soft', NULL, 'bob', 'tries-done', 2, 1, NULL, 1, 1, 'timeout', 0, 'closed', NULL, 1798600070, 1798600080, '\xd0', 1798600045, 1798600045, NULL, NULL);
INSERT INTO public.games VALUES (31, 'gf15b3d2b726f28b7f9', 'td04c61b1429b0dd175141f37aa724c38', 'classic', NULL, 'ada', 'league.2', 1, 1, NULL, 1, 300, 'won', 104, NULL, 86424.35903410992, 1798600063, 1798600080, '\xd0d007d0d0d00cd0d002d005d005d00bd0d03909d00bd000b0b0b0d0d003d00ad000909090d0d009d000d0d000d0d02b2102d0d0d0b10bd000d000d0d00060b0d003d006d007d07b6b767407d005d0d0d0d0d0d0005050505005d064b6b40bd064a6ab0ad0d0d005d0d000a0d0d0d0d0d00020d000060402006060b0b006000a0b943935030200950900a0d007d0d00a00609006d0d00c15191c01d0d0d09c0cd006d0292a02d0d0d008d000505050509ac958c595c9c898595805d0c00cd001d001d0d09809d000d0d000d002d0089209c10cd00070708080808080808080d003d000d000a0a0a007000000000070070807000900d07a78a858353c5c636c3c434005d003d00010101010d000c0c0c0c0c0d00050303020d00080808080d000b0d000402040204040904090', 1798600061, 1798600063, NULL, 86423.17915442);
INSERT INTO public.games VALUES (32, 'gd271f333714e6ff15a', 'td04c61b1429b0dd175141f37aa724c38', 'classic', NULL, 'bob', 'league.2', 1, 1, NULL, 1, 1, 'resigned', 1, NULL, 86425.02447647299, 1798600063, 1798600080, '\xd0', 1798600063, 1798600063, NULL, 86425.012499194);
INSERT INTO public.games VALUES (44, 'gc42b33b7d06939779b', 't6132d4bad158ec8d6fee56281936f046', 'classic', NULL, 'bob', 'short-done', 1, 1, NULL, 1, 1, 'resigned', 0, NULL, NULL, 1798600070, 1798600080, '\xd0', 1798600070, 1798600070, NULL, NULL);
INSERT INTO public.games VALUES (43, 'g792112328ab8ae27ab', 't6132d4bad158ec8d6fee56281936f046', 'classic', NULL, 'ada', 'short-done', 1, 1, NULL, 1, 283, 'won', 104, NULL, NULL, 1798600070, 1798600080, '\xd0d0d03603d0d0d004d0d0d07807d0d0d0d0d0d004d0b80bd0d09b09d0d000d003d00ad0d0d0d0d0d0d0003030d0d000b0d000d0d0d0d003d0d0d0d0d0d000d0b00bd05305d000d002d000d000d0d0d0d00050d005d0d0c00cd0d0d000d001d0101001d0d0d000d008d0d00090d0d0d00cd00901d0d0d0d0d000d00bd0008080d080802068618146484c048c08037307d000d0b0b00b01d0d0d0d0206c323626323103d000d00cd030606003062030c0c0c0c00200030704040c8208000601060b000000404040070400810838636a3a030063b6b40bd000900964060400600b0900060c00404040400503001010101010107010701070010a00008080d000909010d00060c0c0c0c0d0002020d000b0b050a050a030a030a030a0', 1798600065, 1798600070, NULL, NULL);
INSERT INTO public.games VALUES (34, 'g6f2e2c4c8678ff5a98', 't644eff0011c786dd422d45eda96fc20f', 'classic', NULL, 'bob', 'league.2', 2, 1, NULL, 1, 2, 'resigned', 2, NULL, 86425.144336395, 1798600063, 1798600080, '\xd0d0', 1798600063, 1798600063, NULL, 86425.134437584);
INSERT INTO public.games VALUES (36, 'g0f0cc88d13c23a7da4', '1', 'classic', NULL, 'bob', 'open-done', 1, 1, 2, 1, 326, 'won', 104, NULL, NULL, 1798600063, 1798600080, '\xd0d00bd003d0d0d0d007d002d0d0d00ad0d000d00cd0d000d0d0d009d0d0d0d06b06d0001060d001d03637036706362b0321020206d0d000d000d007d0d00050d0d0d000d0d001d003d0d008d0d0d004d0d0d0d0d000d0c5c70c57353656131535631351536513615165640654151454313515313403001451540500c0d0d009d0d0d00ad0d0d0d00707d000d003d000d0d0d0d000d0d00060d0d00bd0002020d0d0d0d000d000d002d0d000d006d00cd0d05605d0d0d02c02d009d01404d000313212a1a3ac0a00d000707070707070707070d000d000d000a007000a3c1cb1b313b1b51531351591939b9c09bc0b3c030a1c01070000c0c0c0c0900a0100696a9ac6c9c0c069767c076c969c09070802030001005000a0a0a07000405040504050405040304030402040204020402040700000a0a000b00060c0c0c0c00090101010808080', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (37, 'gc0c0c2db65bab5e362', '1', 'classic', NULL, 'ada', 'open-done', 1, 1, 3, 1, 326, 'won', 104, NULL, NULL, 1798600063, 1798600080, '\xd0d00bd003d0d0d0d007d002d0d0d00ad0d000d00cd0d000d0d0d009d0d0d0d06b06d0001060d001d03637036706362b0321020206d0d000d000d007d0d00050d0d0d000d0d001d003d0d008d0d0d004d0d0d0d0d000d0c5c70c57353656131535631351536513615165640654151454313515313403001451540500c0d0d009d0d0d00ad0d0d0d00707d000d003d000d0d0d0d000d0d00060d0d00bd0002020d0d0d0d000d000d002d0d000d006d00cd0d05605d0d0d02c02d009d01404d000313212a1a3ac0a00d000707070707070707070d000d000d000a007000a3c1cb1b313b1b51531351591939b9c09bc0b3c030a1c01070000c0c0c0c0900a0100696a9ac6c9c0c069767c076c969c09070802030001005000a0a0a07000405040504050405040304030402040204020402040700000a0a000b00060c0c0c0c00090101010808080', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (40, 'g3f0d304abd61efd57f', '11', 'classic', NULL, 'bob', 'open', 1, 1, 2, 1, 1, 'playing', 0, NULL, NULL, 1798600063, 1798600080, '\xd0', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (41, 'g936bf17539a7be1000', '11', 'classic', NULL, 'ada', 'open', 1, 1, 3, 1, 1, 'playing', 0, NULL, NULL, 1798600063, 1798600080, '\xd0', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (42, 'g3ce742a333946ae545', '12', 'classic', NULL, 'cy', 'open', 1, 2, 4, 1, 1, 'playing', 2, NULL, NULL, 1798600063, 1798600080, '\xd0', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (38, 'ge2bb2b062fbd878331', '2', 'classic', NULL, 'cy', 'open-done', 1, 2, 4, 1, 1, 'timeout', 0, 'closed', NULL, 1798600063, 1798600080, '\xd0', 1798600063, NULL, NULL, NULL);
INSERT INTO public.games VALUES (45, 'g0dc88af652d14b0ea7', 't6132d4bad158ec8d6fee56281936f046', 'classic', NULL, 'cy', 'short-done', 1, 1, NULL, 1, 2, 'timeout', 0, 'closed', NULL, 1798600070, 1798600080, '\xd0d0', 1798600070, 1798600070, NULL, NULL);
INSERT INTO public.games VALUES (46, 'g1103fa76cc6b4ba2b5', '5', 'soft', '\x0c60c85f40904698c808d13a004596a9fedb8c1f5ecd9e6c8ff9b70c42cd2f3a', 'ada', NULL, NULL, NULL, NULL, 1, 2, 'playing', 0, NULL, NULL, NULL, 1798600080, '\xd0d0', NULL, NULL, NULL, NULL);
INSERT INTO public.games VALUES (33, 'g29bbbeab7f88396d98', 'td04c61b1429b0dd175141f37aa724c38', 'classic', NULL, 'cy', 'league.2', 1, 1, NULL, 2, 3, 'playing', 1, NULL, 86425.056568069, NULL, 1798600080, '\xd0d0d0', 1798600063, 1798600071, NULL, 86425.030140363);
INSERT INTO public.heartbeat VALUES (31.89609266200017);
INSERT INTO public.migrations VALUES (1);
INSERT INTO public.migrations VALUES (2);
INSERT INTO public.migrations VALUES (3);
INSERT INTO public.migrations VALUES (4);
INSERT INTO public.open_seeds VALUES ('11', 'open', 1);
INSERT INTO public.open_seeds VALUES ('12', 'open', 2);
INSERT INTO public.open_seeds VALUES ('yule', 'open', 3);
INSERT INTO public.players VALUES ('ada', '\x83e0c9f7289fb9d11ba6eb98b06e0ece537725b66fd14019c66ef8b73e42f181');
INSERT INTO public.players VALUES ('bob', '\x792c16f2ea65fbfee2fd320e8ce855e3953bc8ca723691f323f7965ec27d5f10');
INSERT INTO public.players VALUES ('cy', '\xbc7d44c81b305403667c47569cab2baf2b1772c526c7209dacba43b95c17d6f8');
INSERT INTO public.players VALUES ('dee', '\x67c1d3d0ab9303f34caf47956d199f0d43f48afb6a495c847b0a357dae0cecdc');
INSERT INTO public.players VALUES ('troll', '\xf1b0ff83eac9a5982d0e5a37d4aa736b76fcce2f7bf5daffe6de6da7dffa5b0b');
INSERT INTO public.rulings VALUES ('tries-done', 1, 1798600045, 'remove', 'cy', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league-done', 1, 1798600045, 'set', NULL, NULL, 'deals=2', '=a typo; "two", née 3');
INSERT INTO public.rulings VALUES ('league-done', 2, 1798600048, 'set', NULL, NULL, 'clock=86400', NULL);
INSERT INTO public.rulings VALUES ('league-done', 3, 1798600048, 'set', NULL, 2, 'closes=2999-01-31T18:00:00Z', NULL);
INSERT INTO public.rulings VALUES ('league-done', 4, 1798600052, 'retry', 'bob', 2, 'attempt=2', 'outage');
INSERT INTO public.rulings VALUES ('league-done', 5, 1798600052, 'remove', 'dee', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league-done', 6, 1798600052, 'reinstate', 'dee', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league-done', 7, 1798600052, 'extend', 'cy', 2, 'closes=2999-02-28T18:00:00Z', NULL);
INSERT INTO public.rulings VALUES ('tries', 1, 1798600058, 'remove', 'cy', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league', 1, 1798600058, 'set', NULL, NULL, 'deals=2', '=a typo; "two", née 3');
INSERT INTO public.rulings VALUES ('league', 2, 1798600061, 'set', NULL, NULL, 'clock=86400', NULL);
INSERT INTO public.rulings VALUES ('league', 3, 1798600061, 'set', NULL, 2, 'closes=2999-01-31T18:00:00Z', NULL);
INSERT INTO public.rulings VALUES ('league', 4, 1798600063, 'retry', 'bob', 2, 'attempt=2', 'outage');
INSERT INTO public.rulings VALUES ('league', 5, 1798600063, 'remove', 'dee', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league', 6, 1798600063, 'reinstate', 'dee', NULL, NULL, NULL);
INSERT INTO public.rulings VALUES ('league', 7, 1798600063, 'extend', 'cy', 2, 'closes=2999-02-28T18:00:00Z', NULL);
INSERT INTO public.rulings VALUES ('league-done', 8, 1798600070, 'remove', 'cy', NULL, NULL, 'copied');
INSERT INTO public.tight_seeds VALUES ('short-done', '', 1, 1, 't6132d4bad158ec8d6fee56281936f046');
INSERT INTO public.totals VALUES ('timed-done', 'ada', 1, 1, 1, 104, 326, 326, 0);
INSERT INTO public.totals VALUES ('timed-done', 'bob', 1, 1, 0, 1, 1, 0, 0);
INSERT INTO public.totals VALUES ('tries-done', 'ada', 1, 1, 1, 104, 277, 277, 0);
INSERT INTO public.totals VALUES ('tries-done', 'bob', 1, 2, 0, 1, 2, 0, 0);
INSERT INTO public.totals VALUES ('tries-done', 'cy', 1, 1, 0, 1, 2, 0, 0);
INSERT INTO public.totals VALUES ('league-done.1', 'ada', 1, 1, 1, 104, 300, 300, 0);
INSERT INTO public.totals VALUES ('league-done.1', 'bob', 1, 1, 0, 0, 1, 0, 0);
INSERT INTO public.totals VALUES ('league-done.1', 'cy', 1, 1, 0, 0, 2, 0, 0);
INSERT INTO public.totals VALUES ('league-done.2', 'ada', 1, 1, 1, 104, 302, 302, 0);
INSERT INTO public.totals VALUES ('league-done.2', 'bob', 1, 1, 0, 1, 1, 0, 0);
INSERT INTO public.totals VALUES ('league-done.2', 'bob', 2, 1, 0, 1, 2, 0, 0);
INSERT INTO public.totals VALUES ('timed', 'ada', 1, 1, 1, 104, 323, 323, 0);
INSERT INTO public.totals VALUES ('timed', 'bob', 1, 1, 0, 0, 1, 0, 0);
INSERT INTO public.totals VALUES ('tries', 'ada', 1, 1, 1, 104, 281, 281, 0);
INSERT INTO public.totals VALUES ('tries', 'bob', 1, 2, 0, 2, 2, 0, 0);
INSERT INTO public.totals VALUES ('tries', 'cy', 1, 1, 0, 2, 2, 0, 0);
INSERT INTO public.totals VALUES ('league.1', 'ada', 1, 1, 1, 104, 369, 369, 0);
INSERT INTO public.totals VALUES ('league.1', 'bob', 1, 1, 0, 0, 1, 0, 0);
INSERT INTO public.totals VALUES ('league.1', 'cy', 1, 1, 0, 0, 2, 0, 0);
INSERT INTO public.totals VALUES ('league.2', 'ada', 1, 1, 1, 104, 300, 300, 0);
INSERT INTO public.totals VALUES ('league.2', 'bob', 1, 1, 0, 1, 1, 0, 0);
INSERT INTO public.totals VALUES ('league.2', 'bob', 2, 1, 0, 2, 2, 0, 0);
INSERT INTO public.totals VALUES ('open-done', 'bob', 1, 1, 1, 104, 326, 326, 2);
INSERT INTO public.totals VALUES ('open-done', 'ada', 1, 1, 1, 104, 326, 326, 3);
INSERT INTO public.totals VALUES ('open-done', 'cy', 1, 1, 0, 0, 1, 0, 4);
INSERT INTO public.totals VALUES ('open', 'bob', 1, 1, 0, 0, 1, 0, 2);
INSERT INTO public.totals VALUES ('open', 'ada', 1, 1, 0, 0, 1, 0, 3);
INSERT INTO public.totals VALUES ('open', 'cy', 1, 1, 0, 2, 1, 0, 4);
INSERT INTO public.totals VALUES ('short-done', 'ada', 1, 1, 1, 104, 283, 283, 0);
INSERT INTO public.totals VALUES ('short-done', 'bob', 1, 1, 0, 0, 1, 0, 0);
INSERT INTO public.totals VALUES ('timed-done', 'cy', 1, 1, 0, 1, 2, 0, 0);
INSERT INTO public.totals VALUES ('tries-done', 'bob', 2, 1, 0, 0, 1, 0, 0);
INSERT INTO public.totals VALUES ('league-done.2', 'cy', 1, 1, 0, 1, 2, 0, 0);
INSERT INTO public.totals VALUES ('short-done', 'cy', 1, 1, 0, 0, 2, 0, 0);
INSERT INTO public.tournaments VALUES ('tries', 'blind', 'soft', 'invite', 2, 'private', 3, NULL, NULL, '3ac682ba6659630150e7a9d652fdebd33d465b85c4ad3441f6f11d9a80d13552', NULL, NULL, 0, NULL, 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":"e2c9f7ec6d85bed862c055d22cd4ea695b4e2f43c833e38aa380f24d1d511fe7","skipped":false,"must_unlist":false,"version":"c6224e40456ed5a9"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('league-done.1', 'blind', 'classic', 'invite', 2, 'shared', 1, 3600, 1798686445, '229ec6006f9d0b873dbcc4a897ab8935a630f464a7a8c192f110b744836541f8', 1798600048, '1e04e4fb59f058a0ad864d25129609335891d8e8cca01379d70fc8b8cbb4f598', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:25Z","rounds":null,"every":null,"count":"all","commitment":"0c62d2718dd88458882491d4d652144bb37c43981d18f12d8765aaf0244698ab","skipped":false,"must_unlist":false,"version":"491d50832b7d8aa2"}', 'league-done', 1, NULL, 0);
INSERT INTO public.tournaments VALUES ('league-done', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, NULL, 1798600070, '0ced7d316900258835abee6bcb6306f7f8f5e41c42bce1d4528c4f6ed24accb1', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:25Z","rounds":2,"every":86400.0,"count":"all","commitment":"11411aecd0efc18c7896405bb603129232169ab53016121cd5f6271d924f453b","skipped":false,"must_unlist":false,"version":"c81885b2ea21014d"}', NULL, NULL, 32477220000, 0);
INSERT INTO public.tournaments VALUES ('timed-done', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, '15de1dc171604060342cffeec6588bec6bf8823d54476a9d8f1c26d36bc7ff2d', 1798600070, '65f22f74b2fdbfcecd134f233d385b9c5ddb44606515cae2679ae699bf9daf82', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":"c87583f828ce641c78ea025fb01a1d5dd421133e054f06fe619cea84866f165d","skipped":false,"must_unlist":false,"version":"e38775a5425b9dbe"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('short-done', 'blind', 'classic', 'invite', 1, 'shared', 1, NULL, NULL, '56dcd3fea65ec0ab0f14c8bc940a817a9782f56d3bead06f2093e12823bf1a7a', 1798600070, 'f8777c6b55aacb6437cf1ac5bbd992939e38e89607df55f204e23537fa6bb326', 0, NULL, 1, '{"rank":"moves","pool":"tight","opens":null,"rounds":null,"every":null,"count":"all","commitment":"7d34656b0d6aff73b54fa64424cad39e501f7ef23642120ffc805f5f15cb7099","skipped":false,"must_unlist":false,"version":"950cb5b9ecba7252"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('timed', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, '7f85dd96af15aeda107e7b0e1a61e2b0121625f39c7185790e46b850e79e4bac', NULL, NULL, 0, NULL, 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":"1fca05592a2414514cfb01883082e2fa5e815a0299d50c381f36c4d8f700541c","skipped":false,"must_unlist":false,"version":"7d48b2b6a5e781fd"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('league.1', 'blind', 'classic', 'invite', 2, 'shared', 1, 3600, 1798686458, 'e8ed650c095c4136b9c967a8821f3a08b3fd1864724123189f7b43b6a3aec859', 1798600061, 'b1d93e09f632fc2b117815a92a87a631e617e858bc48190c3327d3b87f1de9ba', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:38Z","rounds":null,"every":null,"count":"all","commitment":"d21c6417fb0c93c13b8da07f1a2f2772cb1f40b785c01fd6afe8e05e15ec47ac","skipped":false,"must_unlist":false,"version":"89b824eef40b5c55"}', 'league', 1, NULL, 0);
INSERT INTO public.tournaments VALUES ('open-done', 'open', 'classic', 'anyone', 3, NULL, 1, NULL, NULL, NULL, 1798600070, '19ed246ea9beaa56304dbaa348ee5395383153f8a97176a18c46c11148e20208', 4, '1-2,yule', 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":null,"skipped":false,"must_unlist":false,"version":"47bbf0dd58b29d5f"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('league.2', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, 'f0d220856e294d920eb77bfeb450026bfee484067d5aea115ea4ab50207334ba', NULL, NULL, 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:41Z","rounds":null,"every":null,"count":"all","commitment":"8d3bd668861239e460fae190788d41953900bc445a22b4615bf959dd2f7f9042","skipped":false,"must_unlist":false,"version":"a08630ab4c7ebd22"}', 'league', 2, 32477220000, 0);
INSERT INTO public.tournaments VALUES ('league', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, NULL, NULL, NULL, 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:38Z","rounds":2,"every":86400.0,"count":"all","commitment":"43bb550821abd926ec3b7e20dc8e93b290ee7e7c6f397a055b4ae0056d6f8400","skipped":false,"must_unlist":false,"version":"28ff778345c198fd"}', NULL, NULL, 32477220000, 0);
INSERT INTO public.tournaments VALUES ('tries-done', 'blind', 'soft', 'invite', 2, 'private', 3, NULL, NULL, 'e86e3c488d6e7b8ddd51a3408ccdc9a71f31a81fa04f9cced93e43c80b830a71', 1798600070, 'fe3bc6acea0f391b12351a7ea1de83dcd7749636b7c646dda8b6f17bd5b86c98', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":"5061b4f1c07d3924fbae4999bcb21867c8bc6e860520dad1c210e384aec0ce87","skipped":false,"must_unlist":false,"version":"c7538914071dccd9"}', NULL, NULL, NULL, 0);
INSERT INTO public.tournaments VALUES ('league-done.2', 'blind', 'classic', 'invite', 2, 'shared', 1, 86400, 32474800800, 'ab600bdfcd869b041ef50496536e81e6a3f21f53e2f6994822110a9c1794cdda', 1798600070, '4c43dc8c3f976b2a82b24e577e722ef824ab5b9bc435a7db6b328906cfc756b5', 0, NULL, 1, '{"rank":"wins","pool":"any","opens":"2026-12-30T03:07:28Z","rounds":null,"every":null,"count":"all","commitment":"837445b19949d5aaf93e80e34819d057a310de8a99dedc3ff0ed3d6c63523c0c","skipped":false,"must_unlist":false,"version":"59a1f1297ac335bb"}', 'league-done', 2, 32477220000, 0);
INSERT INTO public.tournaments VALUES ('open', 'open', 'classic', 'anyone', 3, NULL, 1, NULL, NULL, NULL, NULL, NULL, 4, '11-12,yule', 1, '{"rank":"wins","pool":"any","opens":null,"rounds":null,"every":null,"count":"all","commitment":null,"skipped":false,"must_unlist":false,"version":"ff8347393e3f2d95"}', NULL, NULL, NULL, 0);
SELECT pg_catalog.setval('public.games_serial_seq', 46, true);
ALTER TABLE ONLY public.bans
    ADD CONSTRAINT bans_number_key UNIQUE (number);
ALTER TABLE ONLY public.bans
    ADD CONSTRAINT bans_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.casual_scores
    ADD CONSTRAINT casual_scores_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.entrants
    ADD CONSTRAINT entrants_pkey PRIMARY KEY (tournament, player);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (player);
ALTER TABLE ONLY public.games
    ADD CONSTRAINT games_id_key UNIQUE (id);
ALTER TABLE ONLY public.games
    ADD CONSTRAINT games_pkey PRIMARY KEY (serial);
ALTER TABLE ONLY public.open_seeds
    ADD CONSTRAINT open_seeds_pkey PRIMARY KEY (seed, tournament);
ALTER TABLE ONLY public.players
    ADD CONSTRAINT players_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.rulings
    ADD CONSTRAINT rulings_pkey PRIMARY KEY (tournament, number);
ALTER TABLE ONLY public.tight_seeds
    ADD CONSTRAINT tight_seeds_pkey PRIMARY KEY (tournament, player, attempt, deal);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (tournament, player, attempt);
ALTER TABLE ONLY public.tournaments
    ADD CONSTRAINT tournaments_pkey PRIMARY KEY (name);
CREATE INDEX best_scores ON public.casual_scores USING btree (seed, variant, score DESC, n, serial) WHERE (is_best = 1);
CREATE INDEX casual_games ON public.games USING btree (serial) WHERE (tournament IS NULL);
CREATE INDEX ended_casual_games ON public.games USING btree (finished, serial) WHERE ((tournament IS NULL) AND (finished IS NOT NULL));
CREATE INDEX idle_games ON public.games USING btree (touched) WHERE ((tournament IS NULL) AND (status = 'playing'::text));
CREATE INDEX listed_tournaments ON public.tournaments USING btree (name) WHERE ((parent IS NULL) AND (deleted = 0));
CREATE INDEX live_games ON public.games USING btree (serial) WHERE ((tournament IS NULL) AND (status = 'playing'::text));
CREATE UNIQUE INDEX one_try_a_deal ON public.games USING btree (tournament, player, attempt, deal) WHERE (tournament IS NOT NULL);
CREATE INDEX players_casual_games ON public.games USING btree (player, serial) WHERE ((player IS NOT NULL) AND (tournament IS NULL));
CREATE INDEX players_scores ON public.casual_scores USING btree (seed, variant, player, score DESC, n, serial);
CREATE INDEX players_seeds ON public.games USING btree (player, seed, serial) WHERE ((player IS NOT NULL) AND (tournament IS NULL));
CREATE INDEX players_tournaments ON public.entrants USING btree (player);
CREATE INDEX players_unfinished_games ON public.games USING btree (player, serial) WHERE ((player IS NOT NULL) AND (status = 'playing'::text) AND (sequence IS NULL));
CREATE INDEX rounds_in_order ON public.tournaments USING btree (parent, round) WHERE (parent IS NOT NULL);
CREATE INDEX seeds_in_order ON public.open_seeds USING btree (tournament, deal);
CREATE INDEX timed_games ON public.games USING btree (first_deadline) WHERE ((first_deadline IS NOT NULL) AND (status = 'playing'::text));
CREATE INDEX unfinished_tournament_games ON public.games USING btree (tournament, sequence, player) WHERE ((tournament IS NOT NULL) AND (status = 'playing'::text));
CREATE INDEX unprepared_entrants ON public.entrants USING btree (tournament) WHERE (prepared = 0);
CREATE INDEX unpublished ON public.tournaments USING btree (name) WHERE (digest IS NULL);
CREATE TRIGGER count_ended_game AFTER UPDATE OF status ON public.games FOR EACH ROW WHEN (((new.status <> 'playing'::text) AND (old.status = 'playing'::text) AND (new.tournament IS NOT NULL) AND (new.sequence IS NULL))) EXECUTE FUNCTION public.count_ended_game();
CREATE TRIGGER drop_casual_score AFTER DELETE ON public.games FOR EACH ROW WHEN (((old.status <> 'playing'::text) AND (old.tournament IS NULL) AND (old.player IS NOT NULL))) EXECUTE FUNCTION public.keep_casual_score();
CREATE TRIGGER keep_casual_score AFTER UPDATE OF status ON public.games FOR EACH ROW WHEN ((((new.status <> 'playing'::text) OR (old.status <> 'playing'::text)) AND (old.tournament IS NULL) AND (old.player IS NOT NULL))) EXECUTE FUNCTION public.keep_casual_score();
CREATE TRIGGER keep_first_deadline BEFORE INSERT ON public.games FOR EACH ROW WHEN ((new.deadline IS NOT NULL)) EXECUTE FUNCTION public.keep_first_deadline();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.entrants FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.games FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.heartbeat FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.open_seeds FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.players FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
CREATE TRIGGER refuse_older_node BEFORE INSERT OR DELETE OR UPDATE ON public.tournaments FOR EACH STATEMENT WHEN (((current_setting('application_name'::text) = 'busyaces'::text) AND ((COALESCE(current_setting('busyaces.schema'::text, true), '1'::text))::integer < public.oldest_writer_schema()))) EXECUTE FUNCTION public.refuse_older_node();
