"""Each player's best casual game on a seed, so that `best` need not read the other games.

`casual_scores` has a row for each ended casual game of a player, and triggers in the schema keep
it. An index on the games' own scores would have to be rewritten at every move.
"""

SELECT = """
    SELECT g.id, CAST(g.hints AS integer), EXISTS (
        SELECT 1 FROM games earlier
        WHERE earlier.player = best.player AND earlier.seed = $1 AND earlier.serial < best.serial
            AND earlier.tournament IS NULL)
    FROM (SELECT serial, player, score, n FROM casual_scores
          WHERE seed = $1 AND variant = $2 AND is_best = 1
          ORDER BY score DESC, n, serial LIMIT $3) best
    CROSS JOIN games g WHERE g.serial = best.serial
    ORDER BY best.score DESC, best.n, best.serial"""

REBUILD = """
    INSERT INTO casual_scores
    SELECT serial, seed, variant, player, score, n, CASE WHEN 1 = row_number() OVER (
        PARTITION BY seed, variant, player ORDER BY score DESC, n, serial) THEN 1 ELSE 0 END
    FROM games WHERE player IS NOT NULL AND tournament IS NULL AND status <> 'playing'"""
