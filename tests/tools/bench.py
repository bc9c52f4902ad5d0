#!/usr/bin/python3
"""Times each way of using rowcast beside the native applier or mysqlbinlog, on MySQL 8.4 with durability off.

    bench.py --rowcast build/rowcast                    # all but `soak`
    bench.py --rowcast build/rowcast blobs latency

race.py has the headline backlogs, and time_check.py times `rowcast check`.
"""

from __future__ import annotations

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from backlogs import BACKLOGS, NUMBERS, Backlog
from cases import QUICK, reset, run
from planted import KEYS, fill
from proxy import proxy
from race import SETTINGS, Recording, digest, seconds
from servers import Server, program

OPTIONS = (*QUICK, *SETTINGS["relaxed"], "--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G",
           "--table-definition-cache=8000", "--table-open-cache=32000")
CONVERSIONS = "ALL_NON_LOSSY,ALL_LOSSY"


def decoding(log: Path) -> list[str]:
    return [program("8.4", "mysqlbinlog"), "-v", "--base64-output=decode-rows", str(log)]


def report(name: str, ours: float, rival: str, theirs: float) -> None:
    print(f"{name:22} rowcast {ours:7.3f} s  {rival} {theirs:7.3f} s  {theirs / ours:6.1f}x", flush=True)


def memory_kb(process: subprocess.Popen[bytes]) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])


