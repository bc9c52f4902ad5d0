-- about: a CHECK constraint can read a column that the image lacks
-- flavor: mariadb
-- source-options: --binlog-row-image=MINIMAL
-- stops: ordered
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, low INT, high INT);
INSERT INTO t VALUES (1, 1, 5), (2, 1, 5);
-- [replica]
ALTER TABLE t ADD CONSTRAINT ordered CHECK (low <= high);
-- [changes]
UPDATE t SET low = 5 WHERE id = 1;
UPDATE t SET low = 6 WHERE id = 2;
-- [expected]
UPDATE t SET low = 1 WHERE id = 2;
