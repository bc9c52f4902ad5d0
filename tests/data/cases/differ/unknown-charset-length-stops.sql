-- about: a byte length that fits another character set speaks against the replica's
-- flavor: 5.7
-- conversions: ALL_NON_LOSSY
-- stops: name --source-schema
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20) CHARACTER SET latin1);
-- [replica]
ALTER TABLE t MODIFY name VARCHAR(20) CHARACTER SET utf8mb4;
-- [changes]
INSERT INTO t VALUES (1, 'Ã©');
-- [expected]
DELETE FROM t;
