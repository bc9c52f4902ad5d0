"""`rowcast dump` on the logs of real servers."""

import json
import subprocess
from decimal import Decimal

import pytest
from cases import run
from servers import FLAVORS

FULL = "--binlog-row-metadata=FULL"


def parse(text):
    return [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]


def log_of(source, *statements):
    source.rotate()
    run(source, statements, logged=True)
    return source.rotate()


def changes(lines):
    return [(line["type"], *(line["after"] or line["before"] or {}).values()) for line in lines if "table" in line]


@pytest.fixture
def dump(rowcast):
    return lambda *arguments, **options: parse(rowcast("dump", *arguments, **options).stdout)


@pytest.mark.parametrize("flavor", ["8.0", "8.4", "9.6", "mariadb"])
def test_metadata_lands_on_the_right_columns(server, dump, flavor):
    # YEAR, BIT, GEOMETRY, JSON and VECTOR come first: each flavor counts them its own way.
    odd = {"9.6": "v VECTOR(2),", "mariadb": "z TEXT COMPRESSED, u UUID,"}.get(flavor, "")
    source = server(flavor, FULL)
    log = log_of(source, f"""CREATE TABLE t (y YEAR, b BIT(3), g POINT, j JSON, {odd} f FLOAT, s TINYINT,
                 n TINYINT UNSIGNED, d DECIMAL(30,10), e ENUM('é','ü') CHARSET latin1, c CHAR(2) CHARSET latin1,
                 x VARBINARY(4), w SET('я','ж') CHARSET cp1251, t TEXT CHARSET utf16, `a"b` BIGINT UNSIGNED,
                 k1 CHAR(1), k2 CHAR(1), k3 CHAR(1), k4 CHAR(1), k5 CHAR(1), k6 CHAR(1), k7 CHAR(1), k8 CHAR(1))""",
                 """INSERT INTO t (y, s, n, d, e, c, x, w, t, `a"b`) VALUES
                    (2024, -1, 255, 12345678901234567890.0123456789, 'ü', 'é', x'00ff', 'я,ж', '😀\\n', ~0)""",
                 "CREATE TABLE u (g POINT, a CHAR(1) CHARSET latin1, b CHAR(1) CHARSET cp1251)",
                 "INSERT INTO u VALUES (NULL, 'é', 'ж')")
    first, second = (line for line in dump(log) if line["type"] == "insert")
    assert {name: value for name, value in first["after"].items() if value is not None} == {
        "y": 2024, "s": -1, "n": 255, "d": Decimal("12345678901234567890.0123456789"), "e": "ü", "c": "é",
        "x": {"base64": "AP8="}, "w": "я,ж", "t": "😀\n", 'a"b': 2**64 - 1}
    assert second["after"] == {"g": None, "a": "é", "b": "ж"}
    assert (first["database"], first["table"], first["before"]) == ("app", "t", None)


@pytest.mark.parametrize("flavor", FLAVORS)
def test_transactions_of_every_shape(server, dump, flavor):
    source = server(flavor)
    run(source, ["CREATE TABLE t (a INT PRIMARY KEY) PARTITION BY HASH (a) PARTITIONS 2",
                 "CREATE TABLE m (a INT) ENGINE=MyISAM", "CREATE TABLE e (a INT DEFAULT 3)"])
    # A change that cannot be rolled back makes the server log the rollback, and the rows before it.
    lasting = {"5.7": [], "mariadb": ["INSERT INTO m VALUES (5)"]}.get(flavor, ["CREATE TEMPORARY TABLE x (a INT)"])
    log = log_of(source, "INSERT INTO t VALUES (1)", "UPDATE t SET a = 2", "DELETE FROM t",
                 "BEGIN", "INSERT INTO t VALUES (3)", "SAVEPOINT `A b`", "INSERT INTO t VALUES (4)", *lasting,
                 "ROLLBACK TO `a B`", "COMMIT",
                 "XA START 'x','y',7", "INSERT INTO t VALUES (6)", "XA END 'x','y',7", "XA PREPARE 'x','y',7",
                 "XA COMMIT 'x','y',7",
                 "XA START 'z'", "INSERT INTO t VALUES (7)", "XA END 'z'", "XA COMMIT 'z' ONE PHASE",
                 "SET binlog_row_image = MINIMAL", "INSERT INTO e () VALUES ()")
    lines = dump(log)
    assert changes(lines) == [("insert", 1), ("update", 2), ("delete", 2),
                              *([("insert", 5)] if flavor == "mariadb" else []),
                              ("insert", 3), ("insert", 6), ("insert", 7),
                              ("insert", 3) if flavor == "mariadb" else ("insert",)]
    assert [(line["type"], line["xid"]) for line in lines if "xid" in line] == [
        ("insert", "x'78',x'79',7"), ("xa_commit", "x'78',x'79',7")]


@pytest.mark.parametrize("flavor, settings", [
    ("8.4", ["SET binlog_transaction_compression = ON, binlog_rows_query_log_events = ON"]),
    ("mariadb", ["SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10",
                 "SET binlog_alter_two_phase = ON"]),
])
def test_compressed_logs(server, dump, flavor, settings):
    source = server(flavor, own=flavor == "mariadb")
    lines = dump(log_of(source, *settings, "CREATE TABLE t (a LONGTEXT) SELECT 'first' AS a",
                        "ALTER TABLE t COMMENT 'two phases'", "INSERT INTO t VALUES (REPEAT('ab', 2000000)), ('c')",
                        "DELETE FROM t WHERE a = 'c'"))
    statements = [line["sql"] for line in lines if line["type"] == "statement"]
    assert [sql.split()[0] for sql in statements] == ["CREATE", "ALTER"]
    assert "TRANSACTION" not in statements[0]
    assert changes(lines) == [("insert", "first"), ("insert", "ab" * 2000000), ("insert", "c"), ("delete", "c")]


