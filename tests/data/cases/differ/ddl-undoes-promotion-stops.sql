-- about: DDL that redefines a promoted column would take the promotion back
-- conversions: ALL_NON_LOSSY
-- stops: amount bigint --skip-position
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, amount INT);
-- [replica]
ALTER TABLE t MODIFY amount BIGINT;
-- [changes]
INSERT INTO t VALUES (1, 1);
ALTER TABLE t MODIFY amount INT NOT NULL COMMENT 'cents';
INSERT INTO t VALUES (2, 2);
-- [expected]
DELETE FROM t WHERE id = 2;
