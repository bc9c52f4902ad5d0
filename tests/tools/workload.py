"""Seeded random transactions over tables with every kind of key. Few key values, so that changes collide."""

from __future__ import annotations

import random
from collections.abc import Callable

import pymysql
from servers import Server

TABLES = [
    "CREATE TABLE plain (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b VARCHAR(20) DEFAULT 'b', body TEXT)",
    """CREATE TABLE person (id INT PRIMARY KEY, email VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE, seat INT,
       a INT, UNIQUE (seat))""",
    "CREATE TABLE word (id VARCHAR(9) COLLATE utf8mb4_general_ci, n INT, a INT, PRIMARY KEY (id, n))",
    "CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE, a INT)",
    """CREATE TABLE child (id INT PRIMARY KEY, parent INT, a INT,
       FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE)""",
    # In a table of its own: InnoDB itself can damage a row that one delete reaches through two foreign keys.
    """CREATE TABLE tag (id INT PRIMARY KEY, code INT, a INT,
       FOREIGN KEY (code) REFERENCES parent (code) ON DELETE SET NULL ON UPDATE SET NULL)""",
    """CREATE TABLE leaf (id INT PRIMARY KEY, child INT, person INT, a INT,
       FOREIGN KEY (child) REFERENCES child (id) ON DELETE SET NULL, FOREIGN KEY (person) REFERENCES person (id))""",
    "CREATE TABLE tree (id INT PRIMARY KEY, up INT, a INT, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
    "CREATE TABLE badge (id INT PRIMARY KEY, email VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE, a INT)",
    "CREATE TABLE bag (id INT, a INT, b VARCHAR(9) COLLATE utf8mb4_bin, KEY (id))",
    "CREATE TABLE sums (id INT PRIMARY KEY, a INT, n INT, total INT AS (a + n) STORED, "
    "twice INT AS (a * 2), KEY (twice))",
]
COLUMNS = {
    "plain": ["id", "a", "b", "body"], "person": ["id", "email", "seat", "a"], "word": ["id", "n", "a"],
    "parent": ["id", "code", "a"], "child": ["id", "parent", "a"], "tag": ["id", "code", "a"],
    "leaf": ["id", "child", "person", "a"],
    "tree": ["id", "up", "a"], "badge": ["id", "email", "a"], "bag": ["id", "a", "b"], "sums": ["id", "a", "n"],
}
# What the source answers to a random change that a constraint forbids.
REFUSALS = {1048, 1062, 1364, 1451, 1452, 1761, 1762, 3008}


class Workload:
    def __init__(self, rng: random.Random, keys: int, padding: int = 0) -> None:
        self.rng = rng
        self.keys = keys
        self.padding = padding
        self.columns = {table: list(columns) for table, columns in COLUMNS.items()}
        self.names = 0

    def value(self, table: str, column: str) -> str:
        number = self.rng.randrange(1, self.keys)
        if column not in ("id", "n") and self.rng.random() < 0.15:
            return "NULL"
        if column == "body":
            return f"REPEAT('{number}', {self.rng.randrange(self.padding + 2)})"
        if column in ("email", "b") or (table, column) == ("word", "id"):
            return f"'{self.rng.choice('eEé')}{number}'"
        return str(number % 3 if column in ("a", "n") else number)

    def change(self) -> str:
        table = self.rng.choice(list(self.columns))
        columns = self.columns[table]
        where = f"id {self.rng.choice(['=', '=', '=', '>='])} {self.value(table, 'id')} ORDER BY id LIMIT 3"
        kind = self.rng.random()
        if kind < 0.4:
            verb = self.rng.choice(["INSERT", "INSERT", "REPLACE"])
            # MariaDB's minimal image of a REPLACE lacks the columns that it reset to their defaults.
            given = [c for c in columns if verb == "REPLACE" or c in ("id", "n") or self.rng.random() < 0.85]
            return f"{verb} INTO {table} ({','.join(given)}) VALUES ({','.join(self.value(table, c) for c in given)})"
        if kind < 0.85:
            changed = self.rng.sample(columns, self.rng.randint(1, 2))
            if table == "tree" and set(changed) == {"id", "up"}:
                changed.pop()  # MySQL 9.6 lets a row point at the key that it gives up, which no replica can take
            return f"UPDATE {table} SET {','.join(f'{c} = {self.value(table, c)}' for c in changed)} WHERE {where}"
        return f"DELETE FROM {table} WHERE {where}"

    def ddl(self) -> list[str]:
        """One change of definitions, in SQL that every flavor takes."""
        self.names += 1
        name = f"x{self.names}"
        table = self.rng.choice([table for table in self.columns if table in ("plain", "word", "badge", "bag")
                                 or table.startswith("x")])
        columns = self.columns[table]
        added = [column for column in columns if column.startswith("x")]
        place = self.rng.choice(["", "FIRST", f"AFTER {self.rng.choice(columns)}"])
        kind = self.rng.randrange(8)
        if kind == 0 and added:
            columns.remove(added[0])
            return [f"ALTER TABLE {table} DROP {added[0]}"]
        if kind == 1 and added:
            columns[columns.index(added[-1])] = name
            return [f"ALTER TABLE {table} CHANGE {added[-1]} {name} BIGINT UNSIGNED"]
        if kind == 2:
            return [f"ALTER TABLE {table} MODIFY a INT {self.rng.choice(['FIRST', 'AFTER id'])}"]
        if kind == 3:
            self.columns[name] = ["id", "a", "b"]
            return [f"CREATE TABLE {name} (id INT PRIMARY KEY, a INT, b VARCHAR(9) COLLATE utf8mb4_bin)"]
        if kind == 4:
            return [f"TRUNCATE {table}"]
        if kind == 5:
            return [f"CREATE TABLE {name} LIKE {table}", f"INSERT INTO {name} SELECT * FROM {table}",
                    f"RENAME TABLE {table} TO old, {name} TO {table}", "DROP TABLE old"]
        if kind == 6:
            return [f"CREATE INDEX {name} ON {table} (a)"]
        columns.append(name)
        return [f"ALTER TABLE {table} ADD {name} INT DEFAULT {self.names} {place}"]

    def run(self, source: Server, transactions: int, ddl_share: float = 0,
            before_each: Callable[[], list[str]] = list) -> None:
        with source.connect(database="app") as connection, connection.cursor() as cursor:
            for _ in range(transactions):
                for statement in [*(self.ddl() if self.rng.random() < ddl_share else []), *before_each(), "BEGIN"]:
                    cursor.execute(statement)
                for _ in range(self.rng.randint(1, 5)):
                    try:
                        cursor.execute(self.change())
                    except pymysql.MySQLError as error:
                        if error.args[0] not in REFUSALS:
                            raise
                cursor.execute("COMMIT" if self.rng.random() < 0.97 else "ROLLBACK")
