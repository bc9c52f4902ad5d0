"""Random DDL, much of which a server refuses. The caller keeps what the server takes.

It stays clear of server accidents that the schema library does not imitate: CONVERT TO garbles labels beyond ASCII,
MySQL 8 rounds a FLOAT default to six digits at each ALTER, and a key gets an odd prefix if it is an ordinary one on a
geometry, or if one ALTER drops its column and adds another of that name.
"""

from __future__ import annotations

import random

TABLES = ["t1", "t2", "t3", "`tä ble`"]
COLUMNS = ["a", "b", "c", "d", "e", "f", "g", "Größe", "`key`", "2fa"]
SPARE = [f"s{n}" for n in range(200)]
KEYS = ["k1", "k2", "k3", "a", "b", "c"]
NUMBERS = ["0", "1", "-7", "'12'", "2.345", "'-0.005'", "1e2", "TRUE", "0x10", ".5", "99.995", "1.25"]
TEXTS = ["''", "'x'", "'it''s'", r"'a\\b\n'", '"é "', "'a' 'b'", "7", "_utf8'z'", "x'4142'", "'😀?'", "N'n'"]
BYTES = ["''", "'ab'", "x'ff00'", "0x80", "'é'", "b'1000001'"]
MOMENTS = ["0", "'2020-1-2'", "'2021-03-04 05:06:07'", "20220304", "'99-12-31 1:2:3'", "CURRENT_TIMESTAMP", "NOW()"]

# Spellings of a type, and defaults that suit it.
FAMILIES = [
    (["INT", "int(11)", "INTEGER UNSIGNED", "TINYINT(1)", "BOOL", "SMALLINT ZEROFILL", "MEDIUMINT(4) ZEROFILL", "INT8",
      "BIGINT SIGNED", "MIDDLEINT", "INT1 UNSIGNED"], NUMBERS),
    (["INT"], ["1"]),
    (["INT", "SERIAL", "BIGINT AUTO_INCREMENT UNIQUE"], ["NULL"]),
    (["DECIMAL", "NUMERIC(7)", "DEC(10,2)", "FIXED(6,2) ZEROFILL", "FLOAT", "FLOAT(30)", "FLOAT(7,2)", "REAL",
      "DOUBLE PRECISION", "DOUBLE(9,3) UNSIGNED", "FLOAT ZEROFILL"], NUMBERS),
    (["BIT", "BIT(9)", "BIT(64)"], ["1", "b'1'", "0x01", "0"]),
    (["CHAR(9)", "CHARACTER(20)", "VARCHAR(10)", "VARCHAR(300)", "CHAR VARYING(12)", "VARCHAR(1000)"], TEXTS),
    (["VARCHAR(20)", "TINYTEXT", "TEXT", "TEXT(60)", "TEXT(20000)", "MEDIUMTEXT", "LONG VARCHAR", "LONGTEXT"], TEXTS),
    (["NCHAR(8)", "NATIONAL VARCHAR(9)", "NVARCHAR(10)", "CHAR(8) ASCII", "CHAR(8) BYTE", "CHAR(8) BINARY"], TEXTS[:5]),
    (["BINARY", "BINARY(4)", "VARBINARY(9)", "TINYBLOB", "BLOB", "BLOB(300)", "LONG VARBINARY", "LONGBLOB"], BYTES),
    (["ENUM('x','y ','it''s')", "ENUM('Y','x','z','a,\\\\')", "SET('x','y','z')", "SET('z','w','y','x')"],
     ["'x'", "'y'", "'z,x'", "''"]),
    (["DATE", "DATETIME", "DATETIME(3)", "TIMESTAMP", "TIMESTAMP(6)", "TIMESTAMP ON UPDATE NOW()"], MOMENTS),
    (["TIME", "TIME(2)"], ["5", "'1:2:3'", "'-100:00:01'", "'1 02:00'", "'10:30'", "123456"]),
    (["YEAR", "YEAR(4)"], ["0", "'0'", "69", "1999", "'2001'"]),
    (["JSON", "UUID", "INET6", "VARCHAR(30) COMPRESSED"], ["NULL"]),
]
SHAPES = ["GEOMETRY", "POINT NOT NULL", "MULTIPOLYGON", "GEOMETRYCOLLECTION", "POINT SRID 4326"]
CHARSETS = ["CHARACTER SET latin1", "CHARSET utf8", "CHARACTER SET utf8mb4", "COLLATE utf8mb4_bin",
            "CHARSET latin1 COLLATE latin1_bin", "COLLATE utf8_unicode_ci", "CHARACTER SET ascii"]
OPTIONS = ["ENGINE=InnoDB", "ENGINE MyISAM", "COMMENT 'a; b'", "ROW_FORMAT=DYNAMIC", "AUTO_INCREMENT=5",
           "STATS_PERSISTENT 1", *CHARSETS, "DEFAULT CHARSET=latin1", "DEFAULT COLLATE = utf8mb4_unicode_ci"]


