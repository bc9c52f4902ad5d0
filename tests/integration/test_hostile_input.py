"""Damaged logs apply a whole prefix or nothing, and input past a limit is refused at once."""

import resource
import struct
import subprocess

import pytest
from cases import contents

ADDRESS_SPACE = 600 << 20
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9))"
TRANSACTIONS = [["INSERT INTO t VALUES (1, 'a'), (2, 'b')"],
                ["BEGIN", "UPDATE t SET v = 'c' WHERE id = 1", "DELETE FROM t WHERE id = 2", "COMMIT"]]


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_cut_at_any_byte_or_with_any_bit_flipped(pair, rowcast, flavor, rng, thorough, tmp_path):
    servers = pair(flavor)
    servers.setup(TABLE)
    states, ends = [contents(servers.source)], []
    for statements in TRANSACTIONS:
        servers.source.sql("USE app", *statements)
        states.append(contents(servers.source))
        ends.append(servers.source.sql("SHOW BINARY LOGS")[-1][1])
    log = servers.source.rotate()
    whole = log.read_bytes()
    servers.apply(log)

    def applied(content):
        servers.replica.sql("DELETE FROM app.t", "DELETE FROM rowcast.checkpoint", "DELETE FROM rowcast.state")
        (tmp_path / log.name).write_bytes(content)
        done = subprocess.run([rowcast.path, "apply", "--replica", servers.replica.url, tmp_path / log.name],
                              capture_output=True, timeout=60)
        assert done.returncode == 0 or (done.returncode in (1, 2) and done.stderr.startswith(b"rowcast: "))
        return states.index(contents(servers.replica))

    for at in range(len(whole)) if thorough else rng.sample(range(len(whole)), 40):
        before = sum(end <= at for end in ends)
        assert applied(whole[:at]) == before, at
        assert applied(whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1:]) >= before, at


@pytest.fixture
def confined(rowcast):
    """Runs in a small address space. The timeout only tells a refusal from a hang."""
    def run(*arguments, code=2):
        return rowcast(*arguments, code=code,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE,) * 2)).stderr

    return run


@pytest.mark.parametrize("sql,cause", [
    ("CREATE TABLE t (a INT DEFAULT " + "(" * 1000000, "t.sql:1"),
    ("CREATE TABLE t (" + ",".join(f"c{n} INT" for n in range(100000)) + ")", "4096"),
    ("CREATE TABLE t (a INT COMMENT '" + "x" * (70 << 20) + "')", "64 MiB"),
], ids=["nesting", "columns", "statement"])
def test_sql_past_a_limit(confined, tmp_path, sql, cause):
    (tmp_path / "t.sql").write_text(sql)
    assert cause in confined("check", "--source", tmp_path / "t.sql", "--replica", tmp_path / "t.sql")


def test_option_file_past_a_limit(confined, tmp_path):
    (tmp_path / "loop.cnf").write_text(f"!include {tmp_path}/loop.cnf")
    assert "without end" in confined("status", "--config", tmp_path / "loop.cnf")
    assert "/dev/zero" in confined("status", "--config", "/dev/zero")


def event(kind, body, size=None):
    return struct.pack("<IBIIIH", 1, kind, 1, size or 19 + len(body), 0, 0) + body


def length(number):
    return b"\xfe" + struct.pack("<Q", number)


def table_map(types, metadata=b""):
    return event(19, b"\1\0\0\0\0\0\0\0\1d\0\1t\0" + length(len(types)) + types + length(len(metadata)) + metadata
                 + bytes((len(types) + 7) // 8))


def nested_json(depth):
    value = struct.pack("<II", 0, 8)
    for _ in range(depth):
        value = struct.pack("<IIBI", 1, 13 + len(value), 3, 13) + value
    return event(30, b"\1\0\0\0\0\0\1\0\2\0\1\1\0" + struct.pack("<I", len(value) + 1) + b"\3" + value)


def endless_payload():
    """4 GiB of zeros after an event's header, as 128 KiB of zstd run-length blocks."""
    header = event(29, b"", size=0xFFFFFFFF)
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(header) << 3).to_bytes(3, "little") + header
    frame += ((1 << 17 << 3 | 2).to_bytes(3, "little") + b"\0") * (1 << 15)
    return event(40, b"\2\1\0\3\x09" + length(1 << 32) + b"\1\x09" + length(len(frame)) + b"\0" + frame)


@pytest.mark.parametrize("events,cause", [
    (event(30, b"", size=0xFFFFFFF0), "length"),
    (table_map(b"\3" * 100000), "columns"),
    (table_map(b"\xf5", b"\4") + nested_json(5000), "100 deep"),
    (endless_payload(), "length"),
], ids=["event", "columns", "json", "payload"])
def test_log_past_a_limit(confined, server, tmp_path, events, cause):
    source = server("8.4", "--binlog-checksum=NONE")
    source.sql(TABLE.replace(" t ", " app.t "))
    source.rotate()
    source.sql("INSERT INTO app.t VALUES (1, '')")
    log = source.rotate()
    starts = {kind: at for _, at, kind, *_ in source.sql(f"SHOW BINLOG EVENTS IN '{log.name}'")}
    whole = log.read_bytes()
    (tmp_path / log.name).write_bytes(whole[:starts["Table_map"]] + events + whole[starts["Xid"]:])
    assert cause in confined("dump", tmp_path / log.name)
