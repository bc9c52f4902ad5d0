-- about: a minimal before image holds the source's key, not the replica's
-- flavor: mariadb
-- source-options: --binlog-row-image=MINIMAL
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, code INT NOT NULL, v INT);
CREATE TABLE loose (id INT PRIMARY KEY, v INT, body TEXT);
INSERT INTO t VALUES (1, 30, 0), (2, 20, 0), (3, 10, 0);
INSERT INTO loose VALUES (1, 5, 'a'), (2, 6, 'b'), (3, 7, NULL);
-- [replica]
ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (code);
ALTER TABLE loose DROP PRIMARY KEY;
-- [changes]
UPDATE t SET v = 1 WHERE id = 2;
UPDATE t SET code = 5 WHERE id = 1;
DELETE FROM t WHERE id = 3;
UPDATE loose SET v = 0 WHERE id = 2;
DELETE FROM loose WHERE id = 3;
