-- about: rows move between partitions, and a MyISAM table cannot roll back
-- flavor: 8.4
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v INT) PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);
CREATE TABLE heap (id INT PRIMARY KEY, v INT, flags BIT(3)) ENGINE = MyISAM;
-- [changes]
INSERT INTO t VALUES (1, 0), (2, 0), (11, 0);
INSERT INTO heap VALUES (1, 0, 5), (2, 0, 1);
ALTER TABLE t COMMENT 'between';
UPDATE t SET id = 12 WHERE id = 1;
UPDATE heap SET v = 1, flags = 2 WHERE id = 2;
DELETE FROM heap WHERE id = 1;
ALTER TABLE t TRUNCATE PARTITION low;
INSERT INTO t VALUES (2, 9);
