-- about: before any row of a table, nothing shows that DDL which narrows a column would not undo a promotion
-- conversions: ALL_NON_LOSSY
-- stops: amount --source-schema
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, amount INT);
-- [replica]
ALTER TABLE t MODIFY amount BIGINT;
-- [changes]
ALTER TABLE t MODIFY amount INT NOT NULL;
INSERT INTO t VALUES (2, 2);
-- [expected]
DELETE FROM t;
