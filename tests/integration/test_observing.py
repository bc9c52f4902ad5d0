"""What an operator sees of a run: status, metrics, the log and the progress bar."""

import json
import os
import pty
import re
import subprocess
import time
from urllib.request import urlopen

import pytest
from channel import wait_until
from servers import free_port

TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT)"


def inserts(numbers):
    return [f"INSERT INTO t VALUES ({n}, {n})" for n in numbers]


@pytest.fixture(params=["8.4", "mariadb"])
def servers(pair, request):
    servers = pair(request.param)
    servers.setup(TABLE)
    return servers


def status(servers, *options, code=0):
    return json.loads(servers.rowcast("status", "--replica", servers.replica.url, "--format", "json", *options,
                                      code=code).stdout)


def test_status_shows_the_stop_the_skip_and_the_lease(servers, rowcast):
    assert status(servers)["channels"] == []
    servers.replica.sql("INSERT INTO app.t VALUES (2, 0)")
    advice = servers.apply(servers.log(*inserts([1, 2, 3])), code=1).stderr
    (channel,) = status(servers)["channels"]
    assert "`id` = 2" in channel["last_stop"]["message"] and channel["lease"] is None
    assert "Channel default: stopped" in rowcast("status", "--replica", servers.replica.url).stdout

    process = servers.follow(*re.search(r"(--skip-\w+) '?([^'\s]+)", advice).groups())
    (channel,) = status(servers, "--wait-for", servers.source.gtids(), "--timeout", 60)["channels"]
    assert f"process {process.pid} " in channel["lease"]["holder"]
    assert servers.source.gtids() in channel["gtids"] and (channel["last_stop"], len(channel["skipped"])) == (None, 1)
    assert servers.rows("SELECT * FROM t") == [(1, 1), (2, 0), (3, 3)]


def test_wait_for(servers):
    servers.log(*inserts(range(5)))
    servers.replica.sql(*["INSERT INTO app.t VALUES (0, 0)", "DELETE FROM app.t"] * 5)  # its own GTIDs do not count
    status(servers, "--wait-for", servers.source.gtids(), "--timeout", 0, code=1)
    servers.follow()
    status(servers, "--wait-for", servers.source.gtids(), "--timeout", 60)
    assert servers.is_equal()


def test_metrics(servers):
    servers.setup(replica=["ALTER TABLE t MODIFY v TINYINT"])
    servers.log(*inserts([1, 2, 1000]), "UPDATE t SET v = 9 WHERE id = 1")
    address = f"127.0.0.1:{free_port()}"
    servers.follow("--metrics", address, "--slave-type-conversions", "ALL_LOSSY")
    status(servers, "--wait-for", servers.source.gtids(), "--timeout", 60)

    def scrape():
        return urlopen(f"http://{address}/metrics").read().decode()

    wait_until(lambda: "rowcast_lag_seconds 0\n" in scrape())
    text = scrape()
    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert [values[f"rowcast_{name}_total"] for name in ("transactions", "rows", "lost_values")] == ["4", "4", "1"]
    assert float(values['rowcast_memory_bytes{use="log"}']) > 0
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_log_as_json(servers):
    servers.replica.sql("INSERT INTO app.t VALUES (2, 0)")
    done = servers.apply(servers.log(*inserts([1, 2])), "--log-format", "json", code=1)
    assert json.loads(done.stdout)["transactions"] == 1
    last = [json.loads(line) for line in done.stderr.splitlines()][-1]
    assert last["level"] == "stopped" and "`id` = 2" in last["message"] and "--skip-" in last["next"]


def test_a_throttled_run_on_a_terminal_has_a_bar(pair, rowcast):
    servers = pair("mariadb")
    servers.setup(TABLE)
    log = servers.log(*inserts(range(300)))
    screen, terminal = pty.openpty()
    started = time.monotonic()
    subprocess.run([rowcast.path, "apply", "--replica", servers.replica.url, log, "--max-rows-per-second", "200"],
                   stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    assert time.monotonic() - started > 1  # a bound from below, which a slow machine cannot break
    assert re.search(r"\[=* *\] \d+%  [\d,]+ rows/s  lag ", os.read(screen, 1 << 16).decode())
    assert servers.is_equal()
