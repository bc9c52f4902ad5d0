-- about: VECTOR columns have a type code of their own
-- flavor: 9.6
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v VECTOR(3), n INT);
INSERT INTO t VALUES (1, TO_VECTOR('[1,2,3]'), 0);
-- [changes]
INSERT INTO t VALUES (2, TO_VECTOR('[0.5,-2]'), 0), (3, NULL, 0);
UPDATE t SET v = TO_VECTOR('[4,5,6]') WHERE id = 1;
