-- about: a row that the source stored with check_constraint_checks off is stored on the replica too
-- flavor: mariadb
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v INT CHECK (v < 10));
-- [changes]
SET check_constraint_checks = 0;
INSERT INTO t VALUES (1, 99);
