"""Each conversion against the reference: what ALTER TABLE stores on the same server."""

import re
from dataclasses import dataclass
from decimal import Decimal

import pytest
from column_types import JSON, TYPES, Type, binary, datetime, quoted, rare_types, text, time, timestamp

ANY_CONVERSION = ("--slave-type-conversions", "ALL_NON_LOSSY,ALL_LOSSY")
FULL_METADATA = "--loose-binlog-row-metadata=FULL"
ROWS = 40
KEY_COLUMNS = 7  # as many as fit an index, whatever their types
STRINGS = ("text", "binary")
ODD_TEXT = {
    "number": quoted(" 12 ", "12abc", "+007", ".5", "1e2", "1e", "1e400", "00", "0000", "-0", "18446744073709551615"),
    "date": quoted("2024-02-30", "24-2-3 4:5:6.789", "20240229", "240229235959", "2024/02/29", "2024-02-29 x",
                   "2024-02-29T23:59:59.5", "2024-02-29 10:00:00+02:00", "2024-02-29 23:59:59.9999996",
                   "2024-02-29 10"),
    "time": quoted("1 02:03", "900:00:00", "1234", "12:34", "12:60:00", "2024-02-29 10:11:12.5", "20240229101112"),
}


def is_possible(source, replica):
    """The table of families in docs/conversions.md."""
    if source.family == replica.family or (source.family, replica.family) == ("date", "time"):
        return True
    if replica.family in STRINGS:
        return source.family not in ("geometry", "vector") or replica.family == "binary"
    return source.family in STRINGS and replica.family in ("number", "date", "time", "labels")


@dataclass
class Pair:
    source: Type
    replica: Type

    def values(self, rng):
        if self.replica.sql == "POINT":
            return [self.replica.random(rng) for _ in range(ROWS)]
        edges = list(self.source.edges)
        maker = self.source
        if self.source.family in STRINGS and self.replica.family not in STRINGS:
            maker = self.replica
            edges += [*maker.edges, *ODD_TEXT.get(maker.family, ())]
        return [*edges, *(maker.random(rng) for _ in range(ROWS))][:ROWS]


def rotation(types, step, flavor):
    """One pair for each type, so that a table of them has every type once on each side."""
    pairs = [Pair(source, types[(index + step) % len(types)]) for index, source in enumerate(types)]
    if flavor == "mariadb":  # its JSON is text, with a constraint that most text fails
        pairs = [pair for pair in pairs if pair.replica.family != "json" or pair.source.family == "json"]
    return [pair for pair in pairs if is_possible(pair.source, pair.replica)]


def server_fault(flavor, pair, value, altered, applied):
    """Whether ALTER TABLE has one of the faults that docs/conversions.md lists, and rowcast has the right value."""
    source, replica = pair.source, pair.replica
    if "COMPRESSED" in source.sql and replica.sql.startswith("DECIMAL"):
        return Decimal(altered.decode()) == 0
    if replica.sql == "TINYBLOB COMPRESSED":
        return applied == altered[:254]
    if replica.sql.startswith("TIMESTAMP") and flavor == "mariadb":
        return altered.startswith(b"1970-01-01 00:00:00.") and applied.startswith(b"0000-00-00")
    if replica.sql.startswith("TINYTEXT"):
        return applied == altered.decode(errors="ignore").encode()
    if source.sql == "BIT(64)" and replica.sql in ("FLOAT", "DOUBLE"):
        return float(altered) < 0 and float(applied) == pytest.approx(int(value))
    if replica.sql.startswith("BIT") or "INT" in replica.sql.split()[0]:
        numeral = re.match(rb"[-+.e\d]*\d", value.replace(b"\0", b""))
        number = Decimal(numeral[0].decode()) if numeral else 0
        if number >= 2 ** 63 or (source.family in STRINGS and b"e" in value):
            greatest = int(replica.edges[-1].strip("b'"), 2 if replica.sql.startswith("BIT") else 10)
            exact = int(float(number)) if source.sql.startswith(("FLOAT", "DOUBLE")) else round(number)
            return int(applied) == min(exact, greatest)
    return False


