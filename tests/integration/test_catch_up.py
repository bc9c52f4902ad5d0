"""`rowcast catch-up` on a chain of three servers: source, replica, and a replica of the replica."""

import itertools
import re
import subprocess
from contextlib import suppress

import pymysql
import pytest
from cases import difference, run
from channel import Channel, wait_until
from proxy import proxy

NO_GTIDS = ("--gtid-mode=OFF",)
KINDS = {  # flavor, server options, whether the channel goes by GTIDs
    "8.4": ("8.4", (), True),
    "5.7": ("5.7", (), True),
    "mariadb": ("mariadb", (), True),
    "8.4 by position": ("8.4", (), False),
    "8.4 without GTIDs": ("8.4", NO_GTIDS, False),
    "mariadb by position": ("mariadb", (), False),
}
TABLES = ["CREATE TABLE ledger (n INT)", "CREATE TABLE t (id INT PRIMARY KEY, v INT UNSIGNED)",
          "INSERT INTO t VALUES (1, 0)"]
# What rowcast sends to take a step: every statement that changes the replica or its channel.
STEP = re.compile(rb"(STOP|START) (REPLICA|SLAVE)|CHANGE |SET GLOBAL|COMMIT|ALTER |INSERT INTO rowcast.checkpoint")


class Chain:
    def __init__(self, server, rowcast, kind, *replica_options, further=False, channel_options=""):
        flavor, options, by_gtids = KINDS[kind]
        self.rowcast, self.numbers = rowcast, itertools.count()
        self.source = server(flavor, *options)
        self.replica = server(flavor, *options, "--log-slave-updates", *replica_options, own=True)
        self.last = server(flavor, *options, "--log-slave-updates", own=True) if further else None
        for each in filter(None, (self.source, self.replica, self.last)):
            run(each, TABLES)
        self.channel = Channel(self.replica, self.source, by_gtids, channel_options)
        self.options = ["--source", self.source.url] if flavor == "mariadb" else []
        if further:
            self.downstream = Channel(self.last, self.replica, by_gtids)
            self.downstream.sql("START REPLICA")
            self.downstream.fetch()

    def write(self, count, *more):
        run(self.source, [*(statement for n in itertools.islice(self.numbers, count) for statement in (
            "BEGIN", f"INSERT INTO ledger VALUES ({n})", "UPDATE t SET v = v + 1", "COMMIT")), *more], logged=True)
        self.channel.fetch()

    def catch_up(self, *options, code=0):
        return self.rowcast("catch-up", "--replica", self.replica.url, *self.options, *options, code=code)

    def gtids(self, server):
        if server.flavor != "mariadb":
            return server.sql("SELECT @@global.gtid_executed")
        return server.sql("SELECT @@gtid_binlog_pos" if server is self.source else "SELECT @@gtid_slave_pos")

    def require_level(self):
        """Native replication carries on from where the channel was handed back."""
        status = self.channel.status()
        assert (status["SQL_Delay"], status["Replica_SQL_Running"]) == (0, "Yes")
        self.write(1)
        self.channel.drain()
        if self.last:
            self.downstream.drain()
        for each in filter(None, (self.replica, self.last)):
            assert difference(self.source, each) == ""
            assert self.gtids(each) == self.gtids(self.source)


@pytest.fixture
def chain(server, rowcast):
    return lambda *arguments, **options: Chain(server, rowcast, *arguments, **options)


@pytest.mark.parametrize("kind,mode", [*((kind, "--allow-downstream") for kind in KINDS),
                                       ("8.4", "--unlogged"), ("mariadb", "--unlogged")])
