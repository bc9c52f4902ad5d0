-- about: the log has no SRID, and the server does not test a row event against the column's
-- stops: place srid
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, place POINT NOT NULL);
-- [replica]
ALTER TABLE t MODIFY place POINT NOT NULL SRID 4326;
-- [changes]
INSERT INTO t VALUES (1, ST_GeomFromText('POINT(1 2)', 4326));
INSERT INTO t VALUES (2, ST_GeomFromText('POINT(1 2)', 0));
-- [expected]
DELETE FROM t WHERE id = 2;
