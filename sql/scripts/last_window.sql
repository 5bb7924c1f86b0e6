-- last_window: hold out each user's last stretch of time.
-- Reads the table interactions (user_id, item_id, timestamp, ...), and leaves the views train and test.
-- Generated from sql/protocols/last_window.sql by `python -m sqlsplit.macros`.

SET VARIABLE duration = 7 * 86400;  -- The length of the stretch: in the unit of timestamp, or as INTERVAL 7 DAYS.
SET VARIABLE drop_cold = false;  -- Set it to true to keep only the test rows whose item is in train.

-- Number the rows.
CREATE OR REPLACE TEMP TABLE numbered AS
SELECT ROW_NUMBER() OVER () AS input_row, *
FROM interactions
WHERE user_id IS NOT NULL AND item_id IS NOT NULL AND timestamp IS NOT NULL;

CREATE OR REPLACE TEMP VIEW event_keys AS
SELECT input_row AS pos, user_id, item_id, timestamp AS ts FROM numbered;

-- Hold out each user's last stretch of time.
CREATE OR REPLACE TEMP TABLE outcomes AS
WITH users AS (
    SELECT
        user_id,
        min(ts) AS first_ts,
        max(ts) - getvariable('duration') AS train_end
    FROM event_keys
    GROUP BY user_id
)

SELECT
    pos,
    CASE
        WHEN first_ts > train_end THEN 'short_user'
        ELSE 'test'
    END AS outcome
FROM event_keys INNER JOIN users USING (user_id)
WHERE ts > train_end;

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
