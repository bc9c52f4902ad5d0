-- about: gh-ost copies the definition with LIKE, so the replica's shadow table has the replica's differences
-- conversions: ALL_NON_LOSSY
-- [setup]
CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, day DATE);
-- [replica]
ALTER TABLE t MODIFY id BIGINT, ADD note VARCHAR(9) DEFAULT 'mine';
-- [changes]
INSERT INTO t VALUES (4000000000, '2024-01-01');
create /* gh-ost */ table `app`.`_t_gho` like `app`.`t`;
alter /* gh-ost */ table `app`.`_t_gho` add city VARCHAR(9);
INSERT IGNORE INTO _t_gho (id, day) SELECT id, day FROM t;
create /* gh-ost */ table `app`.`_t_del` (id int auto_increment primary key) comment='ghost-cut-over-sentry';
drop /* gh-ost */ table if exists `app`.`_t_del`;
rename /* gh-ost */ table `app`.`t` to `app`.`_t_del`, `app`.`_t_gho` to `app`.`t`;
INSERT INTO t VALUES (2, '2024-01-02', 'Oslo');
DROP TABLE _t_del;
