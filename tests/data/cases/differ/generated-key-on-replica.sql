-- about: a generated invisible primary key that only the replica has takes no place in the pairing
-- [setup]
CREATE TABLE t (a BIGINT UNSIGNED NOT NULL, b INT);
-- [replica]
ALTER TABLE t ADD my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY FIRST;
-- [changes]
INSERT INTO t VALUES (10, 1), (20, 2), (30, 3);
UPDATE t SET b = 5 WHERE a = 20;
DELETE FROM t WHERE a = 30;
