-- about: a shadow table made from the source's definition lacks the replica's promotion
-- conversions: ALL_NON_LOSSY
-- stops: amount bigint incoming
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, amount INT);
-- [replica]
ALTER TABLE t MODIFY amount BIGINT;
-- [changes]
INSERT INTO t VALUES (1, 1);
CREATE TABLE _t_new (id INT PRIMARY KEY, amount INT);
INSERT INTO _t_new SELECT * FROM t;
RENAME TABLE t TO _t_old, _t_new TO t;
-- [expected]
RENAME TABLE t TO _t_new, _t_old TO t;
