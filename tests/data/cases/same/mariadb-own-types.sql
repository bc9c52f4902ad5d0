-- about: UUID, INET4 and INET6 are logged as BINARY, and COMPRESSED columns under their own codes
-- flavor: mariadb
-- [setup]
CREATE TABLE t (id UUID PRIMARY KEY, a INET4, b INET6, c TEXT COMPRESSED, d VARCHAR(300) COMPRESSED, j JSON);
INSERT INTO t VALUES ('123e4567-e89b-12d3-a456-426655440000', '10.0.0.0', '::1', REPEAT('z', 900), 'd', '[1]');
-- [changes]
INSERT INTO t VALUES ('00000000-0000-4000-8000-000000000000', '0.0.0.0', '2001:db8::', REPEAT('ab', 500), REPEAT('é', 200), '{"a": 1}');
UPDATE t SET a = '192.168.0.1', j = '[2]' WHERE b = '::1';
