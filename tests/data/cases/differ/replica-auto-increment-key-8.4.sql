-- about: a key that only the replica has is numbered on insert, and looked up for every other change
-- flavor: 8.4
-- options: --match-columns position
-- [setup]
CREATE TABLE t (code VARCHAR(9), v INT);
-- [replica]
ALTER TABLE t ADD id INT AUTO_INCREMENT PRIMARY KEY;
-- [changes]
INSERT INTO t VALUES ('a', 1), ('A', 1), ('b', NULL), ('c', 3);
UPDATE t SET v = 2 WHERE HEX(code) = '41';
UPDATE t SET v = 7 WHERE v IS NULL;
DELETE FROM t WHERE code = 'c';
