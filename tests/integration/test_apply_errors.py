"""Bad input and unfit replicas: one message with the cause, the right exit code, and only whole transactions."""

import socket

import pytest

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB)"
THREE = [f"INSERT INTO t VALUES ({n}, 'a'), ({n + 10}, 'row {n}')" for n in (1, 2, 3)]
FIRST_TWO = [(1,), (2,), (11,), (12,)]
IDS = "SELECT id FROM t ORDER BY id"


@pytest.fixture
def maria(pair):
    servers = pair("mariadb")
    servers.setup(TABLE)
    return servers


def damaged(log, tmp_path, change):
    content = bytearray(log.read_bytes())
    copy = tmp_path / log.name
    copy.write_bytes(change(content, content.rindex(b"row 3")))
    return copy


def test_file_that_is_no_log(maria, tmp_path):
    (tmp_path / "photo").write_bytes(bytes(range(256)))
    assert "photo" in maria.apply(tmp_path / "photo", code=2).stderr
    assert "absent" in maria.apply(tmp_path / "absent", code=2).stderr


def test_wrong_checksum(maria, tmp_path):
    log = damaged(maria.log(*THREE), tmp_path, lambda content, at: content[:at] + b"R" + content[at + 1:])
    message = maria.apply(log, code=2).stderr
    assert "checksum" in message and log.name in message
    assert maria.rows(IDS) == FIRST_TWO


def test_file_that_ends_inside_a_transaction(maria, tmp_path):
    whole = maria.log(*THREE)
    assert "inside" in maria.apply(damaged(whole, tmp_path, lambda content, at: content[:at])).stderr
    assert maria.rows(IDS) == FIRST_TWO
    maria.apply(whole)
    assert maria.is_equal()


def test_unreachable_server_shows_no_password(maria):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = maria.apply(maria.log(*THREE), url=f"mysql://root:hunter2@{address}", code=2)
    assert address in done.stderr and "hunter2" not in done.stderr + done.stdout


def test_missing_table(maria):
    maria.source.sql("SET sql_log_bin = 0", "CREATE TABLE app.other (id INT)", "SET sql_log_bin = 1")
    log = maria.log(*THREE[:2], "INSERT INTO other VALUES (1)", THREE[2])
    assert "`other`: the replica has no such table" in maria.apply(log, code=1).stderr
    assert maria.rows(IDS) == FIRST_TWO


@pytest.mark.parametrize("flavor,privilege", [("mariadb", "BINLOG REPLAY"), ("8.4", "REPLICATION_APPLIER")])
def test_least_privileges(pair, flavor, privilege):
    servers = pair(flavor, own=True)
    servers.setup(TABLE)
    log = servers.log(*THREE, "UPDATE t SET body = '' WHERE id = 1", "DELETE FROM t WHERE id = 2")
    url = servers.replica.url.replace("root", "applier:hunter2")
    servers.replica.sql("CREATE USER applier@'127.0.0.1' IDENTIFIED BY 'hunter2'")
    for grant in ["SELECT, INSERT, UPDATE, DELETE, CREATE ON rowcast.*", f"{privilege} ON *.*",
                  "SELECT, INSERT, UPDATE, DELETE ON app.*"]:
        message = servers.apply(log, "--writer", "events", url=url, code=2).stderr
        assert "grant" in message and "hunter2" not in message
        assert servers.rows(IDS) == []
        servers.replica.sql(f"GRANT {grant} TO applier@'127.0.0.1'")
    assert "as SQL" not in servers.apply(log, url=url).stdout
    assert servers.is_equal()


@pytest.mark.parametrize("flavor,option,name", [
    ("8.4", "--slave-skip-errors=all", "skip_errors"),
    ("mariadb", "--slave-exec-mode=IDEMPOTENT", "slave_exec_mode"),
    ("mariadb", "--slave-run-triggers-for-rbr=YES", "slave_run_triggers_for_rbr"),
    ("mariadb", "--replicate-rewrite-db=app->mysql", "replicate-rewrite-db"),
    ("5.7", "--replicate-rewrite-db=app->mysql", "replicate-rewrite-db"),
])
def test_setting_that_makes_row_events_unsafe(pair, flavor, option, name):
    servers = pair(flavor, option, own=True)
    servers.setup(TABLE)
    assert name in servers.apply(servers.log(*THREE), "--writer", "events", code=2).stderr
    assert servers.rows(IDS) == []


def test_row_past_the_packet_limit(pair):
    servers = pair("mariadb", "--max-allowed-packet=1M", own=True)
    servers.setup(TABLE)
    log = servers.log(*THREE[:2], "INSERT INTO t VALUES (3, ''), (4, REPEAT('x', 900000))")
    assert "max_allowed_packet" in servers.apply(log, "--writer", "events", code=2).stderr
    assert servers.rows(IDS) == FIRST_TWO
    assert "too large for a row event" in servers.apply(log).stdout
    assert servers.is_equal()


@pytest.mark.parametrize("arguments,cause", [
    (["--slave-type-conversions", "ALL_LOSY"], "ALL_LOSY"), (["--workers", "0"], "--workers"),
    (["--memory", "lots"], "--memory"), (["--ddl", "maybe"], "--ddl"), (["--rename-column", "t.a=b"], "DB.TABLE"),
    (["--pasword=hunter2"], "--pasword"), (["--skip-position", "12"], "FILE:OFFSET"),
])
def test_usage(rowcast, arguments, cause):
    message = rowcast("apply", "--replica", "mysql://root@127.0.0.1:1", "log", *arguments, code=2).stderr
    assert cause in message and "hunter2" not in message


def test_names_and_values_stay_text_on_the_terminal(maria):
    maria.setup("CREATE TABLE `a\x1b[2J` (id VARCHAR(9) PRIMARY KEY)",
                replica=["INSERT INTO `a\x1b[2J` VALUES ('\x1b[31m\n')"])
    done = maria.apply(maria.log("INSERT INTO `a\x1b[2J` VALUES ('\x1b[31m\n')"), code=1)
    assert "\x1b" not in done.stderr + done.stdout and len(done.stderr.splitlines()) == 2
