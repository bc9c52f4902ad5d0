-- about: MariaDB logs the hidden hash column of a long unique index
-- flavor: mariadb
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, url TEXT, v INT, UNIQUE (url));
CREATE TABLE loose (url TEXT NOT NULL, v INT, UNIQUE (url));
INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0);
INSERT INTO loose VALUES ('a', 0), ('b', 0);
-- [changes]
UPDATE t SET url = 'c' WHERE id = 1;
UPDATE t SET url = 'a', v = 1 WHERE id = 2;
INSERT INTO t VALUES (3, 'b', 0);
ALTER TABLE t ADD w INT;
UPDATE t SET w = 4;
UPDATE loose SET v = 1 WHERE url = 'b';
DELETE FROM loose WHERE url = 'a';
-- [last]
INSERT IGNORE INTO t (id, url) VALUES (7, 'a'), (8, 'b'), (9, 'c');
