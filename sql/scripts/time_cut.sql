-- time_cut: cut the whole log at one time, so that train holds nobody's future.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/time_cut.sql by `python -m sqlsplit.macros`.

SET VARIABLE test = 0.2;  -- The share that is test.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose user and item are in train.

-- Number the rows.
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- How many rows there are, and from when to when.
CREATE OR REPLACE TEMP TABLE span AS
SELECT count(*) AS row_count, min(ts) AS first_ts, max(ts) AS last_ts
FROM event_keys;

-- How many of the latest rows are test, and how many are held out in all.
CREATE OR REPLACE TEMP TABLE sizes AS
SELECT
    ceil(row_count * getvariable('test')) AS test_rows,
    test_rows AS held_rows
FROM span;

-- All times, the latest first.
CREATE OR REPLACE TEMP TABLE ranked AS
SELECT ts, ROW_NUMBER() OVER (ORDER BY ts DESC) AS row_rank
FROM event_keys;

-- The time at which test begins.
CREATE OR REPLACE TEMP TABLE cuts AS
SELECT max(ts) AS test_cut
FROM ranked CROSS JOIN sizes
WHERE row_rank = test_rows;

-- Hold out what lies after the cut.
CREATE OR REPLACE TEMP TABLE outcomes AS
SELECT pos, 'test' AS outcome
FROM event_keys CROSS JOIN cuts
WHERE ts >= test_cut;

-- The held-out rows, with all their columns.
CREATE OR REPLACE TEMP VIEW held_out AS
SELECT * FROM numbered WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'test');

-- Train is the rest, less any copy of a held-out row, which would give the answer away.
CREATE OR REPLACE TEMP VIEW train AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row NOT IN (SELECT pos FROM outcomes);

-- Test is the held-out rows.
CREATE OR REPLACE TEMP VIEW test AS
SELECT * EXCLUDE (input_row)
FROM held_out
WHERE NOT getvariable('drop_cold')
    OR (user_id IN (SELECT user_id FROM train) AND item_id IN (SELECT item_id FROM train));
