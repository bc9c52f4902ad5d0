-- about: MySQL 9.6 logs the delete of a row in a ring of references twice
-- flavor: 9.6
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE);
INSERT INTO t VALUES (1, NULL), (7, 7), (20, NULL), (21, 20);
UPDATE t SET up = 21 WHERE id = 20;
-- [changes]
DELETE FROM t WHERE id = 7;
DELETE FROM t WHERE id = 20;