def test_killed_at_each_step(chain, rowcast, kind, mode, thorough):
    c = chain(kind, further=mode != "--unlogged")
    options = [*c.options, mode, "--lift-read-only"]
    if c.replica.flavor != "mariadb":
        c.replica.sql("SET GLOBAL super_read_only = ON")
    victim, steps_left = None, 0

    def count_step(sent):
        nonlocal steps_left
        if STEP.search(sent):
            steps_left -= 1
            if steps_left == 0:
                victim.kill()

    with proxy(c.replica.port, on_sent=count_step) as port:
        for step in itertools.count(1, 1 if thorough or kind == "8.4" else 4):
            c.channel.sql("STOP REPLICA SQL_THREAD")
            c.write(10, f"ALTER TABLE t ADD c{step} INT DEFAULT {step}")
            c.source.rotate()
            c.write(10)
            steps_left = step
            victim = rowcast.start("catch-up", "--replica", f"mysql://root@127.0.0.1:{port}", *options)
            message = victim.communicate()[1]
            assert victim.returncode in (0, -9), message
            wait_until(lambda: c.replica.sql("SELECT IS_FREE_LOCK('rowcast 0:catch-up')") == [(1,)])
            with suppress(pymysql.MySQLError):  # it may be running
                c.channel.sql("START REPLICA" if thorough or step % 3 else "DO 0")
            c.catch_up(mode, "--lift-read-only")
            c.require_level()
            assert c.replica.flavor == "mariadb" or c.replica.sql("SELECT @@super_read_only") == [(1,)]
            if victim.returncode == 0:
                break
    assert step > 10


@pytest.mark.parametrize("is_first", [True, False])
def test_source_definitions_follow_ddl_that_a_killed_run_committed(chain, rowcast, tmp_path, is_first):
    c = chain("8.4")
    table = "CREATE TABLE labels (id INT PRIMARY KEY, e ENUM('a', 'b'))"
    (tmp_path / "schema.sql").write_text(";".join([*TABLES, table]))
    for each in c.source, c.replica:
        run(each, [table])
    c.write(0 if is_first else 1, "ALTER TABLE labels MODIFY e ENUM('b', 'a')", "INSERT INTO labels VALUES (1, 'a')")
    options = ["--source-schema", tmp_path / "schema.sql", "--slave-type-conversions", "ALL_NON_LOSSY"]
    with proxy(c.replica.port, on_sent=lambda sent: b"ALTER " in sent and victim.kill()) as port:
        victim = rowcast.start("catch-up", "--replica", f"mysql://root@127.0.0.1:{port}", *options)
        assert victim.wait() == -9
    wait_until(lambda: c.replica.sql("SHOW COLUMNS FROM app.labels")[1][1] == "enum('b','a')")
    c.catch_up(*options)
    c.require_level()


def test_leaves_anonymous_transactions_to_a_replica_that_numbers_them(server, rowcast):
    source, replica = server("8.4", *NO_GTIDS), server("8.4", own=True)
    for each in source, replica:
        run(each, TABLES)
    source.sql("INSERT INTO app.ledger VALUES (1)")
    channel = Channel(replica, source, False, ", ASSIGN_GTIDS_TO_ANONYMOUS_TRANSACTIONS = LOCAL")
    channel.fetch()
    assert "without a GTID" in rowcast("catch-up", "--replica", replica.url, "--unlogged", code=1).stderr
    channel.drain()
    assert difference(source, replica) == ""


def test_refuses_to_log_through_a_filter(chain):
    c = chain("mariadb", "--binlog-ignore-db=app")
    c.write(1)
    assert "--unlogged" in c.catch_up(code=2).stderr


@pytest.mark.parametrize("kind", ["8.4", "5.7"])
def test_a_stopped_io_thread_fetches_nothing(chain, kind):
    c = chain(kind)
    c.write(3)
    c.channel.sql("STOP REPLICA")
    c.source.sql("DELETE FROM app.ledger")
    c.catch_up()
    assert c.replica.sql("SELECT COUNT(*) FROM app.ledger") == [(3,)]
    assert c.channel.status()["Replica_IO_Running"] == "No"
    c.channel.sql("START REPLICA IO_THREAD")
    c.require_level()


