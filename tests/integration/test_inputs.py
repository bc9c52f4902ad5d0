"""Where `rowcast apply` starts, goes on and stops: files, relay logs and a live source."""

import signal
import subprocess
from contextlib import contextmanager

import pytest
from cases import difference, reset, run
from channel import Channel, wait_until
from servers import FLAVORS

NO_GTIDS = ("--gtid-mode=OFF",)
SOURCES = {"gtids": ("8.4",), "positions": ("5.7", *NO_GTIDS), "mariadb": ("mariadb",)}
each_source = pytest.mark.parametrize("kind", SOURCES)
LEDGER = "CREATE TABLE ledger (n INT, pad VARCHAR(3000))"  # no key, so a repeat shows


class Pair:
    def __init__(self, source, replica, rowcast):
        self.source, self.replica, self.rowcast = source, replica, rowcast
        self.live = ("--source", source.url)
        for server in (source, replica):
            run(server, [LEDGER])

    def write(self, *numbers):
        self.source.sql(*(f"INSERT INTO app.ledger (n) VALUES ({n})" for n in numbers))

    def log_of(self, *numbers):
        self.write(*numbers)
        return self.source.rotate()

    def position(self):
        name, size, *_ = self.source.sql("SHOW BINARY LOGS")[-1]
        return f"{name}:{size}"

    def gtids(self):
        return self.source.gtids()

    def apply(self, *arguments, **options):
        return self.rowcast("apply", "--replica", self.replica.url, *arguments, **options).stderr

    def applied(self):
        return [n for n, in self.replica.sql("SELECT DISTINCT n FROM app.ledger ORDER BY n")]

    def holds(self, *numbers):
        return [n for n, in self.replica.sql("SELECT n FROM app.ledger ORDER BY n")] == list(numbers)

    def start_over(self):
        reset(self.replica)
        run(self.replica, [LEDGER])

    @contextmanager
    def following(self, *arguments):
        command = [self.rowcast.path, "apply", "--replica", self.replica.url, "--follow", *arguments]
        with subprocess.Popen(command) as process:
            try:
                yield process
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == 0
            finally:
                process.kill()


@pytest.fixture
def pair(server, rowcast):
    return lambda *source, own=False, replica="mariadb": Pair(server(*source, own=own), server(replica), rowcast)


@each_source
def test_files_resume_and_stop_at_gaps(pair, kind, tmp_path):
    p = pair(*SOURCES[kind])
    p.write(1)
    early = tmp_path / "binlog.000001"
    early.write_bytes((p.source.datadir / early.name).read_bytes())
    logs = [p.log_of(2), p.log_of(3), p.log_of(4)]

    assert "out of order" in p.apply(logs[1], logs[0], code=1)
    assert "gap" in p.apply(early, logs[1], code=1) and p.holds(1)
    assert "gap" in p.apply(logs[0], logs[2], code=1) and p.holds(1, 2)
    assert "gap" in p.apply(logs[2], code=1)
    p.apply(*logs[:2])
    assert "nothing in it is new" in p.apply(early) and p.holds(1, 2, 3)
    p.write(5)
    for _ in range(2):
        p.apply(p.source.datadir / "binlog.index")
        assert p.holds(1, 2, 3, 4, 5)
    p.write(6)
    p.apply(*p.live)
    assert p.holds(1, 2, 3, 4, 5, 6)


@each_source
def test_standard_input_applies_once(pair, kind):
    p = pair(*SOURCES[kind])
    first, second = p.log_of(1, 2), p.log_of(3)
    for log, code in [(first, 0), (first, 0), (second, 1 if kind == "positions" else 0)]:
        with log.open("rb") as stream:
            p.apply("-", stdin=stream, code=code)
    assert p.holds(1, 2) if kind == "positions" else p.holds(1, 2, 3)


@each_source
@pytest.mark.parametrize("live", [False, True])
def test_a_log_that_was_reset_is_a_stop(pair, kind, live):
    p = pair(*SOURCES[kind])
    arguments = p.live if live else [p.source.datadir / "binlog.index"]
    p.write(1, 2)
    p.apply(*arguments)
    p.source.sql("RESET BINARY LOGS AND GTIDS" if kind == "gtids" else "RESET MASTER")
    p.write(3, 4, 5)
    assert "reset" in p.apply(*arguments, code=1)
    assert p.holds(1, 2)


