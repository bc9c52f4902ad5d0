"""The summary, the loss log and the dry run."""

import json

import pytest

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, a INT, d DECIMAL(9,3), s VARCHAR(9), u VARCHAR(9), n INT, gone DATE)"
NARROW = """ALTER TABLE t MODIFY a TINYINT, MODIFY d DECIMAL(5,1), MODIFY s VARCHAR(2),
            MODIFY u VARCHAR(9) CHARACTER SET latin1, MODIFY n INT NOT NULL, DROP gone"""
CHANGES = ["INSERT INTO t VALUES (1, 5, 1.5, 'ok', 'é', 1, NULL)",
           "INSERT INTO t VALUES (2, 300, 1.25, 'a\"\\nb', '水', NULL, NULL), (3, -300, 0, '', '', 0, NULL)",
           "UPDATE t SET a = 1 WHERE id = 3"]
LOSSES = [(2, "a", "clamped", 300, 127), (2, "d", "rounded", 1.25, 1.3), (2, "s", "cut", 'a"\nb', 'a"'),
          (2, "u", "replaced", "水", "?"), (2, "n", "null", None, 0), (3, "a", "clamped", -300, -128)]


@pytest.fixture
def narrowed(pair):
    servers = pair("8.4")
    servers.setup(TABLE, replica=[NARROW])
    return servers, servers.log(*CHANGES)


def logged_losses(path):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert all(line["position"].startswith("binlog.") and line["gtid"] and line["table"] == "t" for line in lines)
    number = {"d": float}
    return [(line["key"]["id"], line["column"], line["loss"].lower(),
             *(number.get(line["column"], lambda same: same)(line[side]) for side in ("before", "after")))
            for line in lines]


def test_every_loss_is_counted_and_logged_once(narrowed, tmp_path):
    servers, log = narrowed
    command = [log, "--replica-type-conversions", "all_lossy", "--loss-log", tmp_path / "losses"]
    summary = servers.apply(*command).stdout
    for words in ["3 transactions with 4 row changes", "app.t.a: 2 values clamped", "app.t.d: 1 value rounded",
                  "app.t.s: 1 value cut", "app.t.u: 1 value replaced", "app.t.@7: date, which the replica lacks"]:
        assert words in summary
    assert "0 transactions" in servers.apply(*command).stdout
    assert logged_losses(tmp_path / "losses") == LOSSES


def test_no_loss_commits_unless_it_is_in_the_log(narrowed):
    servers, log = narrowed
    done = servers.apply(log, "--slave-type-conversions", "ALL_LOSSY", "--loss-log", "/dev/full", code=2)
    assert "loss log" in done.stderr
    assert servers.rows("SELECT id FROM t") == [(1,)]


def test_the_default_policy_is_the_replicas(pair):
    servers = pair("mariadb", "--slave-type-conversions=ALL_NON_LOSSY", own=True)
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY)", replica=["ALTER TABLE t MODIFY id BIGINT"])
    log = servers.log("INSERT INTO t VALUES (1)")
    servers.apply(log, "--slave-type-conversions", "", code=1)
    assert "app.t.id: int to bigint" in servers.apply(log).stdout


def test_dry_run_reports_the_same_and_writes_nothing(narrowed, tmp_path):
    servers, log = narrowed
    executed = servers.replica.sql("SELECT @@gtid_executed")
    summary = servers.apply(log, "--dry-run", "--slave-type-conversions", "ALL_LOSSY",
                            "--loss-log", tmp_path / "losses").stdout
    assert "app.t.a: 2 values clamped; 300 became 127" in summary
    assert logged_losses(tmp_path / "losses") == LOSSES
    done = servers.apply(log, "--dry-run", "--slave-type-conversions", "IF_VALUE_FITS", code=1)
    assert "would apply 1 transaction " in done.stdout and "300" in done.stderr
    assert servers.replica.sql("SELECT @@gtid_executed") == executed
    assert servers.replica.sql("SHOW DATABASES LIKE 'rowcast'") == []


def test_dry_run_against_a_schema_file_follows_ddl(pair, tmp_path):
    servers = pair("8.4")
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    log = servers.log("INSERT INTO t VALUES (1, 1)", "ALTER TABLE t ADD b VARCHAR(5) FIRST", "CREATE TABLE u (id INT)",
                      "INSERT INTO u VALUES (1)", "INSERT INTO t VALUES ('b', 2, 70000)")
    schema = tmp_path / "replica.sql"
    schema.write_text("create table t (id int primary key, a smallint)")
    done = servers.apply(log, "--dry-run", "--slave-type-conversions", "IF_VALUE_FITS", url=schema, code=1)
    assert "would apply 4 transactions" in done.stdout and "70000" in done.stderr
