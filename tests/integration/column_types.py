"""Column types for the conversion tests, each with its edge values and a maker of random ones, all as SQL."""

import itertools
import json
import string
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

WIDEST = {"latin1": "é", "utf8mb3": "€", "utf8mb4": "😀", "ucs2": "€", "utf16": "😀", "gbk": "中"}
AS_BYTES = "CAST({0} AS BINARY)"


@dataclass(frozen=True)
class Type:
    sql: str
    family: str
    edges: tuple[str, ...]
    random: Callable[[Random], str]
    reader: str = AS_BYTES

    def __repr__(self):
        return self.sql[:50]

    @property
    def can_be_key(self):
        return self.family not in ("json", "geometry", "vector") and not any(
            word in self.sql for word in ("TEXT", "BLOB", "COMPRESSED"))

    def read(self, column):
        return AS_BYTES.format(self.reader.format(column))


def quoted(*texts):
    return tuple("'" + text.replace("\\", "\\\\").replace("'", "''") + "'" for text in texts)


def digits(rng, count):
    return "".join(rng.choices(string.digits, k=count))


def integer(name, bits, unsigned=False):
    least, greatest = (0, 2 ** bits - 1) if unsigned else (-2 ** (bits - 1), 2 ** (bits - 1) - 1)
    edges = {least, max(least, -1), 0, 69, 100, 2 ** (bits - 1) - 1, min(greatest, 2 ** (bits - 1)), greatest}
    return Type(name + " UNSIGNED" * unsigned, "number", tuple(map(str, sorted(edges))),
                lambda rng: str(rng.randint(least, greatest) >> rng.randrange(bits)))


def decimal(precision, scale, suffix="", name="DECIMAL"):
    top = f"0{'9' * (precision - scale)}.{'9' * scale}"
    edges = (top, "-" + top, "0", "2.5", "-2.5", "-0.4", "0.01", "1.005", "-1.005", "999.995", "0.000005", "16777217")
    return Type(f"{name}({precision},{scale}){suffix}", "number", edges,
                lambda rng: f"{rng.choice('+-')}0{digits(rng, rng.randint(0, precision - scale))}.{digits(rng, scale)}",
                AS_BYTES if name == "DECIMAL" else "{0} + 0e0")


def real(sql, greatest, exponents):
    edges = (greatest, "-" + greatest, "0", "0.1", "2.5", "3.5", "-0.125", "1.005", "16777217", "1e15", "1e14",
             "-1.2345678901234567e-15", f"1.2e-{exponents}", "1e19")
    return Type(sql, "number", edges, lambda rng: "{:.17e}".format(
        rng.uniform(-1, 1) * 10 ** rng.choice([rng.randint(-3, 20), rng.randint(-exponents, exponents)])), "{0} + 0e0")


def bit(width):
    edges = sorted({0, 1, 1 << (width - 1), (1 << width) - 2, (1 << width) - 1})
    return Type(f"BIT({width})", "number", tuple(f"b'{n:b}'" for n in edges),
                lambda rng: f"b'{rng.getrandbits(rng.randint(1, width)):b}'", "CAST({0} AS UNSIGNED)")


def text(sql, length, charset):
    wide = WIDEST[charset]
    edges = (*quoted("", " ", "abc", "ab  ", "café", f"a{wide}z"), f"REPEAT('x',{length})",
             f"REPEAT('{wide}',{min(length, 300)})")
    return Type(f"{sql} CHARACTER SET {charset}", "text", edges,
                lambda rng: quoted("".join(rng.choices(f"abx '\\\0é€{wide}", k=rng.randint(0, min(length, 120)))))[0])


def binary(sql, length):
    edges = ("X''", "X'616263'", "X'61622020'", "X'61620000'", "X'636166C3A9'", "X'61FF80'", f"REPEAT('x',{length})")
    return Type(sql, "binary", edges, lambda rng: f"X'61{rng.randbytes(rng.randint(0, min(length, 50))).hex()}'")


def clock(rng, hours):
    return f"{rng.randrange(hours):02}:{rng.randrange(60):02}:{rng.randrange(60):02}.{digits(rng, 6)}"


def time(scale):
    edges = quoted("-838:59:59", "838:59:59", "838:59:58.999999", "12:34:56.5", "12:34:56.1235", "-00:00:01.5",
                   "-00:00:00.4", "00:00:00")
    return Type(f"TIME({scale})", "time", edges, lambda rng: f"'{rng.choice(['', '-'])}{clock(rng, 838)}'")


def dated(sql, first, last):
    nines = "9" * int(sql.partition("(")[2][:1] or 0)
    edges = quoted(first, f"{last}.{nines}", "2024-02-29 23:59:59", "2024-02-29 23:59:59.5", "0000-00-00",
                   "2024-02-29 23:59:59.1235", "2024-00-00 23:59:59.7", "1970-01-01 00:00:00.6")
    return Type(sql, "date", edges, lambda rng: "'{:04}-{:02}-{:02} {}'".format(
        rng.choice([rng.randint(1971, 2037), rng.randint(int(first[:4]), int(last[:4]))]), rng.randint(1, 12),
        rng.randint(1, 28), clock(rng, 24)))


def datetime(sql):
    return dated(sql, "1000-01-01", "9999-12-31 23:59:59")


def timestamp(scale):
    return dated(f"TIMESTAMP({scale}) NULL", "1970-01-01 00:00:01", "2038-01-19 03:14:07")


def labelled(name, labels, charset="utf8mb4"):
    edges = quoted("", labels[0], labels[-1], labels[1].upper(), "á", "2", f"{labels[1]},{labels[0]}",
                   ",".join(labels[:9]))
    return Type(f"{name}({','.join(quoted(*labels))}) CHARACTER SET {charset}", "labels", edges,
                lambda rng: quoted(",".join(rng.sample(labels, rng.randint(0, 3) if name == "SET" else 1)))[0],
                "CONCAT({0} + 0, ':', {0})")


