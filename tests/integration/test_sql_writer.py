"""The SQL writer's own hazards. test_cases.py and test_merging.py run it too."""

import pytest

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT)"
FOUR = "SELECT, INSERT, UPDATE, DELETE"
flavors = pytest.mark.parametrize("flavor", ["5.7", "8.4", "mariadb"])


def hosted(servers):
    """The URL of an account as a hosting company gives it."""
    servers.replica.sql("DROP USER IF EXISTS tenant@'127.0.0.1'", "CREATE USER tenant@'127.0.0.1'",
                        f"GRANT {FOUR} ON app.* TO tenant@'127.0.0.1'",
                        f"GRANT {FOUR}, CREATE ON rowcast.* TO tenant@'127.0.0.1'")
    return servers.replica.url.replace("root", "tenant")


@flavors
def test_is_chosen_where_events_are_not_allowed(pair, flavor):
    servers = pair(flavor)
    servers.setup(TABLE)
    done = servers.apply(servers.log("INSERT INTO t VALUES (1, 1), (2, 2)", "DELETE FROM t WHERE id = 1"),
                         url=hosted(servers))
    assert "writing SQL in place of row events" in done.stderr and "as SQL" in done.stdout
    assert servers.is_equal()


@flavors
@pytest.mark.parametrize("may_see_it", [True, False])
def test_refuses_a_table_with_a_trigger(pair, flavor, may_see_it):
    servers = pair(flavor)
    servers.setup(TABLE, "CREATE TABLE audit (id INT)", "INSERT INTO t VALUES (1, 1)",
                  "CREATE TRIGGER noted AFTER UPDATE ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.id)")
    message = servers.apply(servers.log("UPDATE t SET v = 2"), "--writer", "sql", code=1,
                            url=None if may_see_it else hosted(servers)).stderr
    assert "`t`" in message and "trigger" in message and (not may_see_it or "`noted`" in message)
    assert servers.rows("SELECT v, (SELECT COUNT(*) FROM audit) FROM t") == [(1, 0)]


@flavors
@pytest.mark.parametrize("change", ["UPDATE t SET v = v + 1", "DELETE FROM t"])
def test_one_missing_row_among_many_is_a_stop(pair, flavor, change):
    servers = pair(flavor)
    servers.setup(TABLE, "INSERT INTO t VALUES " + ",".join(f"({n}, 0)" for n in range(500)),
                  replica=["DELETE FROM t WHERE id = 321"])
    message = servers.apply(servers.log("UPDATE t SET v = 5 WHERE id = 0", change), "--writer", "sql", code=1).stderr
    assert "`id` = 321" in message
    assert servers.rows("SELECT COUNT(*), SUM(v) FROM t") == [(499, 5)]


@flavors
def test_stores_the_same_bytes(pair, flavor):
    servers = pair(flavor)
    servers.setup("""CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, f FLOAT, d DOUBLE, b BIT(64), day DATE,
                     e ENUM('1', 'a'), j JSON, g GEOMETRY, s VARCHAR(9) CHARACTER SET sjis, v INT,
                     seen TIMESTAMP(3) NULL ON UPDATE CURRENT_TIMESTAMP(3))""")
    log = servers.log(
        "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
        """INSERT INTO t VALUES (0, 16777217e-9, 0.1e0 + 0.2e0, ~0, '0000-00-00', 'none', JSON_ARRAY(1.50, 2e0),
           ST_GeomFromText('POINT(1 2)', 4326), _sjis X'955C', 0, '2021-10-31 00:30:00.5'),
           (1, 3.4028234e38, 5e-324, 1, '2020-02-31', '1', NULL, NULL, _sjis X'5C27', 0, NULL)""")
    for each in log, servers.log("UPDATE t SET v = 1, seen = seen"):
        servers.apply(each, "--writer", "sql")
    assert servers.is_equal()


def test_ddl_under_a_setting_that_the_account_may_not_set(pair):
    servers = pair("8.4")
    url = hosted(servers)
    servers.replica.sql("GRANT CREATE ON app.* TO tenant@'127.0.0.1'")
    log = servers.log(TABLE, "SET default_table_encryption = ON", "CREATE DATABASE secret", "DROP DATABASE secret")
    assert "default_table_encryption" in servers.apply(log, url=url, code=2).stderr
    assert servers.rows("SHOW TABLES") == [("t",)]


@flavors
@pytest.mark.parametrize("key", ["PRIMARY KEY (k)", "PRIMARY KEY (k, n)", "KEY (k)"])
def test_finds_rows_by_any_kind_of_text(pair, flavor, key):
    servers = pair(flavor)
    types = [*(f"VARCHAR(9) CHARACTER SET {name}" for name in ("utf8", "ucs2", "macroman", "utf32")),
             "CHAR(9) CHARACTER SET utf16", "ENUM('', 'é', 'b') CHARACTER SET ucs2", "SET('é', 'b') CHARACTER SET utf8"]
    servers.setup("SET sql_mode = ''", *(statement for n, kind in enumerate(types) for statement in (
        f"CREATE TABLE t{n} (k {kind} NOT NULL, n INT NOT NULL DEFAULT 0, v INT, {key})",
        f"INSERT IGNORE INTO t{n} (k) VALUES (''), ('é'), ('b'), ('none')")))
    for change in "UPDATE t{} SET v = LENGTH(k) + 1", "DELETE FROM t{} WHERE k <> 'b'":
        servers.apply(servers.log(*(change.format(n) for n in range(len(types)))), "--writer", "sql")
        assert servers.is_equal()
