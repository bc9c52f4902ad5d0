-- about: an ENUM number past the replica's labels speaks against their being the source's
-- stops: state --source-schema
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, state ENUM('a','b','c'));
-- [replica]
ALTER TABLE t MODIFY state ENUM('a','b');
-- [changes]
INSERT INTO t VALUES (1, 'b');
INSERT INTO t VALUES (2, 'c');
-- [expected]
DELETE FROM t WHERE id = 2;