def document(rng, depth=0):
    if depth < 3 and rng.random() < 0.5:
        members = [document(rng, depth + 1) for _ in range(rng.randrange(4))]
        return rng.choice([members, {rng.choice(["a", "b", "zz", "é", ""]): member for member in members}])
    return rng.choice([None, True, False, rng.getrandbits(64) >> rng.randrange(64), -rng.getrandbits(40),
                       rng.randint(-999, 999) / 8, "".join(rng.choices('ab"\\\n\1é😀', k=rng.randrange(6)))])


def geometry(sql, *shapes):
    return Type(sql, "geometry", tuple(f"ST_GeomFromText('{shape}')" for shape in shapes),
                lambda rng: f"POINT({rng.random()}, {rng.random()})")


def identifier(sql, size, *edges):
    return Type(sql, sql, quoted(*edges), lambda rng: f"X'{bytes(rng.choices([0, 0, 1, 0x7f], k=size)).hex()}'",
                "CAST({0} AS CHAR)")


MANY_LABELS = ["a", "b", "c", *map("".join, itertools.product(string.ascii_lowercase, repeat=2))][:260]
JSON = Type("JSON", "json",
            quoted("null", "1.5", "7", '"café😀"', '{"a": [1, true], "": {}}', "[1e2, 1e20, -0.5, 1e-7]"),
            lambda rng: quoted(json.dumps(document(rng)))[0])

# A deliberately awkward list, with neighbours on both sides of each limit.
TYPES = [
    *(integer(name, bits, unsigned) for unsigned in (False, True)
      for name, bits in [("TINYINT", 8), ("SMALLINT", 16), ("MEDIUMINT", 24), ("INT", 32), ("BIGINT", 64)]),
    decimal(5, 2), decimal(10, 2), decimal(10, 2, " UNSIGNED"), decimal(10, 5), decimal(12, 0), decimal(65, 30),
    real("FLOAT", "3.4028234e38", 38), real("DOUBLE", "1.7976931348623157e308", 300), *map(bit, (2, 8, 12, 64)),
    *(text(f"CHAR({length})", length, charset)
      for length, charset in [(10, "latin1"), (255, "latin1"), (100, "utf8mb3"), (10, "utf8mb4"), (64, "utf8mb4")]),
    *(text(f"VARCHAR({length})", length, charset)
      for charset, lengths in [("latin1", (40, 255, 256)), ("utf8mb3", (85, 100)), ("utf8mb4", (10, 64, 85))]
      for length in lengths),
    text("TINYTEXT", 255, "utf8mb4"), text("TEXT", 65535, "latin1"), text("TEXT", 65535, "utf8mb4"),
    text("MEDIUMTEXT", 70000, "utf8mb4"),
    binary("BINARY(10)", 10), binary("VARBINARY(40)", 40), binary("BLOB", 65535), binary("LONGBLOB", 70000),
    datetime("DATE"), *map(time, (0, 3, 6)), *(datetime(f"DATETIME({scale})") for scale in (0, 3, 4, 6)),
    timestamp(0), timestamp(6),
    Type("YEAR", "number", ("0", "1901", "2024", "2155"), lambda rng: str(rng.randint(1901, 2155))),
    *(labelled("ENUM", labels) for labels in ("abc", "abcd", "cba", MANY_LABELS)),
    *(labelled("SET", labels) for labels in ("abc", "cba", "abcdefghi")),
    JSON, geometry("GEOMETRY", "POINT(1 2)", "LINESTRING(0 0,1 1)", "POLYGON((0 0,1 0,1 1,0 0))"),
    geometry("POINT", "POINT(0 0)", "POINT(-1.5 1e300)"),
]


def rare_types(flavor):
    """Types that a log does not describe in full, or that only one server has, and a few for them to meet."""
    types = [
        decimal(7, 2, name="FLOAT"), decimal(12, 4, name="DOUBLE"), real("FLOAT UNSIGNED", "3.4028234e38", 38),
        real("DOUBLE", "1.7976931348623157e308", 300), decimal(6, 6), decimal(8, 2, " ZEROFILL"),
        integer("INT(7) ZEROFILL", 32, True), text("VARCHAR(40)", 40, "ucs2"), text("CHAR(40)", 40, "utf16"),
        text("CHAR(5)", 5, "gbk"), text("VARCHAR(40)", 40, "utf8mb4"), binary("BINARY(16)", 16), binary("BLOB", 999),
        labelled("ENUM", ["é", "a", "b c"], "latin1"), labelled("SET", ["b", "é", "a"]), time(1),
        datetime("DATETIME(2)"), timestamp(3), JSON,
    ]
    if flavor == "mariadb":
        types += [
            text("VARCHAR(255) COMPRESSED", 255, "latin1"), binary("TINYBLOB COMPRESSED", 254),
            identifier("UUID", 16, "123e4567-e89b-12d3-a456-426655440000", "00000000-0000-0000-0000-000000000000"),
            identifier("INET6", 16, "::", "::1", "::ffff:1.2.3.4", "::1.2.3.4", "1:0:2:3:4:5:6:7", "2001:db8::"),
            identifier("INET4", 4, "0.0.0.0", "10.0.0.0", "255.255.255.255"),
        ]
    if flavor == "9.6":
        types += [Type(f"VECTOR({size})", "vector", ("STRING_TO_VECTOR('[1.5]')",),
                       lambda rng: f"STRING_TO_VECTOR('[{rng.random()}, -2]')") for size in (2, 5)]
    return types
