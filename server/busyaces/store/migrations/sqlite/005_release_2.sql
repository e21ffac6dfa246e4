-- The schema of release 2.0.0.

-- Whether the organiser knows whose account it is. It is NULL for those of earlier releases.
ALTER TABLE players ADD COLUMN invited integer;

-- No deadline up to this time was missed in an outage, or the organiser has answered for it.
ALTER TABLE tournaments ADD COLUMN seen_until double precision;
-- The seconds left on a clock that a missed deadline has stopped. The game then has no deadline.
ALTER TABLE games ADD COLUMN stopped_clock double precision;

-- Every deal of the current attempt up to this one has been dealt, so the search for one that has
-- not starts here. NULL stands for the highest that was dealt, as earlier releases left no gaps.
ALTER TABLE entrants ADD COLUMN dealt_up_to integer;

-- A node looks for due work several times a second, and reads no round that is still to come.
DROP INDEX unpublished;
CREATE INDEX unpublished ON tournaments (name) WHERE digest IS NULL AND closed IS NOT NULL;
CREATE INDEX deadlines ON tournaments (closes) WHERE closed IS NULL;
CREATE INDEX unprepared ON tournaments (round) WHERE prepared = 0 AND closed IS NULL;