class RandomDdl:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.columns = COLUMNS

    def pick(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def maybe(self, chance: float, *choices: str) -> str:
        return " " + self.pick(*choices) if self.rng.random() < chance else ""

    def column(self) -> str:
        name = self.pick(*self.columns)
        return name.upper() if self.rng.random() < 0.1 and name.isascii() else name

    def definition(self) -> str:
        types, defaults = self.rng.choice(FAMILIES)
        text = self.pick(*types)
        if defaults is TEXTS or text.startswith(("ENUM", "SET")):
            text += self.maybe(0.4, *CHARSETS)
        if text == "INT" and self.rng.random() < 0.1:
            return f"INT AS ({self.column()} + 1) {self.pick('VIRTUAL', 'STORED', '')}"
        return (text + self.maybe(0.5, "NOT NULL", "NOT NULL", "NULL")
                + self.maybe(0.4, *(f"DEFAULT {value}" for value in defaults))
                + self.maybe(0.1, "UNIQUE", "PRIMARY KEY", "UNIQUE KEY", "COMMENT 'x'", "INVISIBLE"))

    def parts(self) -> str:
        parts = (self.column() + self.maybe(0.2, "(3)", "(10)", "DESC") for _ in range(self.rng.randint(1, 2)))
        return f"({', '.join(parts)})"

    def constraint(self) -> str:
        name = self.maybe(0.5, *KEYS)
        symbol = self.maybe(0.4, f"CONSTRAINT c{self.rng.randrange(1000)}", "CONSTRAINT")
        actions = self.maybe(0.5, "ON DELETE CASCADE", "ON UPDATE SET NULL", "ON UPDATE CASCADE ON DELETE NO ACTION")
        return self.pick(
            f"{symbol} PRIMARY KEY {self.parts()}",
            f"{symbol} UNIQUE {self.pick('', 'KEY', 'INDEX')}{name} {self.parts()}{self.maybe(0.1, 'USING HASH')}",
            f"{self.pick('KEY', 'INDEX')}{name}{self.maybe(0.2, 'USING BTREE')} {self.parts()}",
            f"KEY{name} (({self.column()} + 1))",
            f"{symbol} FOREIGN KEY{name} ({self.column()}) REFERENCES parent (ID){actions}",
            f"{symbol} FOREIGN KEY ({self.column()}) REFERENCES parent (id){actions}",
            f"{symbol} CHECK ({self.column()} IS NOT NULL)")

    def clause(self, table: str) -> str:
        place = self.maybe(0.4, "FIRST", f"AFTER {self.column()}", f"AFTER {self.column()}")
        word = self.maybe(0.5, "COLUMN")
        fresh, other = self.rng.sample([name for name in SPARE + COLUMNS if f"`{name.strip('`').lower()}`"
                                        not in map(str.lower, self.columns)][-4:], 2)
        return self.pick(
            f"ADD{word} {fresh} {self.definition()}{place}",
            f"ADD{word} IF NOT EXISTS {self.pick(*COLUMNS)} {self.definition()}{place}",
            f"ADD{word} {fresh} INT{place}",
            f"ADD ({fresh} {self.definition()}, {other} INT)",
            f"DROP{word}{self.maybe(0.1, 'IF EXISTS')} {self.column()}",
            f"MODIFY{word} {self.column()} {self.definition()}{place}",
            f"CHANGE{word} {self.column()} {self.pick(*COLUMNS)} {self.definition()}{place}",
            f"RENAME COLUMN {self.column()} TO {fresh}",
            f"ALTER{word} {self.column()} {self.pick('SET DEFAULT 1', 'DROP DEFAULT', 'SET INVISIBLE')}",
            f"ADD {self.constraint()}",
            f"ADD {self.constraint()}",
            self.pick("DROP PRIMARY KEY", f"DROP KEY {self.pick(*KEYS)}", f"DROP FOREIGN KEY {table}_ibfk_1",
                      f"DROP CONSTRAINT {table}_chk_1", f"RENAME INDEX {self.pick(*KEYS)} TO {self.pick(*KEYS)}"),
            self.pick(*OPTIONS, "ALGORITHM=COPY", "FORCE", f"RENAME TO {self.pick(*TABLES)}"))

    def create(self, table: str) -> str:
        self.columns = self.rng.sample(COLUMNS, self.rng.randint(1, 6))
        elements = [f"{name} {self.definition()}" for name in self.columns]
        elements += [self.constraint() for _ in range(self.rng.randint(0, 2))]
        if self.rng.random() < 0.2:
            elements.append(f"shape {self.pick(*SHAPES)}{self.maybe(0.3, ', SPATIAL KEY (shape)')}")
        options = self.maybe(0.5, *OPTIONS) + self.maybe(0.1, "WITH SYSTEM VERSIONING", "PARTITION BY KEY ()")
        return f"CREATE TABLE{self.maybe(0.1, 'IF NOT EXISTS')} {table} ({', '.join(elements)}){options}"

    def statement(self, tables: dict[str, list[str]]) -> str:
        """The next statement, given the names of the tables that exist and of their columns."""
        table, other = self.rng.sample(TABLES, 2)
        if table.strip("`") not in tables:
            return self.create(table) if self.rng.random() < 0.9 else f"CREATE TABLE {table} LIKE {other}"
        self.columns = [f"`{name}`" for name in tables[table.strip("`")] if name != "shape"] or COLUMNS
        if self.rng.random() < 0.8:
            return f"ALTER TABLE {table} " + ", ".join(self.clause(table) for _ in range(self.rng.randint(1, 3)))
        return self.pick(
            f"DROP TABLE {table}",
            f"ALTER TABLE {table} CONVERT TO CHARACTER SET utf8mb4, ADD {self.pick(*COLUMNS)} {self.definition()}",
            f"ALTER TABLE {table} CONVERT TO CHARSET latin1 COLLATE latin1_bin",
            f"DROP TABLE IF EXISTS {other}, nothing",
            f"RENAME TABLE {table} TO {other}",
            f"RENAME TABLE {table} TO swap, {other} TO {table}, swap TO {other}",
            f"CREATE{self.maybe(0.5, 'UNIQUE')} INDEX {self.pick(*KEYS)} ON {table} {self.parts()}",
            f"DROP INDEX {self.pick(*KEYS)} ON {table}",
            f"ALTER DATABASE app {self.pick(*CHARSETS)}")
