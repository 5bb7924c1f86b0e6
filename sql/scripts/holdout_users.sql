-- holdout_users: hold out whole users, with their earliest rows as context.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train, context and test.
-- Generated from sql/protocols/holdout_users.sql by `python -m sqlsplit.macros`.

SET VARIABLE test = 0.2;  -- The share that is test.
SET VARIABLE fold_in = 0.8;  -- The share of a held-out user's rows that is context.
SET VARIABLE seed = 0;  -- The seed of the draw.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose item is in train.

-- Number the rows. Of a user's rows at one time, the later in the table counts as the later.
-- If the table runs newest first, write -ROW_NUMBER().
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- Each user, with a seeded draw.
CREATE OR REPLACE TEMP TABLE draws AS
SELECT
    user_id,
    min(ts) AS arrival,
    CAST('0x' || substr(md5(concat_ws(
        ':', 'user', getvariable('seed'), user_id
    )), 1, 15) AS BIGINT) AS draw
FROM event_keys
GROUP BY user_id;

-- The users who are held out.
CREATE OR REPLACE TEMP TABLE held AS
WITH sizes AS (
    SELECT
        ceil(count(*) * getvariable('test')) AS test_users,
        test_users AS held_users
    FROM draws
),

ranked AS (
    SELECT *, ROW_NUMBER() OVER (ORDER BY draw, user_id) AS row_rank FROM draws
)

SELECT user_id, 'test' AS outcome
FROM ranked CROSS JOIN sizes
WHERE row_rank <= held_users;

-- Their rows, the earliest first.
CREATE OR REPLACE TEMP TABLE timelines AS
SELECT
    pos, user_id, outcome AS part,
    ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY (ts, pos)) AS row_rank
FROM event_keys INNER JOIN held USING (user_id);

-- The first of them are context, and the rest are scored.
CREATE OR REPLACE TEMP TABLE outcomes AS
WITH sized AS (
    SELECT *, floor(count(*) OVER (PARTITION BY user_id) * getvariable('fold_in')) AS context_rows FROM timelines
)

SELECT
    pos,
    CASE
        WHEN row_rank > context_rows AND context_rows > 0 THEN part
        WHEN part = 'test' AND context_rows > 0 THEN 'context'
        WHEN part = 'test' THEN 'short_user'
    END AS outcome
FROM sized;

-- The held-out rows, with all their columns.
CREATE OR REPLACE TEMP VIEW held_out AS
SELECT * FROM numbered WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'test');

-- Train is the rest, less any copy of a held-out row, which would give the answer away.
CREATE OR REPLACE TEMP VIEW train AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row NOT IN (SELECT pos FROM outcomes);

CREATE OR REPLACE TEMP VIEW context AS
SELECT * EXCLUDE (input_row)
FROM numbered ANTI JOIN held_out USING (user_id, item_id, timestamp)
WHERE input_row IN (SELECT pos FROM outcomes WHERE outcome = 'context');

-- Test is the held-out rows of the users who have a context row.
CREATE OR REPLACE TEMP VIEW test AS
SELECT * EXCLUDE (input_row)
FROM held_out SEMI JOIN context USING (user_id)
WHERE NOT getvariable('drop_cold') OR item_id IN (SELECT item_id FROM train);
