"""Every code of every character set, against the server's own conversion."""

import pytest

EVERY_CHARACTER = "".join(chr(point) for point in (*range(0xD800), *range(0xE000, 0x10001), 0x1F600, 0x10FFFF))
PAIRS = "SELECT CHAR(a.n, b.n) AS code FROM bytes a, bytes b WHERE a.n > 127"
CANDIDATES = {  # by the longest character
    1: [],
    2: [PAIRS],
    3: [PAIRS, "SELECT CHAR(143, a.n, b.n) FROM bytes a, bytes b WHERE a.n > 127 AND b.n > 127"],
    4: [PAIRS, "SELECT CHAR(a.n, b.n, c.n, d.n) FROM bytes a, bytes b, bytes c, bytes d WHERE a.n IN (129, 130, 131, "
               "132, 133, 144, 227, 254) AND b.n BETWEEN 48 AND 57 AND c.n > 128 AND d.n BETWEEN 48 AND 57"],
}


def every_code(charset, longest):
    """SQL for a string of all that a column of this set can hold, be it assigned or not."""
    if charset.startswith(("utf", "ucs")):
        return f"CONVERT(@every_character USING {charset})"
    codes = " UNION ALL ".join(["SELECT CHAR(n) AS code FROM bytes", *CANDIDATES[longest]])
    character = f"CONVERT(code USING {charset})"
    return (f"(SELECT CONVERT(GROUP_CONCAT(code SEPARATOR '') USING {charset}) FROM ({codes}) codes "
            f"WHERE CAST({character} AS BINARY) = code AND CHAR_LENGTH({character}) = 1)")


def first_difference(altered, applied):
    at = next((index for index, (a, b) in enumerate(zip(altered, applied)) if a != b), min(len(altered), len(applied)))
    start = max(at - 4, 0)
    return f"from byte {start}, {altered[start:at + 8].hex()} and not {applied[start:at + 8].hex()}"


@pytest.mark.parametrize("flavor", ["5.7", "8.4", "mariadb"])
def test_every_character_set_converts_as_on_the_server(flavor, server, rowcast, rng, thorough):
    source, replica = (server(flavor, "--max-allowed-packet=64M") for _ in range(2))
    longest = dict(source.sql("SELECT character_set_name, maxlen FROM information_schema.character_sets ORDER BY 1"))
    names = list(longest)
    source.sql("USE app", "SET sql_log_bin = 0, sql_mode = '', group_concat_max_len = 1 << 20",
               f"SET @every_character = _utf8mb4 X'{EVERY_CHARACTER.encode().hex()}'", "CREATE TABLE bytes (n INT)",
               "INSERT INTO bytes VALUES " + ",".join(f"({n})" for n in range(256)))
    for name in names:
        source.sql(f"SET @{name} = {every_code(name, longest[name])}")

    # Each table is a list of (source set, replica set).
    tables = [[(name, "utf8mb4") for name in names], [("utf8mb4", name) for name in names]]
    for step in range(1, len(names)) if thorough else [rng.randrange(1, len(names))]:
        tables.append(list(zip(names, names[step:] + names[:step])))
    tables.append([("binary", name) for name in names])
    server_faults = [("gb18030", "tis620"), *[("binary", "ascii")] * (flavor == "5.7")]  # see docs/conversions.md
    tables = [[pair for pair in pairs if pair not in server_faults] for pairs in tables]

    definitions = ["USE app"]
    for number, pairs in enumerate(tables):
        source_table, replica_table = (
            f"CREATE TABLE app.t{number} (id INT PRIMARY KEY, "
            + ", ".join(f"c{index} MEDIUMTEXT CHARACTER SET {pair[side]}" for index, pair in enumerate(pairs)) + ")"
            for side in (0, 1))
        definitions.append(source_table)
        replica.sql(replica_table)
        source.sql("SET sql_log_bin = 0", source_table, "SET sql_log_bin = 1")
        rows = [[f"@{name}" for name, _ in pairs]]
        if pairs is tables[-1]:  # bytes that are well-formed, and bytes that are not
            rows = [[f"CAST(@{name} AS BINARY)" for _, name in pairs]]
            rows += [[f"X'{rng.randbytes(rng.randrange(9)).hex()}'" for _ in pairs] for _ in range(200)]
        source.sql(f"INSERT INTO t{number} VALUES " + ",".join(f"({n},{','.join(row)})" for n, row in enumerate(rows)))
    schema = source.home / "schema.sql"
    schema.write_text(";\n".join(definitions))
    rowcast("apply", "--replica", replica.url, "--slave-type-conversions", "ALL_NON_LOSSY,ALL_LOSSY",
            "--source-schema", schema, source.rotate())

    differences = {}
    for number, pairs in enumerate(tables):
        changes = ", ".join(f"MODIFY c{index} MEDIUMTEXT CHARACTER SET {pair[1]}" for index, pair in enumerate(pairs))
        source.sql(f"ALTER TABLE t{number} {changes}, ALGORITHM = COPY")
        cells = ", ".join(f"CAST(c{index} AS BINARY)" for index in range(len(pairs)))
        select = f"SELECT {cells} FROM app.t{number} ORDER BY id"
        for rows in zip(source.sql(select), replica.sql(select), strict=True):
            assert any(rows[0])
            for pair, altered, applied in zip(pairs, *rows, strict=True):
                if altered != applied:
                    differences.setdefault(pair, f"{pair}: {first_difference(altered, applied)}")
    source.sql("SET sql_mode = DEFAULT")
    assert "\n".join(differences.values()) == ""
