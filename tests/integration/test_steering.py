"""Filters, rewrites, throttling by lag, starting from a dump, and several channels."""

import subprocess

import pytest
from cases import difference, run
from channel import Channel, wait_until
from servers import program

NAMES = ["orders", "order_lines", "logs"]
TABLE = "CREATE TABLE t (n INT)"


@pytest.mark.parametrize("options,kept", [
    (["--include", "app.order*"], ["order_lines", "orders"]),
    (["--include", "app", "--exclude", "app.order?"], ["logs", "order_lines"]),
    (["--replicate-do-table=app.logs"], ["logs"]),
    (["--replicate-wild-ignore-table=a%.order\\_%"], ["logs", "orders"]),
    (["--replicate-ignore-db=app"], []),
])
def test_filters_hold_for_rows_and_ddl(pair, options, kept):
    servers = pair("mariadb")
    servers.apply(servers.log("USE mysql", *(statement for name in NAMES for statement in (
        f"CREATE TABLE app.{name} (n INT)", f"INSERT INTO app.{name} VALUES (1)"))), *options)
    assert sorted(name for (name,) in servers.rows("SHOW TABLES")) == kept
    assert all(servers.rows(f"SELECT n FROM {name}") == [(1,)] for name in kept)


def test_ddl_across_a_filter_is_a_stop(pair):
    servers = pair("mariadb")
    servers.setup(TABLE)
    assert "both sides" in servers.apply(servers.log("RENAME TABLE t TO old"), "--include", "app.t", code=1).stderr


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_rewrite_holds_for_rows_and_ddl(pair, flavor):
    servers = pair(flavor, own=True)
    servers.replica.sql("CREATE DATABASE copy")
    log = servers.log(TABLE, "USE mysql", "ALTER TABLE app.t ADD note VARCHAR(9) DEFAULT 'app.t'",
                      "INSERT INTO app.t (n) VALUES (1)", "CREATE TABLE `app`.u LIKE app.t",
                      "INSERT INTO app.u (n) VALUES (2)")
    servers.apply(log, "--rewrite-db", "app=copy")
    assert servers.rows("SELECT * FROM copy.t UNION ALL SELECT * FROM copy.u") == [(1, "app.t"), (2, "app.t")]
    assert servers.rows("SHOW TABLES") == []


def test_waits_for_a_replica_further_down(pair, server):
    servers, last = pair("mariadb"), server("mariadb", own=True)
    servers.setup(TABLE)
    run(last, [TABLE])
    channel = Channel(last, servers.replica)
    servers.log("INSERT INTO t VALUES (1)")
    process = servers.follow("--watch", last.url)
    assert "to replicate again" in process.stderr.readline()
    assert servers.rows("SELECT * FROM t") == []
    channel.sql("START REPLICA")
    wait_until(lambda: difference(servers.source, last) == "")


@pytest.mark.parametrize("flavor,options", [
    ("8.4", ["--source-data=2"]), ("8.4", ["--source-data=1", "--set-gtid-purged=OFF"]),
    ("mariadb", ["--master-data=2"]), ("mariadb", ["--master-data=2", "--gtid"])])
def test_starts_where_a_dump_was_taken(pair, tmp_path, flavor, options):
    servers = pair(flavor)
    servers.setup(TABLE, replica=["INSERT INTO t VALUES (1)"])
    servers.source.sql("INSERT INTO app.t VALUES (1)")
    dump = subprocess.run([program(flavor, "mysqldump"), "--no-defaults", "-uroot", "-S", servers.source.socket,
                           *options, "app"], check=True, capture_output=True).stdout
    (tmp_path / "dump.sql").write_bytes(b"\xef\xbb\xbf" + dump.replace(b"\n", b"\r\n"))
    servers.apply(servers.log("INSERT INTO t VALUES (2)"), "--start-from-dump", tmp_path / "dump.sql")
    assert servers.is_equal()


@pytest.mark.parametrize("metadata", [
    "Started dump at: 2025-03-31 14:30:00\nSHOW MASTER STATUS:\n\tLog: {0}\n\tPos: {1}\n\tGTID:\n\n"
    "SHOW SLAVE STATUS:\n\tLog: other.000009\n\tPos: 4\n",
    '[config]\nquote-character = BACKTICK\n\n[source]\n# SOURCE_LOG_FILE = "{0}"\n# SOURCE_LOG_POS = {1}\n'])
def test_starts_at_mydumpers_metadata(pair, tmp_path, metadata):
    servers = pair("mariadb")
    servers.setup(TABLE, replica=["INSERT INTO t VALUES (1)"])
    servers.source.sql("INSERT INTO app.t VALUES (1)")
    (tmp_path / "metadata").write_text(metadata.format(*servers.source.sql("SHOW BINARY LOGS")[-1]))
    servers.apply(servers.log("INSERT INTO t VALUES (2)"), "--start-from-dump", tmp_path)
    assert servers.is_equal()


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_several_sources_feed_one_replica(server, rowcast, flavor):
    sources, replica = [server(flavor), server("mariadb")], server(flavor)
    run(replica, [TABLE])
    for number, source in enumerate(sources):
        run(source, [TABLE])
        rowcast.start("apply", "--replica", replica.url, "--source", source.url, "--follow", "--channel", number)
    for n in range(200):
        sources[n % 2].sql(f"INSERT INTO app.t VALUES ({n})")
    for number, source in enumerate(sources):
        rowcast("status", "--replica", replica.url, "--channel", number, "--wait-for", source.gtids(), "--timeout", 60)
    assert replica.sql("SELECT n FROM app.t ORDER BY n") == [(n,) for n in range(200)]
    rowcast("status", "--replica", replica.url, "--wait-for", "0-999-1", "--timeout", 0, code=int(flavor == "mariadb"))


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_a_source_url_with_two_hosts_fails_over(server, rowcast, flavor):
    first, replica = server(flavor, own=True), server(flavor)
    second = server(flavor, "--log-slave-updates", own=True)
    for each in first, second, replica:
        run(each, [TABLE])
    second.rotate()
    channel = Channel(second, first)
    channel.sql("START REPLICA")
    first.sql(*(f"INSERT INTO app.t VALUES ({n})" for n in range(50)))
    channel.drain()
    rowcast.start("apply", "--replica", replica.url, "--source", f"{first.url},127.0.0.1:{second.port}", "--follow")
    wait_until(lambda: difference(first, replica) == "")
    first.kill()
    channel.sql("STOP REPLICA")
    second.sql(*(f"INSERT INTO app.t VALUES ({n})" for n in range(50, 99)))
    wait_until(lambda: difference(second, replica) == "")
