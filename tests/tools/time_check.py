"""Times `rowcast check` on large schemas and large dumps.

    time_check.py build/rowcast
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TABLE = """DROP TABLE IF EXISTS `t{n}`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `t{n}` (
  `id` {integer} unsigned NOT NULL AUTO_INCREMENT,
  `owner_id` int NOT NULL,
  `name` varchar(100) NOT NULL,
  `email` varchar(191) COLLATE utf8mb4_bin DEFAULT NULL,
  `state` enum('new','paid','sent') NOT NULL DEFAULT 'new',
  `total` decimal(10,2) NOT NULL DEFAULT '0.00',
  `note` text,
  `options` json DEFAULT NULL,
  `created_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  `updated_at` timestamp NULL DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `email` (`email`),
  KEY `owner` (`owner_id`,`state`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
"""
ROW = r"(1,2,'O\'Brien; -- é','a@example.com','new',12.50,'some longer note','{}','2024-01-01 00:00:00',NULL)"


def measure(rowcast: str, label: str, source: Path, replica: Path) -> None:
    """Prints the best of three runs."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        child = subprocess.Popen([rowcast, "check", "--source", source, "--replica", replica,
                                  "--slave-type-conversions=ALL_NON_LOSSY"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{label}: rowcast check failed")
        runs.append((time.monotonic() - start, usage.ru_maxrss // 1024))
    print("{:40}{:6.2f} s {:5} MB".format(label, *min(runs)))


def write_schema(path: Path, tables: int, integer: str) -> None:
    with path.open("w") as file:
        file.writelines(TABLE.format(n=n, integer=integer) for n in range(tables))


def main(rowcast: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, replica = Path(folder, "source.sql"), Path(folder, "replica.sql")
        for tables in (1000, 10000, 100000):
            write_schema(source, tables, "int")
            write_schema(replica, tables, "bigint")
            measure(rowcast, f"{tables} tables a side, all differing", source, replica)
        insert = f"INSERT INTO `t0` VALUES {','.join([ROW] * 10000)};\n".encode()
        for megabytes in (100, 1000):
            write_schema(source, 1, "int")
            write_schema(replica, 1, "bigint")
            with source.open("ab") as file:
                file.writelines(insert for _ in range(megabytes * 1000000 // len(insert) + 1))
            measure(rowcast, f"a dump of {megabytes} MB", source, replica)


if __name__ == "__main__":
    main(sys.argv[1])
