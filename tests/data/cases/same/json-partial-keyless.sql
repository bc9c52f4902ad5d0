-- about: a keyless row is found by the bytes of its document, as the source's partial update left them
-- source-options: --binlog-row-value-options=PARTIAL_JSON
-- [setup]
CREATE TABLE t (n INT, j JSON);
INSERT INTO t VALUES (1, JSON_OBJECT('a', 'long text', 'pad', REPEAT('p', 300))), (2, JSON_OBJECT('a', 1, 'pad', REPEAT('p', 300)));
-- [changes]
UPDATE t SET j = JSON_SET(j, '$.a', 'short') WHERE n = 1;
UPDATE t SET n = 3 WHERE n = 1;
DELETE FROM t WHERE n = 2;