@each_source
def test_a_purged_log_is_a_stop(pair, kind):
    p = pair(*SOURCES[kind])
    p.write(1)
    p.apply(*p.live)
    p.log_of(2)
    p.write(3)
    # A log stays while the source still counts a reader or a transaction in it.
    wait_until(lambda: len(p.source.sql("PURGE BINARY LOGS TO 'binlog.000002'", "SHOW BINARY LOGS")) == 1)
    message = p.apply(*p.live, code=1)
    assert "missing" in message and "purged" in message and p.holds(1)


@each_source
@pytest.mark.parametrize("live", [False, True])
def test_ranges(pair, kind, live):
    p = pair(*SOURCES[kind])
    arguments = p.live if live else [p.source.datadir / "binlog.index"]
    positions, gtids = {}, {}
    for n in range(1, 7):
        p.source.sql(f"SET timestamp = {2_000_000_000 + n}")
        p.write(n)
        p.source.sql("SET timestamp = DEFAULT")
        positions[n], gtids[n] = p.position(), p.gtids()
        if n % 2:
            p.source.rotate()

    name, offset = positions[2].split(":")
    assert "inside the transaction" in p.apply(*arguments, "--start-position", f"{name}:{int(offset) - 1}", code=2)
    p.start_over()
    assert "--stop-position" in p.apply(*arguments, "--stop-position", "binlgo.000003:4", code=2) and p.holds()
    p.start_over()
    p.apply(*arguments, "--start-position", positions[2], "--stop-position", positions[4])
    assert p.holds(3, 4)
    p.apply(*arguments, "--start-position", positions[1], "--stop-datetime", "2033-05-18 05:33:26+02:00")
    assert p.holds(3, 4, 5)
    if kind != "positions":
        p.start_over()
        p.apply(*arguments, "--start-gtids", gtids[2], "--stop-gtids", gtids[4])
        assert p.holds(3, 4)
        p.apply(*arguments)
        assert p.holds(3, 4, 5, 6)


def test_the_replicas_gtids_give_the_start(pair):
    p = pair("8.4", replica="8.4")
    p.write(1)
    restored = p.gtids()
    logs = [p.log_of(2), p.log_of(3)]
    p.replica.sql(f"SET GLOBAL gtid_purged = '+{restored}'")
    assert ":2 are missing" in p.apply(logs[1], code=1)
    p.apply(*logs)
    assert p.holds(2, 3)
    p.start_over()
    p.apply(logs[1])
    assert p.holds(3)


@each_source
def test_relay_logs(pair, server, kind):
    p = pair(*SOURCES[kind])
    middle = server(*SOURCES[kind], own=True)
    middle.sql("SET GLOBAL max_relay_log_size = 4096")
    channel = Channel(middle, p.source, by_gtids=kind != "positions")
    written = []
    for n in range(1, 9):
        p.source.sql("BEGIN", *[f"INSERT INTO app.ledger VALUES ({n}, REPEAT('x', 1500))"] * (n % 5 + 1), "COMMIT")
        written += [n] * (n % 5 + 1)
        if n == 3:
            p.source.rotate()
        if n == 6:
            channel.fetch()
            channel.sql("STOP REPLICA IO_THREAD", "START REPLICA IO_THREAD")
    channel.fetch()
    relays = sorted(middle.datadir.glob("relay.0*"))
    p.apply(middle.datadir / "relay.index")
    assert p.holds(*written)

    p.start_over()
    for count in range(1, len(relays) + 1):  # a run may end anywhere, and the next goes on
        p.apply(*relays[:count])
    assert p.holds(*written)
    channel.sql("STOP REPLICA")
    p.write(9)
    p.apply(*p.live)
    assert p.holds(*written, 9)

    for index in range(len(relays)):
        p.start_over()
        p.apply(*relays[index:])  # the first of them may name no source log
        first = min(p.applied(), default=9)
        assert p.holds(*(n for n in written if n >= first))

    stops = 0
    for lost in relays[2:]:
        p.start_over()
        done = subprocess.run([p.rowcast.path, "apply", "--replica", p.replica.url, *(r for r in relays if r != lost)],
                              capture_output=True, text=True)
        stops += done.returncode == 1 and "gap" in done.stderr
        last = max(p.applied())
        assert p.holds(*(n for n in written if n <= last)), lost
    assert stops >= 2


