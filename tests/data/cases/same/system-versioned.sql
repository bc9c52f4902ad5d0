-- about: the history of a system-versioned table is in the log, and must not be made a second time
-- flavor: mariadb
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH SYSTEM VERSIONING;
CREATE TABLE spelt (id INT PRIMARY KEY, v INT, s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING;
-- [changes]
INSERT INTO t VALUES (1, 0), (2, 0);
UPDATE t SET v = 1;
DELETE FROM t WHERE id = 2;
INSERT INTO t VALUES (2, 5);
INSERT INTO spelt (id, v) VALUES (1, 0), (2, 0);
UPDATE spelt SET v = 1;
DELETE FROM spelt WHERE id = 1;
-- [last]
CREATE TABLE history AS SELECT id, v, row_start AS s, row_end AS e FROM t FOR SYSTEM_TIME ALL UNION ALL SELECT id, v, s, e FROM spelt FOR SYSTEM_TIME ALL;