@pytest.mark.parametrize("kind", ["8.4", "5.7", "mariadb", "8.4 without GTIDs"])
def test_gets_past_a_refused_conversion(chain, kind):
    c = chain(kind)
    run(c.replica, ["ALTER TABLE t MODIFY v BIGINT UNSIGNED"])
    c.write(5, "UPDATE t SET v = 4000000000")
    c.channel.sql("START REPLICA")
    wait_until(lambda: c.channel.status()["Last_SQL_Errno"] and c.channel.status()["Replica_SQL_Running"] == "No")
    assert "ALL_NON_LOSSY" in c.catch_up(code=1).stderr
    assert c.channel.status()["Replica_SQL_Running"] == "No"
    c.catch_up("--slave-type-conversions", "ALL_NON_LOSSY,ALL_UNSIGNED")
    c.channel.drain()
    assert difference(c.source, c.replica) == ""


@pytest.mark.parametrize("kind", ["8.4", "8.4 by position", "8.4 without GTIDs"])
def test_gaps_of_a_parallel_applier(chain, kind):
    c = chain(kind, "--replica-preserve-commit-order=OFF", "--innodb-flush-log-at-trx-commit=1")
    # Nothing can overtake a log's first transaction.
    c.write(0, "INSERT INTO t VALUES (0, 0)", "UPDATE t SET v = 7 WHERE id = 1",
            *(f"INSERT INTO t VALUES ({n}, 0)" for n in range(2, 40)))
    with c.replica.connect() as keeper:
        keeper.begin()
        keeper.query("SELECT * FROM app.t WHERE id = 1 FOR UPDATE")
        c.channel.sql("START REPLICA")
        wait_until(lambda: c.replica.sql("SELECT COUNT(*) FROM app.t")[0][0] > 2)
        c.replica.kill()
    c.replica.start()
    assert c.replica.sql("SELECT v FROM app.t WHERE id = 1") == [(0,)]
    c.catch_up()
    c.channel.sql("START REPLICA IO_THREAD")
    c.require_level()


def test_applies_relay_logs_of_a_source_that_is_gone(chain):
    c = chain("8.4")
    c.write(20)
    c.channel.sql("STOP REPLICA")
    c.source.stop()
    c.catch_up()
    assert c.replica.sql("SELECT COUNT(*) FROM app.ledger") == [(20,)]
    assert c.channel.status()["Replica_IO_Running"] == "No"
    c.source.start()