@pytest.mark.parametrize("source", [("5.7", *NO_GTIDS), ("mariadb",)])
def test_goes_on_through_a_restart_and_a_crash_of_the_source(pair, source):
    p = pair(*source, own=True)
    for n, end in enumerate([p.source.stop, p.source.kill]):
        p.write(n)
        end()
        p.source.start()
    p.write(2)
    for arguments in (p.live, [p.source.datadir / "binlog.index"]):
        p.start_over()
        p.apply(*arguments)
        assert p.holds(0, 1, 2)


@pytest.mark.parametrize("flavor", FLAVORS)
def test_live_source_with_the_least_privileges(pair, flavor):
    p = pair(flavor)
    account = "reader@'127.0.0.1'"
    run(p.source, [f"DROP USER IF EXISTS {account}", f"CREATE USER {account} IDENTIFIED BY 'se@cret'"])
    url = f"mysql://reader:se%40cret@127.0.0.1:{p.source.port}"
    p.log_of(1)
    p.write(2)
    message = p.apply("--source", url, code=2)
    assert "REPLICATION SLAVE" in message and "cret" not in message
    run(p.source, [f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {account}",
                   f"GRANT SELECT ON app.* TO {account}"])
    p.apply("--source", url)
    p.write(3)
    p.apply("--source", url)
    assert p.holds(1, 2, 3)
    run(p.source, [f"DROP USER {account}"])


def test_gtids_carry_the_position_to_another_source(pair, server):
    p = pair("8.4")
    successor = server("8.4", own=True)
    run(successor, [LEDGER])
    p.write(1, 2)
    p.apply(*p.live)
    p.write(3)
    Channel(successor, p.source)
    successor.sql("START REPLICA", f"DO WAIT_FOR_EXECUTED_GTID_SET('{p.gtids()}', 60)", "FLUSH BINARY LOGS",
                  "INSERT INTO app.ledger (n) VALUES (4)")
    p.apply("--source", successor.url)
    assert p.holds(1, 2, 3, 4)


def test_an_encrypted_log_is_read_through_its_server(pair):
    p = pair("8.0", "--early-plugin-load=keyring_file.so", "--keyring-file-data=./keyring", "--binlog-encryption")
    assert "--source" in p.apply(p.log_of(1), code=2)
    p.apply(*p.live)
    assert p.holds(1)


@pytest.mark.parametrize("flavor, live", [("8.4", True), ("mariadb", False)])
def test_follows_sysbench_through_rotations_and_a_restart(pair, thorough, flavor, live):
    p = pair(flavor, own=True, replica=flavor)
    p.source.sql("SET GLOBAL max_binlog_size = 200000")

    def sysbench(*words):
        subprocess.run(["sysbench", "oltp_write_only", "--mysql-host=127.0.0.1", f"--mysql-port={p.source.port}",
                        "--mysql-user=root", "--mysql-db=app", "--table-size=1000", "--threads=2", *words],
                       check=True, capture_output=True)

    with p.following(*(p.live if live else [p.source.datadir / "binlog.index"])) as follower:
        sysbench("prepare")
        for n in (1, 2):
            sysbench("--time=0", f"--events={20000 if thorough else 400}", "run")
            p.write(n)
            if n == 1:
                p.source.stop()
                p.source.start()
        wait_until(lambda: p.holds(1, 2) or follower.poll() is not None)
    assert len(p.source.sql("SHOW BINARY LOGS")) > 3
    assert difference(p.source, p.replica) == ""


def test_sigterm_ends_a_follower_at_a_whole_transaction(pair):
    p = pair("mariadb")
    with p.following(*p.live):
        for n in range(200):
            p.source.sql("BEGIN", *[f"INSERT INTO app.ledger (n) VALUES ({n})"] * 3, "COMMIT")
            if n == 100:
                wait_until(p.applied)
    assert p.holds(*sorted(list(range(len(p.applied()))) * 3))
    p.apply(*p.live)
    assert p.holds(*sorted(list(range(200)) * 3))
