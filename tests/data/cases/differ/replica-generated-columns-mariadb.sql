-- about: generated columns that only the replica has are computed, in any place and in their indexes too
-- flavor: mariadb
-- conversions: ALL_NON_LOSSY
-- input: file+schema
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(9), twice BIGINT AS (a * 2) STORED);
INSERT INTO t (id, a, s) VALUES (9, 9, 'old');
-- [replica]
ALTER TABLE t MODIFY a BIGINT, ADD loud VARCHAR(20) AS (CONCAT(UPPER(s), '!')) STORED AFTER s, ADD half DECIMAL(12,1) AS (a / 2) VIRTUAL;
ALTER TABLE t ADD KEY (half);
-- [changes]
INSERT INTO t (id, a, s) VALUES (1, 11, 'é'), (2, NULL, NULL), (3, 3, 'gone');
UPDATE t SET a = 5 WHERE id = 9;
SET SESSION binlog_row_image = MINIMAL;
UPDATE t SET s = 'new' WHERE id IN (2, 9);
INSERT INTO t (id, a) VALUES (4, 7);
DELETE FROM t WHERE id = 3;
