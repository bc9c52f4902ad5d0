"""Tables of many rows that differ in type between two servers, for the tests and the timing of `rowcast verify`."""

from __future__ import annotations

from backlogs import NUMBERS
from cases import run
from servers import Server

# The servers can sum `keyed` and `keyless`. The rows of `labelled` must travel, since its DATE becomes a DATETIME.
COLUMNS = "id INT UNSIGNED NOT NULL, name VARCHAR(40) CHARACTER SET latin1, price DECIMAL(9,2), day DATE"
KEYS = {"keyed": ", PRIMARY KEY (id)", "keyless": "", "labelled": ", PRIMARY KEY (id)"}
WIDEN = "MODIFY id BIGINT NOT NULL, MODIFY name VARCHAR(80) CHARACTER SET utf8mb4, MODIFY price DECIMAL(14,4)"


def fill(source: Server, replica: Server, rows: int, tables: list[str]) -> None:
    for server in source, replica:
        run(server, NUMBERS)
        for table in tables:
            run(server, [f"CREATE TABLE {table} ({COLUMNS}{KEYS[table]})"])
            if server is replica:
                run(server, [f"ALTER TABLE {table} {WIDEN}" + ", MODIFY day DATETIME" * (table == "labelled")])
            run(server, [f"""INSERT INTO {table} SELECT n, CONCAT('café ', n), n / 100, '2020-01-01' FROM (
                             SELECT a.n * 160000 + b.n AS n FROM digits a, numbers b WHERE a.n <= {rows // 160000}
                             ) AS many WHERE n < {rows} ORDER BY n"""])
        run(server, ["DROP VIEW numbers", "DROP TABLE digits"])