def test_partial_json_and_tagged_gtids(server, dump):
    source = server("8.4")
    run(source, ["CREATE TABLE t (id INT PRIMARY KEY, i JSON, j JSON)",
                 f"""INSERT INTO t VALUES (1, '[]', '{{"a": 1, "b": "{"x" * 50}"}}')"""])
    lines = dump(log_of(source, "SET binlog_row_value_options = PARTIAL_JSON, gtid_next = 'AUTOMATIC:Tag_1'",
                        "UPDATE t SET j = JSON_REPLACE(j, '$.a', 2)", "SET binlog_row_image = MINIMAL",
                        "UPDATE t SET j = JSON_REPLACE(j, '$.a', 3)"))
    assert [line["after"]["@3"] for line in lines] == [
        {"a": 2, "b": "x" * 50}, {"json_diff": [{"op": "replace", "path": "$.a", "value": 3}]}]
    assert lines[1]["gtid"] == source.sql("SELECT @@server_uuid")[0][0] + ":tag_1:2"


def test_source_schema_follows_ddl(server, dump, tmp_path):
    source = server("mariadb")
    table = "CREATE TABLE t (id TINYINT UNSIGNED, name VARCHAR(9) CHARSET latin1)"
    run(source, [table])
    (tmp_path / "schema.sql").write_text(table)
    log = log_of(source, "INSERT INTO t VALUES (200, 'é')", "ALTER TABLE t ADD e ENUM('x') FIRST",
                 "RENAME TABLE t TO u", "INSERT INTO u VALUES ('x', 201, 'ü')", "CREATE TABLE t (other INT)",
                 "INSERT INTO t VALUES (1)")
    assert [line["after"] for line in dump(log, "--source-schema", tmp_path / "schema.sql") if "table" in line] == [
        {"id": 200, "name": "é"}, {"e": "x", "id": 201, "name": "ü"}, {"other": 1}]


def test_summary_and_statement_format(server, rowcast):
    source = server("mariadb")
    log = log_of(source, "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1), (2), (3)", "DELETE FROM t LIMIT 1",
                 "SET binlog_format = STATEMENT", "UPDATE t SET a = 0")
    done = rowcast("dump", log, "--format", "summary")
    assert ["3", "0", "1", "20", "app.t"] in [line.split() for line in done.stdout.splitlines()]
    assert "Transactions: 4" in done.stdout
    assert "logged as a statement" in done.stderr


def test_index_files_and_pipes(server, dump, rowcast, tmp_path):
    source = server("mariadb")
    logs = [log_of(source, "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)"),
            log_of(source, "INSERT INTO t SELECT seq FROM seq_1_to_5000")]
    wanted = changes(dump(*logs))
    assert len(wanted) == 5001
    index = tmp_path / "saved on Windows.txt"
    index.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join(bytes(log) for log in logs))
    assert changes(dump(index)) == changes(dump(*sorted(source.datadir.glob("binlog.*")))) == wanted

    joined = subprocess.run([rowcast.path, "dump", "-"], input=b"".join(log.read_bytes() for log in logs),
                            capture_output=True, check=True)
    assert changes(parse(joined.stdout.decode())) == wanted
    with subprocess.Popen([rowcast.path, "dump", *logs], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
        reader.stdout.readline()
        reader.stdout.close()
        assert (reader.stderr.read(), reader.wait()) == (b"", 0)


def test_what_is_no_log(rowcast, tmp_path):
    (tmp_path / "notes.sql").write_text("SELECT 1;\n")
    (tmp_path / "binlog.index").write_text("./binlog.000001\n")
    for argument, words, code in [("notes.sql", "notes.sql is not a binary log", 2), ("absent", "No such file", 2),
                                  (".", "is a folder", 2), ("binlog.index", "binlog.000001 is listed, but missing", 1),
                                  ("mysql://user:secret@127.0.0.1", "a URL stands where a log file should", 2)]:
        message = rowcast("dump", argument, code=code, cwd=tmp_path).stderr
        assert words in message and "secret" not in message


@pytest.mark.parametrize("flavor, options", [("8.4", []), ("mariadb", ["--binlog-checksum=NONE"])])
def test_a_damaged_log_never_crashes(server, rowcast, rng, thorough, tmp_path, flavor, options):
    source = server(flavor, FULL, *options)
    log = log_of(source, "CREATE TABLE t (a INT, b VARCHAR(9), c JSON, d DECIMAL(9,2), e ENUM('x'), f DATETIME(3))",
                 "INSERT INTO t VALUES (1, 'b', '[1, {}]', 1.5, 'x', NOW())",
                 *(["SET binlog_transaction_compression = ON"] if flavor == "8.4" else []),
                 "UPDATE t SET a = 2", "DELETE FROM t")
    whole, sound = rowcast("dump", log).stdout, log.read_bytes()
    copy = tmp_path / log.name
    for place in range(22, len(sound)) if thorough else rng.sample(range(22, len(sound)), 150):
        copy.write_bytes(sound[:place])
        assert whole.startswith(rowcast("dump", copy).stdout), place

        copy.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << rng.randrange(8)]) + sound[place + 1:])
        done = subprocess.run([rowcast.path, "dump", copy], capture_output=True, text=True, timeout=20)
        parse(done.stdout)
        if options:
            assert done.returncode in (0, 2), (place, done.stderr)
        else:
            assert done.returncode == 2 and whole.startswith(done.stdout) and log.name in done.stderr, place
