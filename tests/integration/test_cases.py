"""Every file under tests/data/cases; tests/tools/cases.py describes their form."""

from pathlib import Path

import pytest
from cases import Case, try_case

FOLDER = Path(__file__).parents[1] / "data/cases"
CASES = sorted((Case.load(path) for path in FOLDER.glob("*/*.sql")), key=lambda case: case.servers)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, server, rowcast):
    flavor, options, replica_flavor, replica_options = case.servers
    source = server(flavor, *options.split())
    replica = server(replica_flavor, *replica_options.split())
    assert try_case(case, source, replica, [rowcast.path, "apply"]) == ""
    for table, kind in replica.sql("SHOW FULL TABLES FROM app"):
        if kind != "VIEW":  # an index can be stale where the rows are right
            assert replica.sql(f"CHECK TABLE app.`{table.replace('`', '``')}`")[-1][-1] == "OK"
