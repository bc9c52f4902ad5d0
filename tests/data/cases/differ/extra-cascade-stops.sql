-- about: a cascade that only the replica has would delete rows that the source keeps
-- input: live
-- stops: child cascade
-- [setup]
CREATE TABLE parent (id INT PRIMARY KEY);
CREATE TABLE child (id INT PRIMARY KEY, p INT);
INSERT INTO parent VALUES (1);
INSERT INTO child VALUES (1, 1);
-- [replica]
ALTER TABLE child ADD FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE;
-- [changes]
DELETE FROM parent;
-- [expected]
INSERT INTO parent VALUES (1);
