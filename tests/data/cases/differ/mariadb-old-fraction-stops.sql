-- about: the log does not say how long a fractional time in MariaDB's old format is
-- flavor: mariadb
-- source-options: --mysql56-temporal-format=OFF
-- conversions: ALL_NON_LOSSY
-- stops: made mysql56_temporal_format
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, made DATETIME(6));
-- [changes]
INSERT INTO t VALUES (1, '2024-01-02 03:04:05.678901');
-- [expected]
DELETE FROM t;
