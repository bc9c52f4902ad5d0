#!/usr/bin/python3
"""Runs the libFuzzer targets side by side, seeded from the logs that the cases make on real servers.

    fuzz.py build-fuzz --seconds 900 events ddl

A finding is left in the build folder as TARGET-crash-..., and belongs in tests/data/fuzz/TARGET once it is fixed.
"""

from __future__ import annotations

import argparse
import hashlib
import re
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pymysql
from cases import QUICK, Case, reset, run
from servers import Server, is_available

TESTS = Path(__file__).resolve().parents[1]
MOST_SEED_BYTES = 8192
TABLE_MAP, WRITE_ROWS_V1, WRITE_ROWS, PAYLOAD, COMPRESSED_ROWS = 19, 23, 30, 40, 166
HISTORIES = (35, 163)
SERVERS = [("8.4", "--binlog-row-metadata=FULL", "--binlog-row-value-options=PARTIAL_JSON"),
           ("8.4", "--binlog-transaction-compression=ON"), ("mariadb",),
           ("mariadb", "--log-bin-compress", "--log-bin-compress-min-len=10")]
TEXT_SEEDS = {
    "gtids": ["3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:9:blue:2-3,\n4e11fa47-71ca-11e1-9e33-c80aa9429562:7",
              "0-1-100,1-2-5", "gtids=0-1-5\nlast_gtid=0-1-5\ndomains_ahead=0\nanonymous=0\npartial=0\nfile=b.000001\n"
              "offset=4\nclosed=0\nserver_id=1\ncreated=9\nrelay=\nsealed_end=4\nseal_size=3\nseal_crc=1\n"],
    "json": ['{"a": [1, -2.5e3, "\\u00e9\\n", true], "b": {"c": null}}', "\x00\x06$.a[0]\x03\x05\x07\x00"],
    "options": ["mysql://u:p%40@a:1,[::1]:2?ssl-mode=required&socket=/s", "ALL_LOSSY,all_signed", "`a.b`.t.c=d",
                "[client]\nuser = u # who\npassword = \"a#b\\n\"\nskip-ssl\n", "128M", "app.t\\_%", "a->b",
                "binlog.000007:1234", "2025-03-31 14:30:00+02:00",
                "-- CHANGE MASTER TO MASTER_LOG_FILE='b.000002', MASTER_LOG_POS=157;\n"
                "SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5';"],
}


def events(log: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 4
    while offset < len(log):
        kind, size = struct.unpack_from("<4xB4xI", log, offset)
        yield kind, log[offset + 19:offset + size]
        offset += size


def seeds_in(log: bytes) -> Iterator[tuple[str, bytes]]:
    yield "events", log
    table_map = b""
    for kind, body in events(log):
        if kind == TABLE_MAP:
            table_map = body[6:]
        elif kind in (WRITE_ROWS_V1, WRITE_ROWS, COMPRESSED_ROWS):
            columns_at = 8 + (body[8] if kind == WRITE_ROWS else 0)
            rows = body[columns_at + 1 + (body[columns_at] + 7) // 8:]
            if kind == COMPRESSED_ROWS:
                yield "payloads", rows
                continue
            yield "rows", struct.pack("<H", len(table_map)) + table_map + rows
            if b"\xf5" in table_map:  # a JSON column: any length that fits may start a document
                for at in range(min(len(rows) - 4, 64)):
                    if 8 < (size := struct.unpack_from("<I", rows, at)[0]) <= len(rows) - at - 4:
                        yield "json", rows[at + 4:at + 4 + size]
        elif kind == PAYLOAD:
            yield "payloads", body
        elif kind in HISTORIES:
            yield "gtids", body


def seeds() -> Iterator[tuple[str, bytes]]:
    yield from ((target, text.encode()) for target, texts in TEXT_SEEDS.items() for text in texts)
    cases = [Case.load(path) for path in sorted(TESTS.glob("data/cases/*/*.sql"))]
    for case in cases:
        yield "ddl", ";".join(statement for part in case.sections.values() for statement in part).encode()
    for flavor, *options in (server for server in SERVERS if is_available(server[0])):
        with Server(flavor, *QUICK, "--binlog-checksum=NONE", *options) as source:
            for case in (case for case in cases if (case.servers[0] == "mariadb") == (flavor == "mariadb")):
                reset(source)
                try:
                    run(source, case.sections.get("setup", []))
                    run(source, case.sections["changes"], logged=True)
                except pymysql.MySQLError:
                    pass  # the case is for another version, and what it has logged so far will do
                yield from seeds_in(source.rotate().read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", default=[path.stem[5:] for path in TESTS.glob("fuzz/fuzz_*.cpp")])
    parser.add_argument("--seconds", type=int, default=900)
    args = parser.parse_intermixed_args()
    corpus = args.build / "corpus"
    for target, seed in () if corpus.exists() else seeds():
        (corpus / target).mkdir(parents=True, exist_ok=True)
        if len(seed) <= MOST_SEED_BYTES:
            (corpus / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    runs = {}
    for target in args.targets:
        with open(args.build / f"{target}.log", "w") as log:
            runs[target] = subprocess.Popen(
                [args.build / f"tests/fuzz/fuzz_{target}", corpus / target, f"-max_total_time={args.seconds}",
                 f"-max_len={MOST_SEED_BYTES}", "-timeout=120", "-rss_limit_mb=4096", "-close_fd_mask=3",
                 f"-artifact_prefix={args.build}/{target}-"], stdout=log, stderr=log)
    for target, process in runs.items():
        process.wait()
        text = (args.build / f"{target}.log").read_text(errors="replace")
        print(f"{target}: {' '.join(re.findall(r'^(?:Done|SUMMARY|Test unit).*', text, re.M))}", flush=True)
    sys.exit(any(process.returncode for process in runs.values()))


if __name__ == "__main__":
    main()
