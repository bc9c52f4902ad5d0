"""Random transactions end in one state merged, plain, and on the source."""

import itertools
import re

import pytest
from cases import contents, run
from servers import FLAVORS
from workload import TABLES, Workload

PROMOTIONS = ["ALTER TABLE plain MODIFY id BIGINT AUTO_INCREMENT, MODIFY b VARCHAR(300) DEFAULT 'b'",
              "ALTER TABLE child MODIFY a BIGINT", "ALTER TABLE bag MODIFY a DECIMAL(12)",
              "ALTER TABLE badge MODIFY id BIGINT", "ALTER TABLE sums MODIFY n BIGINT"]


def written_rows(done):
    return int(re.search(r"([\d,]+) written", done.stdout)[1].replace(",", ""))


@pytest.mark.parametrize("flavor,image,keys", [("8.4", "FULL", 8), ("8.4", "MINIMAL", 40), ("8.4", "FULL", 400),
                                               ("mariadb", "FULL", 40), ("mariadb", "MINIMAL", 8)])
def test_merged_equals_plain_equals_source(flavor, image, keys, server, rowcast, rng, thorough):
    source, replica = server(flavor), server(flavor)
    run(source, TABLES)
    Workload(rng, keys, padding=1500).run(source, 20000 if thorough else 2500,
                                          before_each=lambda: [f"SET binlog_row_image = {image}"])
    log = source.rotate()
    wanted = contents(source)
    assert sum(map(bool, wanted.values())) > len(wanted) / 2
    counter = "SHOW CREATE TABLE app.plain"

    def apply(*options, differences=()):
        replica.sql("DROP DATABASE app", "DROP DATABASE IF EXISTS rowcast", "CREATE DATABASE app")
        run(replica, [*TABLES, *differences])
        done = rowcast("apply", "--replica", replica.url, log, "--slave-type-conversions", "ALL_NON_LOSSY", *options)
        assert contents(replica) == wanted
        assert replica.sql("CHECK TABLE app.sums")[-1][-1] == "OK"
        return done

    plain = apply("--plain")
    next_number = re.findall(r"AUTO_INCREMENT=\d+", replica.sql(counter)[0][1])
    for workers, memory in (1, "1G"), (4, "64M"), (16, "64M"):
        merged = apply("--workers", workers, "--memory", memory)
        assert re.findall(r"AUTO_INCREMENT=\d+", replica.sql(counter)[0][1]) == next_number
        # A merged batch that failed would be hidden by the referee, but for this count.
        assert written_rows(merged) < written_rows(plain)
        assert "replayed" not in merged.stdout or workers > 1
    apply("--workers", 4, "--memory", "64M", differences=PROMOTIONS)
    apply("--workers", 4, "--memory", "64M", "--writer", "sql", differences=PROMOTIONS)


def test_stop_is_exact_wherever_the_replica_has_drifted(server, rowcast, rng):
    source, replica = server("8.4"), server("8.4")
    tables = ["CREATE TABLE t (id INT PRIMARY KEY, v INT, pad TEXT)",
              "CREATE TABLE clock (id INT PRIMARY KEY, now INT)", "INSERT INTO clock VALUES (1, 0)"]
    run(source, tables)
    run(source, [statement for n in range(1, 1501) for statement in (
        "BEGIN", f"UPDATE clock SET now = {n}", f"INSERT INTO t VALUES ({n}, 0, REPEAT('p', 2000))",
        f"DELETE FROM t WHERE id = {n - 1} AND id % 3 = 0", "COMMIT")], logged=True)
    log = source.rotate()
    for workers in 1, 4, 16:
        for clash in rng.randrange(1, 500) * 3, rng.randrange(1, 500) * 3 + 1:  # undone later, and kept
            replica.sql("DROP DATABASE app", "DROP DATABASE IF EXISTS rowcast", "CREATE DATABASE app")
            run(replica, [*tables, f"INSERT INTO t VALUES ({clash}, 9, '')"])
            command = ["apply", "--replica", replica.url, log, "--workers", workers, "--memory", "64M"]
            assert f"`id` = {clash})" in rowcast(*command, code=1).stderr
            reached = replica.sql("SELECT now, (SELECT MAX(id) FROM app.t WHERE v = 0) FROM app.clock")
            assert reached == [(clash - 1,) * 2]
            replica.sql("DELETE FROM app.t WHERE v = 9")
            rowcast(*command)
            assert contents(replica) == contents(source)


SETTINGS = list(itertools.product(["FULL", "MINIMAL", "NOBLOB"], ["MINIMAL", "FULL"]))


@pytest.mark.parametrize("source_flavor", FLAVORS)
def test_workload_with_ddl_between_flavors(source_flavor, server, rowcast, rng, thorough):
    """Thoroughly, every pair of flavors under every setting; else each source feeds the next flavor, under one."""
    index = FLAVORS.index(source_flavor)
    source = server(source_flavor, own=True)
    replicas = [server(flavor) for flavor in (FLAVORS if thorough else [FLAVORS[(index + 1) % len(FLAVORS)]])]
    for image, metadata in SETTINGS if thorough else [SETTINGS[index]]:
        if source_flavor != "5.7":
            logs_least = "NO_LOG" if source_flavor == "mariadb" and image == "FULL" else "MINIMAL"
            source.sql(f"SET GLOBAL binlog_row_metadata = {logs_least if metadata == 'MINIMAL' else metadata}")
        source.sql(f"SET GLOBAL binlog_row_image = {image}")
        for each in source, *replicas:
            each.sql("DROP DATABASE app", "DROP DATABASE IF EXISTS rowcast", "CREATE DATABASE app")
            run(each, TABLES)
        source.rotate()
        Workload(rng, keys=30, padding=20).run(source, 600, ddl_share=0.03)
        log = source.rotate()
        for replica in replicas:
            rowcast("apply", "--replica", replica.url, log)
            assert contents(replica) == contents(source), (replica.flavor, image, metadata)
