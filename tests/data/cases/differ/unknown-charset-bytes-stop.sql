-- about: bytes that are not well-formed in the replica's character set speak against it
-- flavor: mariadb
-- stops: body --source-schema
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, body TEXT CHARACTER SET latin1);
-- [replica]
ALTER TABLE t MODIFY body TEXT CHARACTER SET utf8mb4;
-- [changes]
INSERT INTO t VALUES (1, 'plain');
INSERT INTO t VALUES (2, 'café');
-- [expected]
DELETE FROM t WHERE id = 2;
