-- about: an update of a keyless row keeps the column that only the replica has
-- flavor: 8.4
-- [setup]
CREATE TABLE t (n INT, s VARCHAR(9));
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
-- [replica]
ALTER TABLE t ADD seen DATE;
UPDATE t SET seen = '2024-01-01' + INTERVAL ASCII(s) DAY;
-- [changes]
UPDATE t SET n = n + 1;
DELETE FROM t WHERE s = 'b';