class Trial:
    """Tables of pairs, which one server alters and the other gets through rowcast."""

    def __init__(self, source, replica, rng):
        self.source, self.replica, self.rng = source, replica, rng
        self.tables = []
        self.definitions = [f"-- MySQL dump\n-- Server version\t{source.sql('SELECT VERSION()')[0][0]}\nUSE app"]
        for side in (source, replica):
            side.sql("USE app", "SET sql_mode = ''")

    def add(self, pairs, keys=(), values=None):
        name = f"t{len(self.tables)}"
        key = ", ".join([*(f"c{index}" for index in keys), "id"])
        for side, types in ((self.source, [p.source for p in pairs]), (self.replica, [p.replica for p in pairs])):
            columns = "".join(f"c{index} {self.declare(kind, index in keys)}, " for index, kind in enumerate(types))
            create = f"CREATE TABLE {name} (id INT, {columns}PRIMARY KEY ({key}))"
            side.sql("SET sql_log_bin = 0", create, "SET sql_log_bin = 1")
            if side is self.source:
                self.definitions.append(side.sql(f"SHOW CREATE TABLE {name}")[0][1])
        rows = values or zip(*(pair.values(self.rng) for pair in pairs))
        tuples = (f"({number},{','.join(row)})" for number, row in enumerate(rows))
        self.source.sql(f"INSERT INTO {name} VALUES {','.join(tuples)}")
        self.tables.append((name, pairs, keys))

    @staticmethod
    def declare(kind, is_key):
        return kind.sql.removesuffix(" NULL") + " NOT NULL DEFAULT 0" if is_key and "NULL" in kind.sql else kind.sql

    def differences(self, rowcast, with_schema=False):
        # The second log has to find the rows of the first by their converted keys.
        logs = [self.source.rotate()]
        for name, _, _ in self.tables:
            self.source.sql(f"UPDATE {name} SET id = id + 1000", f"DELETE FROM {name} WHERE id = {1000 + ROWS - 1}")
        logs.append(self.source.rotate())
        schema = self.source.home / "schema.sql"
        schema.write_text(";\n".join(self.definitions))
        options = ["--replica", self.replica.url, *ANY_CONVERSION, *(["--source-schema", schema] * with_schema)]
        rowcast("apply", *options, logs[0])
        rowcast("apply", *options, *logs)
        found = [difference for table in self.tables for difference in self.compare(*table)]
        for side in (self.source, self.replica):
            side.sql("SET sql_mode = DEFAULT")
        return "\n".join(found)

    def compare(self, name, pairs, keys):
        def columns(server, types):
            cells = ", ".join(kind.read(f"c{index}") for index, kind in enumerate(types))
            return list(zip(*server.sql(f"SELECT {cells} FROM {name} ORDER BY id")))

        before = columns(self.source, [pair.source for pair in pairs])
        changes = ", ".join(f"MODIFY c{i} {self.declare(pair.replica, i in keys)}" for i, pair in enumerate(pairs))
        self.source.sql(f"ALTER TABLE {name} {changes}, ALGORITHM = COPY")
        after = [columns(side, [pair.replica for pair in pairs]) for side in (self.source, self.replica)]
        for pair, *sides in zip(pairs, before, *after, strict=True):
            for value, altered, applied in dict.fromkeys(zip(*sides, strict=True)):
                if altered != applied and not server_fault(self.source.flavor, pair, value, altered, applied):
                    yield f"{pair.source} to {pair.replica}: {value!r:.70} is {altered!r:.70}, not {applied!r:.70}"


def add_rotations(trial, types, count, every_key):
    for step in trial.rng.sample(range(len(types)), count):
        pairs = rotation(types, step, trial.source.flavor)
        keys = [index for index, pair in enumerate(pairs) if pair.source.can_be_key and pair.replica.can_be_key]
        trial.rng.shuffle(keys)
        for start in range(0, max(len(keys), 1) if every_key else 1, KEY_COLUMNS):
            trial.add(pairs, keys[start:start + KEY_COLUMNS])


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_every_pair_stores_what_alter_table_stores(flavor, server, rowcast, rng, thorough):
    assert len(TYPES) == 64
    trial = Trial(server(flavor, FULL_METADATA), server(flavor), rng)
    add_rotations(trial, TYPES, len(TYPES) if thorough else 12, every_key=thorough)
    assert trial.differences(rowcast) == ""


@pytest.mark.parametrize("flavor", ["5.7", "9.6", "mariadb"])
def test_rare_types_store_what_alter_table_stores(flavor, server, rowcast, rng, thorough):
    trial = Trial(server(flavor, FULL_METADATA), server(flavor), rng)
    types = rare_types(flavor)
    add_rotations(trial, types, len(types) if thorough else 6, every_key=thorough)
    assert trial.differences(rowcast, with_schema=True) == ""


@pytest.mark.parametrize("old_side", ["source", "replica"])
def test_old_temporal_formats(old_side, server, rowcast, rng):
    old, new = server("mariadb", "--mysql56-temporal-format=OFF"), server("mariadb")
    trial = Trial(*((old, new) if old_side == "source" else (new, old)), rng)
    # The log does not give the width of an old type with a fraction, so only a replica can have one.
    scales = range(7) if old_side == "replica" else [0]
    for kind in (time, timestamp, lambda scale: datetime(f"DATETIME({scale})")):
        trial.add([Pair(kind(scale), kind(other)) for scale in scales for other in (0, scale, 3, 6)])
    assert trial.differences(rowcast, with_schema=True) == ""


