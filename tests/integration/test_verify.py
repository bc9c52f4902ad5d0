"""`rowcast verify` finds what was planted, and nothing else."""

import json
import subprocess
from pathlib import Path

import pytest
from cases import Case, try_case
from planted import KEYS, fill

CASES = [Case.load(path) for path in sorted((Path(__file__).parents[1] / "data/cases").glob("[sd][ai]*/*.sql"))]
# Those that end with the source's tables as they were, and the replica as if altered.
AS_IF_ALTERED = [case for case in CASES if not {"expected", "last"} & set(case.sections)
                 and not {"stops", "options", "source-options", "replica-options"} & set(case.header)]


def verify(servers, *options, code=0):
    return json.loads(servers.rowcast("verify", "--source", servers.source.url, "--replica", servers.replica.url,
                                      "--format", "json", *options, code=code).stdout)


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_finds_one_change_of_each_kind(pair, flavor, thorough):
    servers, rows = pair(flavor), 1000000 if thorough else 60000
    fill(servers.source, servers.replica, rows, list(KEYS))
    assert [table["rows"] for table in verify(servers)["tables"]] == [rows] * len(KEYS)
    for table in KEYS:
        servers.replica.sql(f"DELETE FROM app.{table} WHERE id = 49999", f"INSERT INTO app.{table} (id) VALUES (-1)",
                            f"UPDATE app.{table} SET price = price + 0.0001 WHERE id = 7",
                            f"UPDATE app.{table} SET name = UPPER(name) WHERE id = {rows - 1}")
    servers.replica.sql("INSERT INTO app.keyless SELECT * FROM app.keyless WHERE id = 8")
    written = servers.replica.gtids()
    found = {(each["table"], each["kind"], each["key"]["id"], *each["columns"])
             for each in verify(servers, code=1)["differences"]}
    assert found == {
        *((f"app.{table}", *rest) for table in KEYS for rest in [("missing", 49999), ("extra", -1)]),
        *((f"app.{table}", "different", *rest) for table in ("keyed", "labelled")
          for rest in [(7, "price"), (rows - 1, "name")]),
        *(("app.keyless", kind, n) for kind in ("missing", "extra") for n in (7, rows - 1)),
        ("app.keyless", "extra", 8)}
    assert servers.replica.gtids() == written
    assert [table["table"] for table in verify(servers, "--exclude", "app.key*", code=1)["tables"]] == ["app.labelled"]


def test_text_report_and_missing_table(pair, rowcast):
    servers = pair("mariadb")
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)", "INSERT INTO t VALUES (1, 'a')",
                  "CREATE TABLE gone (n INT)", replica=["UPDATE t SET v = '\x1b[2J'", "DROP TABLE gone"])
    text = rowcast("verify", "--source", servers.source.url, "--replica", servers.replica.url, code=1).stdout
    assert "app.gone: the replica has no such table" in text
    assert "id = 1; v should be 'a'" in text and "\x1b" not in text


@pytest.mark.parametrize("case", sorted(AS_IF_ALTERED, key=lambda case: case.servers), ids=lambda case: case.name)
def test_agrees_with_apply(case, server, rowcast):
    source, replica = server(case.servers[0]), server(case.servers[2])
    unaltered = Case(case.name, case.header, {**case.sections, "expected": []})
    try_case(unaltered, source, replica, [rowcast.path, "apply", "--replica", replica.url])
    done = rowcast("verify", "--source", source.url, "--replica", replica.url)
    assert "no differences" in done.stdout


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_under_a_live_load(pair, flavor, thorough):
    servers = pair(flavor)
    bench = ["sysbench", "oltp_write_only", f"--mysql-socket={servers.source.socket}", "--mysql-user=root",
             "--mysql-db=app", f"--table-size={100000 if thorough else 10000}"]
    subprocess.run([*bench, "prepare"], check=True, stdout=subprocess.DEVNULL)
    servers.apply("--source", servers.source.url)
    servers.replica.sql("ALTER TABLE app.sbtest1 MODIFY k BIGINT NOT NULL, MODIFY c VARCHAR(200) NOT NULL")
    servers.follow("--slave-type-conversions", "ALL_NON_LOSSY")
    with subprocess.Popen([*bench, "--time=0", "--rate=200", "run"], stdout=subprocess.DEVNULL) as load:
        try:
            for _ in range(20 if thorough else 4):
                assert verify(servers)["ok"]
            servers.replica.sql("INSERT INTO app.sbtest1 VALUES (-5, 0, '', '')")
            assert [each["key"] for each in verify(servers, code=1)["differences"]] == [{"id": -5}]
            assert load.poll() is None
        finally:
            load.kill()
