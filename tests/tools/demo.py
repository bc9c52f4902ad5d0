#!/usr/bin/python3
"""Applies a source's log to a replica with wider columns, on two throwaway MariaDB servers.

    demo.py build/rowcast
"""

from __future__ import annotations

import shlex
import subprocess
import sys

from cases import QUICK, run
from servers import Server, program

TABLE = """CREATE TABLE orders (id INT UNSIGNED PRIMARY KEY, customer VARCHAR(20) CHARACTER SET latin1,
           total DECIMAL(6,2))"""
WIDEN = """ALTER TABLE orders MODIFY id BIGINT, MODIFY customer VARCHAR(80) CHARACTER SET utf8mb4,
           MODIFY total DECIMAL(14,4)"""
CHANGES = ["INSERT INTO orders VALUES (1, 'Café Noir', 12.50), (2, 'Åkerlund', 3.00), (4294967295, 'Müller', 9999.99)",
           "UPDATE orders SET total = total * 2 WHERE id = 1",
           "DELETE FROM orders WHERE id = 2"]


def show(name: str, server: Server) -> None:
    types = ", ".join(f"{row[0]} {row[1]}" for row in server.sql("SHOW COLUMNS FROM app.orders"))
    print(f"\nThe {name}: {types}", flush=True)
    subprocess.run([program(server.flavor, "mysql"), "--no-defaults", "-uroot", "-S", server.socket, "--table",
                    "--default-character-set=utf8mb4", "-e", "SELECT * FROM app.orders"], check=True)


def main() -> None:
    print("Starting a source and a replica on loopback", flush=True)
    with Server("mariadb", *QUICK, "--binlog-row-metadata=FULL") as source, Server("mariadb", *QUICK) as replica:
        for server, statements in (source, [TABLE]), (replica, [TABLE, WIDEN]):
            server.sql("SET sql_log_bin = 0", "CREATE DATABASE app", "SET sql_log_bin = 1")
            run(server, statements)
        run(source, CHANGES, logged=True)
        command = [sys.argv[1], "apply", "--replica", replica.url, "--slave-type-conversions", "ALL_NON_LOSSY",
                   str(source.rotate())]
        print(f"\n$ {shlex.join(command)}", flush=True)
        subprocess.run(command, check=True)
        show("source", source)
        show("replica", replica)


if __name__ == "__main__":
    main()
