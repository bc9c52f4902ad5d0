"""Every file under tests/data/cases, through each writer; tests/tools/cases.py describes their form."""

from pathlib import Path

import pytest
from cases import Case, try_case

FOLDER = Path(__file__).parents[1] / "data/cases"
CASES = sorted((Case.load(path) for path in FOLDER.glob("*/*.sql")), key=lambda case: case.servers)
LEAST = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES, CREATE VIEW"


def has_trigger(case):
    return any("TRIGGER" in statement for part in case.sections.values() for statement in part)


@pytest.mark.parametrize("case,writer", [
    pytest.param(case, writer, id=f"{case.name}-{writer}") for case in CASES for writer in ("default", "sql")
    if writer == "default" or not has_trigger(case)])
def test_case(case, writer, server, rowcast):
    flavor, options, replica_flavor, replica_options = case.servers
    source = server(flavor, *options.split())
    replica = server(replica_flavor, *replica_options.split())
    command, user = [rowcast.path, "apply"], "root"
    if writer == "sql":
        command, user = [*command, "--writer", "sql"], "hosted"
        replica.sql("CREATE USER IF NOT EXISTS hosted@'127.0.0.1'", f"GRANT {LEAST} ON *.* TO hosted@'127.0.0.1'")
    assert try_case(case, source, replica, [*command, "--replica", replica.url.replace("root", user)]) == ""
    for table, kind in replica.sql("SHOW FULL TABLES FROM app"):
        if kind != "VIEW":  # an index can be stale where the rows are right
            assert replica.sql(f"CHECK TABLE app.`{table.replace('`', '``')}`")[-1][-1] == "OK"
