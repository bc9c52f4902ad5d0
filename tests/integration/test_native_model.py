"""`check --for mysql` and `--for mariadb` against what real replicas were seen to do."""

import csv
import gzip
import json
import re
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

import pytest

RECORDS = Path(__file__).parents[1] / "data/native"
MODES = {"empty": "", "ALL_NON_LOSSY": "ALL_NON_LOSSY", "ALL_LOSSY": "ALL_LOSSY",
         "ALL_LOSSY,ALL_NON_LOSSY": "ALL_LOSSY,ALL_NON_LOSSY"}


def records(kind, flavor):
    name = f"{kind}-{'8.4' if flavor == '5.7' and kind != 'values' else flavor}.tsv.gz"
    with gzip.open(RECORDS / name, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.fixture
def foretell(rowcast, tmp_path):
    """The findings for each pair of table bodies."""
    def run(pairs, flavor, mode):
        for side in (0, 1):
            (tmp_path / f"{side}.sql").write_text(
                "".join(f"CREATE TABLE t{n} ({pair[side]});\n" for n, pair in enumerate(pairs)))
        done = rowcast("check", "--source", tmp_path / "0.sql", "--replica", tmp_path / "1.sql", "--format=json",
                       "--for", "mariadb" if flavor == "mariadb" else "mysql", "--server-version", flavor,
                       "--default-charset=utf8mb4", "--fail-on=never", "--slave-type-conversions", mode)
        found = [[] for _ in pairs]
        for finding in json.loads(done.stdout)["findings"]:
            found[int(finding["table"][1:])].append(finding)
        return found

    return run


def column_outcomes(foretell, pairs, flavor, mode):
    found = foretell([[f"id INT PRIMARY KEY, c {side}" for side in pair] for pair in pairs], flavor, mode)
    columns = [[finding for finding in findings if finding["column"] == "c"] for findings in found]
    return {pair: column[0] if column else {"outcome": "exact"} for pair, column in zip(pairs, columns)}


def meaning(cell, column_type, as_bytes):
    """A recorded value, in a form that is equal where values are."""
    if cell.startswith("0x"):
        data = bytes.fromhex(re.sub(r"\{(\w+)\*(\d+)}", lambda run: run[1] * int(run[2]), cell[2:]))
        if as_bytes:
            return data
        text = data.decode("cp1252" if "latin1" in column_type else "utf-8", errors="surrogateescape")
        return None if "utf8mb3" in column_type and any(ord(c) > 0xFFFF for c in text) else text
    if column_type.startswith(("ENUM", "SET")):
        return sorted(cell.partition(":")[2].split(","))
    if column_type.startswith(("DATE", "TIME")):
        return (cell.rstrip("0").rstrip(".") if "." in cell else cell).removesuffix(" 00:00:00")
    return cell if cell == "NULL" else Decimal(cell)


def harmed_pairs(rows):
    """The pairs for which some value stopped the replica or changed."""
    original = {(row["source_type"], row["literal"]): row["native"]
                for row in rows if row["source_type"] == row["replica_type"]}
    harmed = set()
    for row in rows:
        source, replica = pair = row["source_type"], row["replica_type"]
        as_bytes = not all("CHARACTER SET" in side or side == "JSON" for side in pair)
        if row["native"].startswith("ERROR") or (meaning(row["native"], replica, as_bytes)
                                                 != meaning(original[source, row["literal"]], source, as_bytes)):
            harmed.add(pair)
    return harmed


@pytest.mark.parametrize("batch, flavor", [("", "5.7"), ("", "8.4"), ("", "mariadb"),
                                           ("more-", "8.4"), ("more-", "mariadb")])
def test_column_pairs(foretell, batch, flavor):
    verdicts = {(row["source_type"], row["replica_type"]): row for row in records(batch + "verdicts", flavor)}
    harmed = harmed_pairs(records(batch + "values", flavor))
    for heading, mode in MODES.items():
        found = column_outcomes(foretell, list(verdicts), flavor, mode)
        refused = {pair for pair, row in verdicts.items() if row[heading] == "0"}
        exact = {pair for pair in verdicts if found[pair]["outcome"] == "exact"}
        harmless = set(verdicts) - refused - harmed
        print(f"{flavor} {heading}: {len(refused)} refused; {len(exact)} of {len(harmless)} harmless pairs are exact")
        assert {pair for pair in verdicts if found[pair]["outcome"] == "refuses"} == refused
        assert not exact & harmed
        assert len(exact) >= 0.75 * len(harmless)
        assert all(found[pair]["example"] and found[pair]["fix"] for pair in set(verdicts) - refused - exact)


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
@pytest.mark.parametrize("flags", ["neither", "ALL_SIGNED", "ALL_UNSIGNED"])
def test_integer_examples_are_what_the_replica_stored(foretell, flavor, flags):
    stored = defaultdict(dict)
    for row in records("signedness", flavor):
        cell = row["neither" if row[flags].startswith("ERROR") else flags]
        stored[row["source_type"], row["replica_type"]][row["literal"]] = cell
    mode = "ALL_LOSSY,ALL_NON_LOSSY" + ("" if flags == "neither" else f",{flags}")
    for pair, finding in column_outcomes(foretell, list(stored), flavor, mode).items():
        if finding["outcome"] == "exact":
            assert all(value == cell for value, cell in stored[pair].items()), pair
        else:
            assert stored[pair][finding["example"]] == finding["stored"] != finding["example"], pair


def rows_agree(case):
    """Whether the replica ended with the source's values, in the columns that both have."""
    def parse(rows):
        return [dict(cell.split("=", 1) for cell in row.split(",")) for row in rows.split(" | ") if row]

    source, replica = parse(case["source_rows"]), parse(case["replica_rows"])
    return len(source) == len(replica) and all(
        a[name] == b[name] or a[name].rstrip("0") == b[name].rstrip("0") and "." in a[name]
        for a, b in zip(source, replica) for name in a.keys() & b.keys())


# The rows hide these: bytes that are equal but mean something else, and defaults that were not evaluated.
HIDDEN_HARM = {"8.4": ("metadata: character set", "replica extra: expression default"),
               "mariadb": ("metadata: character set", "replica extra: expression default",
                           "replica extra: CURRENT_TIMESTAMP", "replica extra: JSON NOT NULL")}
# The recorded statements happen to miss the values that go wrong.
LUCKY = ("primary key: other column", "lossy key")


@pytest.mark.parametrize("flavor", ["8.4", "mariadb"])
def test_tables(foretell, flavor):
    generated_key = "my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY, "
    for case in records("tables", flavor):
        if flavor == "mariadb" and case["case"].startswith("invisible key"):
            continue  # MariaDB has no such feature
        pair = [re.sub(r"^\+", generated_key, case[side]) for side in ("source_table", "replica_table")]
        findings = foretell([pair], flavor, case["mode"])[0]
        outcomes = {finding["outcome"] for finding in findings if finding["rule"] != "source-only"} - {"exact"}
        assert ("refuses" in outcomes) == bool(re.match("ERROR (1677|13146)", case["outcome"])), case
        if "minimal image" in case["case"] and flavor == "mariadb":
            assert "other-key" in [finding["rule"] for finding in findings]
        elif "1062" in case["outcome"] or case["outcome"].startswith("ERROR 1032"):
            assert "stops" in outcomes, case
        elif case["outcome"] != "ok":
            assert outcomes & {"refuses", "corrupts"}, case
        elif not rows_agree(case) or case["case"].startswith(HIDDEN_HARM[flavor]):
            assert outcomes & {"corrupts", "loses" if "ALL_LOSSY" in case["mode"] else ""}, case
        elif not case["case"].startswith(LUCKY):
            assert not outcomes, case
