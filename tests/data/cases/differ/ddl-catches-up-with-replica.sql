-- about: the source may take the replica's own type, or rename a promoted column
-- conversions: ALL_NON_LOSSY
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, amount INT, name VARCHAR(9));
-- [replica]
ALTER TABLE t MODIFY amount BIGINT, MODIFY name VARCHAR(90);
-- [changes]
INSERT INTO t VALUES (1, 1, 'a');
ALTER TABLE t MODIFY amount BIGINT;
ALTER TABLE t RENAME COLUMN name TO title;
INSERT INTO t VALUES (2, 5000000000, 'b');
-- [expected]
ALTER TABLE t MODIFY title VARCHAR(90);
