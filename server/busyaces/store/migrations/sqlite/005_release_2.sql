-- The schema of release 2.0.0.

-- Whether the organiser knows whose account it is. It is NULL for those of earlier releases.
ALTER TABLE players ADD COLUMN invited integer;
