-- about: each change keeps the foreign key flag that it was made with
-- flavor: mariadb
-- [setup]
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
-- [changes]
INSERT INTO parent VALUES (1), (2);
INSERT INTO child VALUES (1, 1), (2, 2);
SET foreign_key_checks = 0;
INSERT INTO child VALUES (3, 99);
DELETE FROM parent WHERE id = 1;
SET foreign_key_checks = 1;
DELETE FROM parent WHERE id = 2;
