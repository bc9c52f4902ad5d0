-- about: a generated invisible primary key that only the source has is dropped
-- [setup]
SET SESSION sql_generate_invisible_primary_key = ON;
CREATE TABLE t (a BIGINT UNSIGNED NOT NULL, b INT);
-- [replica]
ALTER TABLE t DROP my_row_id;
-- [changes]
INSERT INTO t VALUES (10, 1), (20, 2), (30, 3);
UPDATE t SET b = 5 WHERE a = 20;
DELETE FROM t WHERE a = 10;
