-- about: the server counts such an update as a write and a delete
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v INT) PARTITION BY HASH (id) PARTITIONS 2;
INSERT INTO t VALUES (1, 0), (3, 0), (5, 0), (7, 0), (9, 0), (11, 0), (13, 0), (15, 0);
-- [changes]
UPDATE t SET id = id + 101;