@pytest.mark.parametrize("flavor, zone", [("8.4", "SYSTEM"), ("mariadb", "SYSTEM"), ("mariadb", "-03:30")])
def test_timestamps_follow_the_replica_s_time_zone(flavor, zone, server, rowcast, rng, monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    source, replica = (server(flavor, FULL_METADATA, f"--default-time-zone={zone}", own=True) for _ in range(2))
    trial = Trial(source, replica, rng)
    changes = (1711846800, 1729990800)  # of the clocks in 2024
    instants = [change + step for change in changes for step in (-3601, -3600, -1, 0, 1, 3599, 3600, 7200)]
    source.sql("SET time_zone = '+00:00'")
    local = (datetime("DATETIME(0)"), text("VARCHAR(40)", 40, "latin1"))
    pairs = [Pair(timestamp(0), kind) for kind in local] + [Pair(kind, timestamp(0)) for kind in local]
    trial.add(pairs, values=[[f"FROM_UNIXTIME({instant})"] * 4 for instant in (1, *instants, 2 ** 31 - 1)])
    source.sql("SET time_zone = DEFAULT")
    assert trial.differences(rowcast) == ""


@pytest.mark.parametrize("flavor", ["5.7", "8.4"])
def test_json_to_and_from_text(flavor, server, rowcast, rng):
    trial = Trial(server(flavor, FULL_METADATA), server(flavor), rng)
    long_text = text("LONGTEXT", 0, "utf8mb4")
    texts = [*JSON.edges, *(JSON.random(rng) for _ in range(200)), *quoted(
        ' { "b" : 1, "a":2.50, "b":3 } ', "[-32769, 4294967296, 18446744073709551616]", "[" * 99 + "]" * 99,
        f'[-1, 70000, "{"x" * 70000}"]')]
    trial.add([Pair(long_text, JSON), Pair(JSON, long_text)], values=[[value] * 2 for value in texts])
    opaque = ["DATE'2024-02-29'", "TIME'-01:02:03.5'", "TIMESTAMP'2024-02-29 10:11:12'", "-1.50", "0.0", "b'101'",
              "x'00ff'", "CAST(REPEAT('x', 57) AS BINARY)", "CAST(REPEAT('x', 200) AS BINARY)", "1e0 / 3", "-0e0"]
    trial.add([Pair(JSON, long_text)], values=[[f"JSON_ARRAY({value})"] for value in opaque])
    assert trial.differences(rowcast, with_schema=True) == ""


def test_partial_json_updates(server, rowcast, rng):
    trial = Trial(server("8.4", FULL_METADATA), server("8.4"), rng)
    start = quoted('{"a": [1, 2, 3], "b c": {"\\"": "a long string", "é": 70000}, "pad": "%s"}' % ("x" * 300))[0]
    trial.add([Pair(JSON, text("LONGTEXT", 0, "utf8mb4"))], values=[[start]])
    trial.source.sql("SET binlog_row_value_options = PARTIAL_JSON", *(f"UPDATE t0 SET c0 = {change}" for change in (
        "JSON_SET(c0, '$.a[last]', 4, '$.\"b c\".é', -1)", "JSON_REMOVE(c0, '$.a[0]', '$.\"b c\".é')",
        "JSON_SET(c0, '$.a[7]', true, '$.\"b c\".z', 1)", r"""JSON_REPLACE(c0, '$."b c"."\\""', 'short')""",
    )), "SET binlog_row_value_options = ''")
    assert trial.differences(rowcast) == ""


def test_uuids_and_addresses_from_strings(server, rowcast, rng):
    trial = Trial(server("mariadb", FULL_METADATA), server("mariadb"), rng)
    for kind in rare_types("mariadb")[-3:]:
        size = 4 if kind.sql == "INET4" else 16
        pairs = [Pair(text("CHAR(45)", 45, "latin1"), kind), Pair(binary(f"BINARY({size})", size), kind)]
        trial.add(pairs, keys=[0, 1], values=[[edge.upper(), kind.random(rng)] for edge in kind.edges])
    assert trial.differences(rowcast) == ""


@pytest.mark.parametrize("flavor", ["5.7", "9.6", "mariadb"])
def test_null_and_new_columns_get_what_alter_table_gives(flavor, server, rowcast):
    source, replica = server(flavor), server(flavor)
    without_substitute = ("geometry", "json") if flavor == "mariadb" else ("geometry",)
    types = [kind for kind in rare_types(flavor) + TYPES[-16:]
             if kind.family not in without_substitute and not kind.sql.startswith("TIMESTAMP")]
    old, new = ([f"{prefix}{index} {kind.sql}" for index, kind in enumerate(types)] for prefix in "cn")
    create = f"CREATE TABLE app.t (id INT PRIMARY KEY, {', '.join(old)})"
    alter = "ALTER TABLE app.t " + ", ".join([*(f"MODIFY {column} NOT NULL" for column in old),
                                              *(f"ADD {column} NOT NULL" for column in new)])
    replica.sql(create, alter)
    source.sql("SET sql_log_bin = 0", create, "SET sql_log_bin = 1", "INSERT INTO app.t (id) VALUES (1)")
    rowcast("apply", "--replica", replica.url, *ANY_CONVERSION, "--match-columns", "position", source.rotate())
    source.sql("SET sql_mode = ''", alter, "SET sql_mode = DEFAULT")
    cells = [kind.read(f"{prefix}{index}") + f" AS {prefix}{index}"
             for prefix in "cn" for index, kind in enumerate(types)]
    select = f"SELECT {', '.join(cells)} FROM app.t"
    assert replica.record(select) == source.record(select)
