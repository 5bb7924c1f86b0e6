-- user_ratio: hold out the last share of each user's rows.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/user_ratio.sql by `python -m sqlsplit.macros`.

SET VARIABLE test = 0.2;  -- The share that is test.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose item is in train.

-- Number the rows. Of a user's rows at one time, the later in the table counts as the later.
-- If the table runs newest first, write -ROW_NUMBER().
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- How many of each user's rows are test, and how many are held out in all.
CREATE OR REPLACE TEMP TABLE sizes AS
SELECT
    user_id,
    count(*) AS row_count,
    CAST(ceil(count(*) * getvariable('test')) AS BIGINT) AS test_rows,
    test_rows AS held_rows
FROM event_keys
GROUP BY user_id;

-- Hold out that many of each user's last rows.
CREATE OR REPLACE TEMP TABLE outcomes AS
WITH latest AS (
    SELECT
        pos, row_count, test_rows, held_rows,
        ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, pos) DESC) AS row_rank
    FROM event_keys INNER JOIN sizes USING (user_id)
    QUALIFY row_rank <= held_rows
)

SELECT
    pos,
    CASE
        WHEN row_count <= held_rows THEN 'short_user'
        ELSE 'test'
    END AS outcome
FROM latest;

-- The held-out rows, with all their columns.
CREATE OR REPLACE TEMP VIEW held_out AS
SELECT * FROM numbered WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'test');

-- Train is the rest, less any copy of a held-out row, which would give the answer away.
CREATE OR REPLACE TEMP VIEW train AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row NOT IN (SELECT pos FROM outcomes);

-- Test is the held-out rows of the users who have a train row.
CREATE OR REPLACE TEMP VIEW test AS
SELECT * EXCLUDE (input_row)
FROM held_out SEMI JOIN train USING (user_id)
WHERE NOT getvariable('drop_cold') OR item_id IN (SELECT item_id FROM train);