@pytest.mark.parametrize("kind", ["8.4", "mariadb", "8.4 without GTIDs"])
def test_follows_until_interrupted_or_released(chain, rowcast, kind):
    c = chain(kind)
    for ends in "terminate", "kill":
        process = subprocess.Popen([rowcast.path, "catch-up", "--replica", c.replica.url, *c.options, "--follow"],
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert "took over" in process.stderr.readline()
        run(c.source, [f"INSERT INTO ledger VALUES ({-n})" for n in range(30)], logged=True)
        wait_until(lambda: difference(c.source, c.replica) == "")
        assert "held by catch-up" in rowcast("status", "--replica", c.replica.url).stdout
        getattr(process, ends)()
        assert process.wait() == (0 if ends == "terminate" else -9), process.stderr.read()
        c.rowcast("catch-up", "--replica", c.replica.url, "--release", "--source", c.source.url)
        c.require_level()


def test_asks_before_what_is_risky(chain):
    c = chain("8.4", further=True)
    c.write(3)
    assert "--allow-downstream" in c.catch_up(code=2).stderr
    assert "miss every row" in c.catch_up("--unlogged", "--allow-downstream", code=2).stderr
    c.replica.sql("SET GLOBAL super_read_only = ON")
    assert "--lift-read-only" in c.catch_up("--allow-downstream", code=2).stderr
    assert c.channel.status()["SQL_Delay"] == 0 and c.replica.sql("SELECT * FROM app.ledger") == []


def test_keeps_the_channels_filters_and_delay(chain):
    c = chain("8.4", "--replicate-ignore-table=app.ledger", channel_options=", SOURCE_DELAY = 1000")
    c.write(0, "SET timestamp = UNIX_TIMESTAMP() - 2000", "INSERT INTO ledger VALUES (1)", "DROP TABLE ledger",
            "UPDATE t SET v = 1", "SET timestamp = DEFAULT", "UPDATE t SET v = 2")
    c.catch_up()
    assert c.replica.sql("SELECT v, (SELECT COUNT(*) FROM app.ledger) FROM app.t") == [(1, 0)]
    assert c.channel.status()["SQL_Delay"] == 1000


@pytest.mark.parametrize("statements", [
    ["XA START 'x'", "UPDATE t SET v = 9", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'"],
    ["CREATE TABLE copy AS SELECT * FROM t"],
    ["CREATE TABLE notes (n INT) ENGINE = MyISAM", "INSERT INTO notes VALUES (1)"]], ids=["xa", "select", "myisam"])
def test_leaves_some_transactions_to_the_native_applier(chain, statements):
    c = chain("8.4")
    c.write(3, *statements)
    assert "native applier" in c.catch_up(code=1).stderr
    c.require_level()


def test_apply_refuses_beside_the_native_channel(chain, rowcast):
    c = chain("8.4", "--replicate-ignore-table=app.t")
    c.write(3)
    apply = ["apply", "--replica", c.replica.url, "--source", c.source.url]
    assert "catch-up" in rowcast(*apply, code=2).stderr
    assert c.replica.sql("SELECT * FROM app.ledger") == []
    rowcast(*apply, "--include", "app.t")  # the one table that the channel leaves alone
    assert c.replica.sql("SELECT v FROM app.t") == [(3,)]


def test_named_channel_with_the_least_privileges(server, rowcast):
    source, replica = server("8.4"), server("8.4", own=True)
    for each in source, replica:
        run(each, TABLES)
    run(replica, ["CREATE USER dba@'127.0.0.1'", "GRANT SELECT, INSERT, UPDATE, DELETE ON app.* TO dba@'127.0.0.1'",
                  "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE ON rowcast.* TO dba@'127.0.0.1'",
                  "GRANT REPLICATION_APPLIER, REPLICATION_SLAVE_ADMIN, SESSION_VARIABLES_ADMIN, REPLICATION CLIENT, "
                  "PROCESS ON *.* TO dba@'127.0.0.1'"])
    run(source, ["INSERT INTO ledger VALUES (1)", "UPDATE t SET v = 1"], logged=True)
    replica.sql(f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {source.port}, "
                "SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1 FOR CHANNEL 'eu-west'", "START REPLICA IO_THREAD")
    wait_until(lambda: replica.record("SHOW REPLICA STATUS")["Retrieved_Gtid_Set"].endswith("1-2"))
    assert "2 transactions" in rowcast("catch-up", "--replica", replica.url.replace("root", "dba")).stdout
    assert difference(source, replica) == ""


@pytest.mark.parametrize("kind,privileges", [
    ("8.4", "REPLICATION_APPLIER, REPLICATION_SLAVE_ADMIN, SESSION_VARIABLES_ADMIN, SYSTEM_VARIABLES_ADMIN, "
            "REPLICATION CLIENT"),
    ("5.7", "SUPER, REPLICATION CLIENT"),
    ("mariadb", "SUPER, BINLOG REPLAY, SLAVE MONITOR, REPLICATION SLAVE ADMIN, BINLOG MONITOR")])
def test_the_manuals_privileges(chain, rowcast, kind, privileges):
    c = chain(kind)
    run(c.replica, [statement + "@'127.0.0.1'" for statement in (
        "CREATE USER dba", f"GRANT PROCESS, {privileges} ON *.* TO dba",
        "GRANT SELECT, INSERT, UPDATE, DELETE ON app.* TO dba",
        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE ON rowcast.* TO dba",
        "CREATE USER reader", "GRANT SELECT ON app.* TO reader", "GRANT SELECT ON rowcast.* TO reader")])
    for options in [[]] if kind == "5.7" else [[], ["--unlogged"]]:
        c.channel.sql("STOP REPLICA SQL_THREAD")
        c.write(3)
        done = rowcast("catch-up", "--replica", c.replica.url.replace("root", "dba"), *c.options, *options)
        assert "3 transactions" in done.stdout
        c.require_level()
    reading = ["--replica", c.replica.url.replace("root", "reader")]
    rowcast("status", *reading)
    for command in ["check"], ["verify"], ["apply", "--dry-run"]:
        rowcast(*command, *reading, "--source", c.source.url)