class Bench:
    def __init__(self, rowcast: str, source: Server, replica: Server) -> None:
        self.rowcast, self.source, self.replica = rowcast, source, replica
        self.backlog = BACKLOGS["one"]

    def prepare(self, server: Server) -> None:
        reset(server)
        run(server, [*NUMBERS, *self.backlog.setup, self.backlog.procedure()])
        if server is self.replica:
            run(server, ["SET sql_mode = ''", *self.backlog.replica])
        run(server, ["DROP VIEW numbers"])

    def record(self, backlog: Backlog) -> Path:
        self.backlog = backlog
        self.prepare(self.source)
        run(self.source, backlog.changes(), logged=True)
        self.source.rotate()
        return self.source.datadir / "binlog.000001"

    def command(self, *arguments: object, url: str = "") -> list[str]:
        return [self.rowcast, "apply", "--replica", url or self.replica.url, "--slave-type-conversions", CONVERSIONS,
                *map(str, arguments)]

    def require_equal(self) -> None:
        # Checksums cannot compare two sides that differ; the tests do that.
        if not self.backlog.replica and digest(self.source) != digest(self.replica):
            raise SystemExit("the replica differs from the source")

    def ours(self, *arguments: object, url: str = "") -> float:
        self.prepare(self.replica)
        taken = seconds(self.command(*arguments, url=url))
        self.require_equal()
        return taken

    @contextmanager
    def channel(self) -> Iterator[None]:
        """The native channel, with its default of four workers, and its log fetched."""
        self.replica.sql(f"SET GLOBAL replica_type_conversions = '{CONVERSIONS}'",
                         f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {self.source.port}, "
                         "SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1", "START REPLICA IO_THREAD")
        current, size, *_ = self.source.sql("SHOW BINARY LOGS")[-1]
        while [self.replica.record("SHOW REPLICA STATUS")[column]
               for column in ("Source_Log_File", "Read_Source_Log_Pos")] != [current, size]:
            time.sleep(0.05)
        yield
        self.replica.sql("STOP REPLICA", "RESET REPLICA ALL")

    def native(self) -> float:
        self.prepare(self.replica)
        gtids = self.source.sql("SELECT @@global.gtid_executed")[0][0]
        with self.channel():
            started = time.monotonic()
            self.replica.sql("START REPLICA SQL_THREAD", f"SELECT WAIT_FOR_EXECUTED_GTID_SET('{gtids}')")
            return time.monotonic() - started

    def race(self, name: str) -> None:
        report(name, self.ours(self.record(BACKLOGS[name])), "native", self.native())

    def interfaces(self) -> None:
        log = self.record(BACKLOGS["narrow-x10"])
        native = self.native()
        report("live source", self.ours("--source", self.source.url), "native", native)
        with proxy(self.replica.port, 0.005) as port:
            report("5 ms link", self.ours(log, url=f"mysql://root@127.0.0.1:{port}"), "native", native)
        self.prepare(self.replica)
        report("dry run", seconds(self.command("--dry-run", log)), "mysqlbinlog", seconds(decoding(log)))

    def dump(self) -> None:
        for name in "oltp", "shop":
            log = Recording("8.4", name, 1).log
            report(f"dump, {name}", min(seconds([self.rowcast, "dump", str(log)]) for _ in range(3)),
                   "mysqlbinlog", min(seconds(decoding(log)) for _ in range(3)))

    def verify(self) -> None:
        servers = self.source, self.replica
        for server in servers:
            reset(server)
        fill(*servers, 1000000, list(KEYS))
        for table in KEYS:
            started = time.monotonic()
            with ThreadPoolExecutor() as pool:
                list(pool.map(Server.sql, servers, [f"CHECKSUM TABLE app.{table}"] * 2))
            theirs = time.monotonic() - started
            report(f"verify, {table}", seconds([self.rowcast, "verify", "--source", self.source.url, "--replica",
                                                self.replica.url, "--include", f"app.{table}"]), "CHECKSUM", theirs)

    def memory(self) -> None:
        log = self.record(Backlog(["CREATE TABLE t (id INT PRIMARY KEY, body VARCHAR(1100) CHARACTER SET latin1)"],
                                  """INSERT INTO t SELECT a.n * 2800 + b.n * 7 + c.n, REPEAT(SHA1(b.n), 24)
                                     FROM digits a, digits b, digits c WHERE c.n < 7""", 1))
        self.prepare(self.replica)
        with tempfile.NamedTemporaryFile("r") as peak:
            taken = seconds(["/usr/bin/time", "-f%M", "-o", peak.name, *self.command("--memory", "128M", log)])
            print(f"one transaction of {log.stat().st_size >> 20} MB under --memory 128M: "
                  f"{int(peak.read()) >> 10} MB at most, {taken:.1f} s", flush=True)
        self.require_equal()

    def trickle(self, duration: float, rate: int, each_second: Callable[[int], None] = lambda _: None) -> None:
        started = time.monotonic()
        for number in range(int(duration * rate)):
            time.sleep(max(0.0, started + number / rate - time.monotonic()))
            self.source.sql(f"UPDATE app.t SET k = {-number - 1} WHERE id = {number % 50000}")
            if number % rate == 0:
                each_second(number // rate)
        last = f"SELECT k FROM app.t WHERE id = {number % 50000}"
        while self.replica.sql(last) != self.source.sql(last):
            time.sleep(0.05)
        self.require_equal()

    @contextmanager
    def following(self) -> Iterator[subprocess.Popen[bytes]]:
        command = self.command("--source", self.source.url, "--follow")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                time.sleep(0.5)
                yield process
            finally:
                process.terminate()

    def commit_times(self, server: Server) -> dict[str, int]:
        """When each change of trickle() committed, in microseconds, by the server's own log."""
        text = subprocess.check_output(decoding(server.rotate()), text=True, errors="replace")
        return {value: int(transaction[:16]) for transaction in text.split("# immediate_commit_timestamp=")[1:]
                for value in re.findall(r"SET\n###   @1=\d+\n###   @2=(-\d+)", transaction)}

    def latency(self) -> None:
        for name in "native", "rowcast":
            self.record(Backlog(BACKLOGS["one"].setup, "DO 0", 0))
            self.prepare(self.replica)
            with self.channel() if name == "native" else self.following():
                self.replica.sql("START REPLICA SQL_THREAD" if name == "native" else "DO 0")
                self.trickle(10, 200)
            sent, applied = self.commit_times(self.source), self.commit_times(self.replica)
            cuts = statistics.quantiles([(applied[value] - sent[value]) / 1000 for value in sent], n=100)
            print(f"latency, {name:8} median {cuts[49]:.2f} ms, 99th percentile {cuts[98]:.2f} ms", flush=True)

    def soak(self) -> None:
        self.record(BACKLOGS["one"])
        self.prepare(self.replica)
        with self.following() as process:
            def sample(second: int) -> None:
                if second % 60 == 59:
                    self.source.rotate()
                    print(f"minute {second // 60 + 1}: {memory_kb(process)} kB", flush=True)
            self.trickle(1800, 50, sample)


def main() -> None:
    usual = [*BACKLOGS, "interfaces", "dump", "verify", "memory", "latency"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=usual, metavar="|".join([*usual, "soak"]))
    parser.add_argument("--rowcast", required=True)
    args = parser.parse_args()
    with Server("8.4", *OPTIONS) as source, Server("8.4", *OPTIONS) as replica:
        bench = Bench(args.rowcast, source, replica)
        for name in args.names:
            bench.race(name) if name in BACKLOGS else getattr(bench, name)()


if __name__ == "__main__":
    main()
