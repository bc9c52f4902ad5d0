-- about: a creation time that only the replica keeps is set, and is recent
-- flavor: 5.7
-- options: --match-columns position
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY);
-- [replica]
ALTER TABLE t ADD made DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP, ADD seen TIMESTAMP(3) NULL DEFAULT CURRENT_TIMESTAMP(3);
-- [changes]
INSERT INTO t VALUES (1), (2);
-- [last]
DELETE FROM t WHERE NOT (made BETWEEN NOW() - INTERVAL 5 MINUTE AND NOW() AND seen > NOW() - INTERVAL 5 MINUTE) OR seen IS NULL;
ALTER TABLE t DROP made, DROP seen;
