-- about: the server does not evaluate expression defaults for row events, or fill in a column that has no default
-- flavor: mariadb
-- options: --match-columns position
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR(9));
-- [replica]
ALTER TABLE t ADD next INT DEFAULT (a + 1), ADD label TEXT DEFAULT (CONCAT(s, '#', next)), ADD bare INT NOT NULL, ADD e ENUM('x','y') NOT NULL, ADD note TEXT DEFAULT ('it''s');
-- [changes]
INSERT INTO t VALUES (1, 10, 'é'), (2, NULL, NULL);
