-- about: on MySQL 9.6 a REPLACE of a parent keeps its children, though the log has a delete
-- flavor: 9.6
-- replica-flavor: 8.4
-- [setup]
CREATE TABLE parent (id INT PRIMARY KEY, v INT);
CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (1, 1), (2, 2);
INSERT INTO child VALUES (1, 1), (2, 2);
-- [changes]
REPLACE INTO parent VALUES (1, 5);
DELETE FROM parent WHERE id = 2;
