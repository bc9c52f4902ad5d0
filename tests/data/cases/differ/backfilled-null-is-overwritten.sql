-- about: where the source had NULL the replica holds something else, so the new value must be sent even if it is 0
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, owner INT);
INSERT INTO t VALUES (1, NULL);
-- [replica]
UPDATE t SET owner = 7 WHERE owner IS NULL;
ALTER TABLE t MODIFY owner INT NOT NULL;
-- [changes]
UPDATE t SET owner = 0;
