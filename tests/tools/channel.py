"""A server's own replication, in the words of any flavor."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from servers import Server


def wait_until(condition: Callable[[], object], pause: float = 0.005) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(pause)


class Channel:
    """Points the replica at the start of the source's log, and starts the IO thread alone."""

    def __init__(self, replica: Server, source: Server, by_gtids: bool = True, options: str = "",
                 first_log: str = "binlog.000001") -> None:
        self.replica, self.source = replica, source
        start = f"SOURCE_LOG_FILE = '{first_log}', SOURCE_LOG_POS = 4"
        if by_gtids:
            start = "MASTER_USE_GTID = slave_pos" if replica.flavor == "mariadb" else "SOURCE_AUTO_POSITION = 1"
        self.sql(f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {source.port}, "
                 f"SOURCE_USER = 'root', SOURCE_CONNECT_RETRY = 1, {start}{options}", "START REPLICA IO_THREAD")

    def spelt(self, statement: str) -> str:
        if self.replica.flavor in ("5.7", "mariadb"):
            return statement.replace("REPLICATION SOURCE", "MASTER").replace(" REPLICA", " SLAVE").replace(
                "SOURCE_", "MASTER_")
        return statement

    def sql(self, *statements: str) -> None:
        self.replica.sql(*map(self.spelt, statements))

    def status(self) -> dict[str, Any]:
        return {name.replace("Master", "Source").replace("Slave", "Replica"): value
                for name, value in self.replica.record(self.spelt("SHOW REPLICA STATUS")).items()}

    def has_reached(self, file: str, offset: str) -> bool:
        status = self.status()
        if status["Last_SQL_Errno"] and file.startswith("Relay"):
            raise RuntimeError(status["Last_SQL_Error"])
        return (status[file], status[offset]) == self.source.sql("SHOW BINARY LOGS")[-1][:2]

    def fetch(self) -> None:
        wait_until(lambda: self.has_reached("Source_Log_File", "Read_Source_Log_Pos"))

    def drain(self) -> None:
        wait_until(lambda: self.has_reached("Relay_Source_Log_File", "Exec_Source_Log_Pos"))
