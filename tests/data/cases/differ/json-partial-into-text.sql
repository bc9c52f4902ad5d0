-- about: a diff with no document beside it is applied to the text that the replica holds
-- source-options: --binlog-row-value-options=PARTIAL_JSON
-- replica-flavor: mariadb
-- conversions: ALL_NON_LOSSY
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, j JSON);
-- [changes]
SET SESSION binlog_row_image = MINIMAL;
INSERT INTO t VALUES (1, JSON_OBJECT('a', 'long text', 'b', JSON_ARRAY(1, 2), 'pad', REPEAT('p', 300)));
UPDATE t SET j = JSON_SET(j, '$.a', 'é');
UPDATE t SET j = JSON_REMOVE(j, '$.b[0]');
