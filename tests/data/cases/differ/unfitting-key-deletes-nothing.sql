-- about: a key that does not fit must not be clamped to another row's
-- conversions: IF_VALUE_FITS
-- stops: 40000
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY);
INSERT INTO t VALUES (32767), (40000);
-- [replica]
DELETE FROM t WHERE id = 40000;
ALTER TABLE t MODIFY id SMALLINT;
-- [changes]
DELETE FROM t WHERE id = 40000;
