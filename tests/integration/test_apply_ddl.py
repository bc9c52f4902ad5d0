"""DDL and what is stored with the position, over several runs."""

import re

import pytest
from cases import run

NON_LOSSY = ["--slave-type-conversions", "ALL_NON_LOSSY"]


@pytest.fixture(params=["8.4", "mariadb"])
def servers(request, pair):
    return pair(request.param)


def test_pairing_is_kept_from_run_to_run(servers):
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, a DATE)", replica=["ALTER TABLE t ADD note VARCHAR(9)"])
    for change in ["INSERT INTO t VALUES (1, NULL)", "ALTER TABLE t ADD city VARCHAR(9)", "RENAME TABLE t TO u",
                   "INSERT INTO u VALUES (2, NULL, 'Oslo')"]:
        servers.apply(servers.log(change))
    assert servers.rows("SELECT note, city FROM u WHERE id = 2") == [(None, "Oslo")]


def test_source_schema_is_stored_and_follows_the_log(servers, tmp_path):
    table = "CREATE TABLE t (id INT UNSIGNED PRIMARY KEY, debit INT, credit INT)"
    servers.setup(table, replica=["ALTER TABLE t MODIFY id BIGINT, MODIFY credit INT AFTER id"])
    (tmp_path / "schema.sql").write_text(table)
    with_schema = ["--source-schema", tmp_path / "schema.sql", *NON_LOSSY]
    servers.apply(servers.log("ALTER TABLE t ADD fee INT FIRST"), *with_schema)
    servers.apply(servers.log("INSERT INTO t VALUES (3, 4000000000, 1, 2)"), *with_schema)
    servers.apply(servers.log("INSERT INTO t VALUES (6, 4000000001, 4, 5)"), *NON_LOSSY)
    assert servers.is_equal()


def test_schema_that_does_not_fit_the_log(servers, tmp_path):
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, a DATE)")
    (tmp_path / "schema.sql").write_text("CREATE TABLE app.t (id INT PRIMARY KEY, a INT)")
    log = servers.log("INSERT INTO t VALUES (1, NULL)")
    assert "does not fit the log" in servers.apply(log, "--source-schema", tmp_path / "schema.sql", code=1).stderr


def test_stop_then_skip_by_position(servers):
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    log = servers.log("INSERT INTO t VALUES (1, 1)", "ALTER TABLE t ADD b INT AFTER id",
                      "INSERT INTO t VALUES (2, 3, 4)")
    message = servers.apply(log, "--ddl", "stop", code=1).stderr
    assert "ALTER TABLE t ADD b" in message and servers.rows("SELECT * FROM t") == [(1, 1)]
    run(servers.replica, ["ALTER TABLE t ADD b INT AFTER id"])
    assert "Duplicate column" in servers.apply(log, code=1).stderr
    assert "skipped" in servers.apply(log, *re.search(r"--skip-position \S+", message)[0].split()).stdout
    assert servers.is_equal()


def test_skipped_ddl_is_still_followed_and_truncate_is_not_skipped(servers):
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, debit INT, credit INT)")
    log = servers.log("INSERT INTO t VALUES (1, 10, 20)", "TRUNCATE t", "ALTER TABLE t MODIFY credit INT AFTER id",
                      "CREATE VIEW v AS SELECT 1", "INSERT INTO t (id, debit, credit) VALUES (2, 30, 40)")
    assert "2 skipped" in servers.apply(log, "--ddl", "skip").stdout
    assert servers.rows("SELECT * FROM t") == [(2, 30, 40)] and servers.rows("SHOW TABLES") == [("t",)]


def test_accounts_routines_and_databases(servers):
    log = servers.log("CREATE USER reader IDENTIFIED BY 'hunter2'", "GRANT SELECT ON app.* TO reader",
                      "CREATE DATABASE other CHARACTER SET latin1", "CREATE TABLE other.t (s VARCHAR(5))",
                      "INSERT INTO other.t VALUES ('é')", "CREATE PROCEDURE p() BEGIN SELECT 'a;b'; SELECT 2; END",
                      "CREATE TABLE copied AS SELECT * FROM other.t", "DROP DATABASE other")
    done = servers.apply(log, "--ddl", "stop", code=1)
    assert "hunter2" not in done.stderr and "*" not in done.stderr and "$" not in done.stderr
    servers.apply(log)
    assert "SELECT ON `app`" in str(servers.replica.sql("SHOW GRANTS FOR reader"))
    assert servers.rows("CALL p()") == [("a;b",)] and servers.is_equal()
    servers.apply(servers.log("DROP USER reader"))


def test_changes_to_rowcasts_own_database_are_never_applied(servers, server):
    """The replica's log holds its position, which must not reach a replica further down."""
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY)")
    last = server(servers.replica.flavor)
    run(last, ["CREATE TABLE t (id INT PRIMARY KEY)"])
    servers.replica.rotate()
    servers.apply(servers.log("INSERT INTO t VALUES (1)"), "--channel", "first")
    servers.apply(servers.replica.rotate(), url=last.url)
    assert last.sql("SELECT * FROM app.t") == [(1,)]
    assert last.sql("SELECT channel FROM rowcast.checkpoint") == [(b"default",)]


def test_transactions_larger_than_memory(servers):
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, body TEXT)", "CREATE TABLE n (n INT)",
                  "INSERT INTO n VALUES " + ",".join(f"({n})" for n in range(200)),
                  replica=["ALTER TABLE t MODIFY id BIGINT", "INSERT INTO t VALUES (39000, '')"])
    log = servers.log("INSERT INTO t VALUES (-1, 'first')", "XA START 'big'",
                      "INSERT INTO t SELECT 200 * a.n + b.n, REPEAT('x', 300) FROM n a, n b ORDER BY 1", "XA END 'big'",
                      "XA PREPARE 'big'", "XA COMMIT 'big'", "UPDATE t SET body = REPEAT('y', 200)")
    command = [log, "--memory", "64M", "--slave-type-conversions", "ALL_NON_LOSSY,ALL_SIGNED"]
    assert "`id` = 39000" in servers.apply(*command, code=1).stderr
    assert servers.rows("SELECT COUNT(*) FROM t") == [(2,)]
    servers.rows("DELETE FROM t WHERE id = 39000")
    servers.apply(*command)
    assert servers.is_equal()
    assert servers.rows("SELECT COUNT(*) FROM rowcast.state WHERE kind = 'xa'") == [(0,)]
