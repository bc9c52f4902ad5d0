"""The backlogs of bench.py: one for each kind of input that could be slow in its own way."""

from __future__ import annotations

from dataclasses import dataclass, field

NUMBERS = ["CREATE TABLE digits (n INT PRIMARY KEY)",
           "INSERT INTO digits VALUES " + ",".join(f"({n})" for n in range(400)),
           "CREATE VIEW numbers AS SELECT a.n * 400 + b.n AS n FROM digits a, digits b"]
NARROW = ["CREATE TABLE t (id INT PRIMARY KEY, k INT, c VARCHAR(200) CHARACTER SET latin1, KEY (k))",
          "INSERT INTO t SELECT n, n, REPEAT('x', 100) FROM numbers WHERE n < 50000"]
# `i` counts the transactions, and `r` is a key of NARROW.
UPDATE_NARROW = "UPDATE t SET k = i * 7, c = CONCAT('déjà vu ', REPEAT(SHA1(i), 4)) WHERE id = r"
WIDE_COLUMNS = range(300)


@dataclass(frozen=True)
class Backlog:
    setup: list[str]
    transaction: str  # the body of a loop
    count: int = 10000
    replica: list[str] = field(default_factory=list)
    session: str = "DO 0"

    def changes(self) -> list[str]:
        return [self.session, "CALL churn()"]

    def procedure(self) -> str:
        return f"""CREATE PROCEDURE churn() BEGIN DECLARE i, r INT DEFAULT 0; WHILE i < {self.count} DO
                   SET i = i + 1, r = CRC32(i) % 50000; {self.transaction}; END WHILE; END"""


def dynamic(statement: str) -> str:
    return f"SET @sql = {statement}; PREPARE once FROM @sql; EXECUTE once"


BACKLOGS = {
    "narrow": Backlog(NARROW, UPDATE_NARROW),
    "narrow-x10": Backlog(NARROW, UPDATE_NARROW, 100000),
    "one": Backlog(NARROW, UPDATE_NARROW, 1),
    "compressed": Backlog(NARROW, UPDATE_NARROW, session="SET binlog_transaction_compression = ON"),
    "lossy": Backlog(NARROW, UPDATE_NARROW,
                     replica=["ALTER TABLE t MODIFY k SMALLINT, MODIFY c VARCHAR(40) CHARACTER SET latin1"]),
    "transcoding": Backlog(NARROW, UPDATE_NARROW, replica=["ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4"]),
    "wide": Backlog([f"CREATE TABLE t (id INT PRIMARY KEY, {','.join(f'c{n} INT DEFAULT {n}' for n in WIDE_COLUMNS)})",
                     "INSERT INTO t (id) SELECT n FROM numbers WHERE n < 10000"],
                    "UPDATE t SET c7 = i, c200 = r WHERE id = r % 10000"),
    "blobs": Backlog(["CREATE TABLE t (id INT PRIMARY KEY, body LONGBLOB)"],
                     "INSERT INTO t VALUES (i, REPEAT(SHA1(i), 250000))", 20),
    "json": Backlog(["CREATE TABLE t (id INT PRIMARY KEY, doc JSON)",
                     """INSERT INTO t SELECT n, JSON_OBJECT('n', n, 'tags', JSON_ARRAY(1, 2.5, 'x'),
                        'text', REPEAT('j', 900)) FROM numbers WHERE n < 10000"""],
                    "UPDATE t SET doc = JSON_SET(doc, '$.n', i, '$.seen', SHA1(i)) WHERE id = r % 10000"),
    "keyless": Backlog(["CREATE TABLE t (id INT, k INT, c CHAR(40))",
                        "INSERT INTO t SELECT n, 0, SHA1(n) FROM numbers WHERE n < 5000"],
                       "UPDATE t SET k = i WHERE id = r % 5000", 1000),
    "5000-tables": Backlog([f"CREATE TABLE t{n} (id INT PRIMARY KEY, c CHAR(40))" for n in range(5000)],
                           dynamic("CONCAT('INSERT INTO t', r % 5000, ' VALUES (', i, ', SHA1(', i, '))')"), 30000),
    "ddl": Backlog(NARROW, UPDATE_NARROW + "; IF i % 100 = 0 THEN "
                   + dynamic("CONCAT('ALTER TABLE t ALTER k SET DEFAULT ', i)") + "; END IF"),
}
