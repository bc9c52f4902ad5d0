-- about: pt-online-schema-change fills its shadow table through triggers, which must not fire on the replica
-- flavor: mariadb
-- [setup]
CREATE TABLE t (id INT PRIMARY KEY, v INT);
INSERT INTO t VALUES (1, 1), (2, 2);
-- [changes]
CREATE TABLE `app`.`_t_new` (id INT PRIMARY KEY, v INT);
ALTER TABLE `app`.`_t_new` ADD w INT DEFAULT 3 AFTER id;
CREATE TRIGGER pt_osc_ins AFTER INSERT ON t FOR EACH ROW REPLACE INTO _t_new (id, v) VALUES (NEW.id, NEW.v);
CREATE TRIGGER pt_osc_del AFTER DELETE ON t FOR EACH ROW DELETE IGNORE FROM _t_new WHERE id <=> OLD.id;
INSERT INTO t VALUES (3, 3);
INSERT LOW_PRIORITY IGNORE INTO _t_new (id, v) SELECT id, v FROM t LOCK IN SHARE MODE;
DELETE FROM t WHERE id = 1;
ANALYZE TABLE `app`.`_t_new`;
RENAME TABLE `app`.`t` TO `app`.`_t_old`, `app`.`_t_new` TO `app`.`t`;
DROP TABLE IF EXISTS `app`.`_t_old`;
DROP TRIGGER IF EXISTS `app`.`pt_osc_del`;
INSERT INTO t VALUES (4, 4, 4);
