-- random_split: draw rows at random. It trains on the future: use it to compare, or if there is no time.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/random_split.sql by `python -m sqlsplit.macros`.

SET VARIABLE test = 0.2;  -- The share that is test.
SET VARIABLE seed = 0;  -- The seed of the draw.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose user and item are in train.

-- Number the rows.
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT
    input_row AS pos, user_id, item_id, timestamp AS ts,
    -- A draw spells a time as a whole number of billionths, and orders copies by their other columns.
    coalesce(TRY_CAST(timestamp AS HUGEINT) * 1000000000, epoch_ns(TRY_CAST(timestamp AS TIMESTAMP))) AS time_key,
    struct_pack(*COLUMNS(* EXCLUDE (input_row))) AS rest
FROM numbered;

-- Each row, with a seeded draw.
CREATE OR REPLACE TEMP TABLE draws AS
WITH repeated AS (
    SELECT user_id, item_id
    FROM event_keys
    GROUP BY user_id, item_id, time_key
    HAVING count(*) > 1
),

numbered AS (
    SELECT pos, ROW_NUMBER() OVER (PARTITION BY user_id, item_id, time_key ORDER BY ts, rest, pos) - 1 AS occurrence
    FROM event_keys SEMI JOIN repeated USING (user_id, item_id)
)

SELECT pos, user_id, CAST('0x' || substr(md5(concat_ws(
    ':', 'row', getvariable('seed'), length(CAST(user_id AS STRING)),
    user_id, item_id, time_key, coalesce(occurrence, 0)
)), 1, 15) AS BIGINT) AS draw
FROM event_keys LEFT JOIN numbered USING (pos);

-- How many of all rows are test, and how many are held out in all.
CREATE OR REPLACE TEMP TABLE sizes AS
SELECT
    CAST(ceil(count(*) * getvariable('test')) AS BIGINT) AS test_rows,
    test_rows AS held_rows
FROM draws;

-- Hold out the rows that have the smallest draws.
CREATE OR REPLACE TEMP TABLE outcomes AS
WITH ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, pos) AS row_rank FROM draws
)

SELECT pos, 'test' AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= held_rows;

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
