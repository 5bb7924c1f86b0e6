-- rolling: cut the log at several times, oldest first; the last test window ends with the log.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/rolling.sql by `python -m sqlsplit.macros`.

SET VARIABLE folds = 3;  -- How many cuts.
SET VARIABLE fold = 0;  -- Which fold, from 0.
SET VARIABLE horizon = 7 * 86400;  -- The length of a test window: in the unit of timestamp, or as INTERVAL 7 DAYS.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose user and item are in train.

-- Number the rows.
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- This fold's windows.
CREATE OR REPLACE TEMP TABLE cuts AS
WITH ending AS (
    SELECT
        max(ts) - (getvariable('folds') - 1 - getvariable('fold')) * getvariable('horizon') AS test_end
    FROM event_keys
)

SELECT
    test_end - getvariable('horizon') AS test_cut,
    test_end,
    test_end - getvariable('horizon') AS validation_cut
FROM ending;

-- Hold out the windows, and drop what lies outside them and train.
CREATE OR REPLACE TEMP TABLE outcomes AS
SELECT
    pos,
    CASE
        WHEN ts > test_end THEN 'outside_window'
        WHEN ts > test_cut THEN 'test'
    END AS outcome
FROM event_keys CROSS JOIN cuts
WHERE ts > test_cut;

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
