-- holdout_items: hold out whole items, to evaluate on cold ones.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/holdout_items.sql by `python -m sqlsplit.macros`.

SET VARIABLE test = 0.2;  -- The share that is test.
SET VARIABLE seed = 0;  -- The seed of the draw.

-- Number the rows.
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- Each item, with a seeded draw.
CREATE OR REPLACE TEMP TABLE draws AS
SELECT
    item_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'item', getvariable('seed'), item_id
    )), 1, 15) AS BIGINT) AS draw
FROM event_keys
GROUP BY item_id;

-- The items that are held out.
CREATE OR REPLACE TEMP TABLE held AS
WITH sizes AS (
    SELECT
        ceil(count(*) * getvariable('test')) AS test_items,
        test_items AS held_items
    FROM draws
),

ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, item_id) AS row_rank FROM draws
)

SELECT item_id, 'test' AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= held_items;

-- All their rows are scored.
CREATE OR REPLACE TEMP TABLE outcomes AS
SELECT pos, outcome FROM event_keys INNER JOIN held USING (item_id);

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
FROM held_out;
