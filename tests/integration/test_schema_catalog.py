"""The catalog that SQL text gives must be the one that the server has."""

import re
import subprocess
from pathlib import Path

import pymysql
import pytest
from random_ddl import RandomDdl
from servers import program

FLAVORS = ["5.7", "8.4", "mariadb"]


@pytest.fixture
def printed(rowcast):
    """A schema's tables as SQL. Each is also tested to read back equal."""
    def run(schema, *options):
        done = subprocess.run([Path(rowcast.path).parent / "tests/print_schema", schema, *options],
                              capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def comparable(text):
    """Without the text of expressions, which servers rewrite, and the order of plain keys, which means nothing."""
    text = re.sub(r"(CHECK|ALWAYS AS|KEY `[^`]*`(?= \(\()) \(.*\)", r"\1", text).replace(",\n", "\n")
    return re.sub(r"(  (SPATIAL )?KEY .*\n)+", lambda keys: "".join(sorted(keys[0].splitlines(True))), text)


def facts(live):
    """What information_schema says of the database `app`: a view that shares no code with the parser."""
    columns = live.sql("SELECT table_name, column_name, data_type, column_type LIKE '%unsigned%', is_nullable, "
                       "character_maximum_length, numeric_precision, numeric_scale, datetime_precision, "
                       "collation_name, "
                       "IF(data_type LIKE '%blob', NULL, TRIM('\\'' FROM NULLIF(column_default, 'NULL'))) "
                       "FROM information_schema.columns "
                       "WHERE table_schema = 'app' ORDER BY 1, ordinal_position")
    keys = live.sql("SELECT table_name, index_name, seq_in_index, column_name, non_unique, sub_part "
                    "FROM information_schema.statistics WHERE table_schema = 'app' ORDER BY 1, 2, 3")
    return columns + keys


@pytest.mark.parametrize("flavor", FLAVORS)
def test_random_ddl(server, printed, rng, thorough, tmp_path, flavor):
    live = server(flavor)
    version = live.sql("SELECT VERSION()")[0][0]
    script = ["DROP DATABASE IF EXISTS app", "CREATE DATABASE app CHARSET utf8mb4", "USE app",
              "CREATE TABLE parent (id INT PRIMARY KEY)"]
    live.sql("SET sql_mode = 'STRICT_ALL_TABLES'", *script)
    generator = RandomDdl(rng)
    path = tmp_path / "script.sql"
    for _ in range(1000 if thorough else 150):
        tables = {}
        for table, column in live.sql("SELECT table_name, column_name FROM information_schema.columns "
                                      "WHERE table_schema = 'app' ORDER BY 1, ordinal_position"):
            tables.setdefault(table, []).append(column)
        while True:
            statement = generator.statement(tables)
            try:
                live.sql(statement)
                break
            except pymysql.err.MySQLError:
                live.connection.ping(reconnect=False)
        script.append(statement)
        path.write_text(";\n".join(script))
        from_text = printed(path, "--server-version", version)
        assert comparable(from_text) == comparable(printed(live.url, "--database=app")), statement

    # Both catalogs went through one parser. Tables made from its result show whether it dropped anything.
    before = facts(live)
    live.sql(*script[:3], "SET foreign_key_checks = 0")
    live.sql(*re.split(r"; -- hidden:.*\n\n", from_text)[:-1], "SET foreign_key_checks = 1, sql_mode = DEFAULT")
    assert facts(live) == before


@pytest.mark.parametrize("flavor", FLAVORS)
def test_system_schemas(server, printed, tmp_path, flavor):
    live = server(flavor)
    version = live.sql("SELECT VERSION()")[0][0]
    compared = 0
    for database in ("mysql", "sys", "performance_schema"):
        path = tmp_path / f"{database}.sql"
        path.write_bytes(subprocess.check_output([program(flavor, "mysqldump"), "--no-defaults", "-uroot", "-S",
                                                  live.socket, "--no-data", "--routines", "--skip-lock-tables",
                                                  "--databases", database]))
        from_text = printed(path, "--server-version", version).split("\n\n")
        from_server = printed(live.url, "--database", database).split("\n\n")
        assert set(from_text) <= set(from_server)
        left_out_of_dumps = r"CREATE TABLE `mysql`.`(gtid_executed|innodb_index_stats|innodb_table_stats)`"
        assert all(re.match(left_out_of_dumps, table) for table in set(from_server) - set(from_text))
        compared += len(from_text) - 1
    print(f"{flavor}: {compared} tables")
    assert compared > 100


EXACT = """CREATE TABLE t (
  id INT PRIMARY KEY,
  e ENUM('😀', 'why?', '😁', 'a''b\\\\c') COLLATE utf8mb4_bin NOT NULL DEFAULT '😁',
  s SET('x', '😀') DEFAULT '😀,x',
  raw ENUM(x'ff01', 'A') CHARACTER SET binary DEFAULT x'ff01',
  b BINARY(4) NOT NULL DEFAULT x'ff01',
  v VARCHAR(9) NOT NULL DEFAULT 'é😀',
  w VARCHAR(9) CHARACTER SET utf16 DEFAULT '😀',
  f FLOAT NOT NULL DEFAULT 1.2345678
) CHARSET utf8mb4"""


@pytest.mark.parametrize("flavor", ["5.7", "8.0", "8.4", "9.6", "mariadb"])
def test_what_show_create_table_garbles_is_exact(server, printed, tmp_path, flavor):
    live = server(flavor)
    live.sql("USE app", EXACT, "CREATE VIEW v AS SELECT 1")
    (tmp_path / "t.sql").write_text(EXACT)
    wanted = printed(tmp_path / "t.sql", "--database=app", "--server-version", flavor)
    assert printed(live.url, "--database=app", "--table=t", "--table=v", "--table=missing") == wanted

    # Without the right to a temporary table, MySQL gives up a label only where a row holds it.
    if flavor != "mariadb":
        live.sql("INSERT INTO t (id, e, s) VALUES (1, 1, 2), (2, 3, 1)")
    live.sql("CREATE USER plain", "GRANT SELECT, INSERT, UPDATE, DELETE ON t TO plain")
    try:
        assert printed(live.url.replace("root", "plain"), "--database=app", "--table=t", "--table=missing") == wanted
    finally:
        live.sql("DROP USER plain")


@pytest.mark.parametrize("flavor", FLAVORS)
def test_expressions_are_accepted_back(server, printed, flavor):
    live = server(flavor)
    default = "" if flavor == "5.7" else "DEFAULT (CONCAT('😀', '\\\\'))"
    live.sql("USE app", f"CREATE TABLE t (v VARCHAR(9) {default} CHECK (v <> 'é'''), "
                        "g VARCHAR(20) AS (CONCAT(v, 'é😀''\\\\')) STORED)")
    first = printed(live.url, "--database=app")
    assert "'é😀''\\\\'" in first
    live.sql("DROP TABLE t", first.split("; --")[0])
    assert printed(live.url, "--database=app") == first


HIDDEN = {
    "8.4": ["CREATE TABLE t (id INT PRIMARY KEY, a INT INVISIBLE, KEY k ((a + 1), (id + 2)))",
            "ALTER TABLE t ADD b INT"],
    "mariadb": ["CREATE TABLE t (id INT PRIMARY KEY, a TEXT UNIQUE) WITH SYSTEM VERSIONING",
                "SET system_versioning_alter_history = KEEP", "ALTER TABLE t ADD b INT"],
}


@pytest.mark.parametrize("flavor", HIDDEN)
def test_hidden_columns_are_those_of_the_log(server, printed, tmp_path, flavor):
    live = server(flavor, "--binlog-row-metadata=FULL")
    live.sql("USE app", *HIDDEN[flavor], "INSERT INTO t (id) VALUES (1)")
    text = printed(live.url, "--database=app")
    names = re.findall(r"^  `(.*?)`", text, re.MULTILINE) + re.findall("`(.*?)`", text.split("hidden:")[1])
    assert len(names) == (5 if flavor == "8.4" else 6)
    names = [name for name in names if not name.startswith("!hidden!")]  # MySQL keeps these out of the log
    logged_names = b"".join(bytes([len(name)]) + name.encode() for name in names)
    assert bytes([4, len(logged_names)]) + logged_names in live.rotate().read_bytes()
    (tmp_path / "t.sql").write_text(";".join(HIDDEN[flavor]))
    from_text = printed(tmp_path / "t.sql", "--database=app", "--default-charset=utf8mb4", "--server-version", flavor)
    assert comparable(from_text) == comparable(text)


def test_a_generated_key_is_seen_though_the_server_hides_it(server, printed):
    live = server("8.4", "--show-gipk-in-create-table-and-information-schema=OFF", own=True)
    live.sql("SET sql_generate_invisible_primary_key = ON", "CREATE TABLE app.t (a INT)")
    assert "`my_row_id` bigint unsigned NOT NULL AUTO_INCREMENT INVISIBLE" in printed(live.url, "--database=app")


def test_old_temporal_formats(server, printed):
    live = server("mariadb", "--mysql56-temporal-format=OFF", own=True)
    live.sql("CREATE TABLE app.t (a DATETIME(3), b TIME, c TIMESTAMP NULL)")
    assert printed(live.url, "--database=app").count("/* 5.5 binary format */") == 3
