"""Values on their way out of a server as text, and back in as SQL literals."""

import subprocess
from pathlib import Path

import pymysql
import pytest
from column_types import TYPES, Type, rare_types

LONGEST_BYTES = 2000  # the results go through a command line


def spatial_types(flavor):
    if flavor in ("5.7", "mariadb"):
        return []
    return [Type("POINT SRID 4326", "geometry", (), lambda rng: f"ST_SRID(POINT(120.5, {rng.random()}), 4326)")]


@pytest.mark.parametrize("flavor", ["5.7", "8.4", "9.6", "mariadb"])
def test_a_selected_value_comes_back_as_a_literal(flavor, server, rowcast, rng):
    def drive(*arguments):
        driver = Path(rowcast.path).parent / "tests/sql_text_driver"
        done = subprocess.run([driver, flavor, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, f"{arguments[0]}: {done.stderr}"
        return done.stdout.splitlines()

    wrong = []
    with server(flavor).connect(database="app", use_unicode=False, conv=pymysql.converters.encoders) as connection:
        def sql(statement):
            with connection.cursor() as cursor:
                cursor.execute(statement)
                return cursor.fetchall()

        sql("SET sql_mode = '', sql_log_bin = 0")
        for kind in [*TYPES, *rare_types(flavor), *spatial_types(flavor)]:
            values = [*kind.edges, *(kind.random(rng) for _ in range(8))]
            sql(f"CREATE TEMPORARY TABLE t (id INT, c {kind.sql}, copy {kind.sql})")
            sql("INSERT INTO t (id, c) VALUES " + ",".join(f"({n},{value})" for n, value in enumerate(values)))
            rows = sql(f"SELECT id, {drive(kind.sql)[0]} FROM t WHERE LENGTH({kind.read('c')}) < {LONGEST_BYTES}")
            literals = drive(kind.sql, *(result.hex() for _, result in rows))
            assert rows
            for (number, _), literal in zip(rows, literals, strict=True):
                sql(f"UPDATE t SET copy = {literal} WHERE id = {int(number)} AND c = {literal}")
                if sql(f"SELECT {kind.read('c')} = {kind.read('copy')} FROM t WHERE id = {int(number)}") != ((b"1",),):
                    wrong.append(f"{kind}: {values[int(number)]:.60} is not {literal:.60}")
            sql("DROP TEMPORARY TABLE t")
    assert "\n".join(wrong) == ""
