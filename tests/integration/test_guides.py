"""The commands of each guide, run as they stand."""

import os
import re
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from cases import difference, run
from channel import Channel, wait_until
from servers import program

ROOT = Path(__file__).parents[2]
ORDERS = "CREATE TABLE orders (id INT UNSIGNED PRIMARY KEY AUTO_INCREMENT, total INT UNSIGNED)"


class Guide:
    """Gives a page's blocks to one shell, with the tests' servers and database in place of its own."""

    def __init__(self, page, servers, folder, rowcast):
        text = (ROOT / "docs/guides" / page).read_text().replace("shop", "app")
        for name, server in servers.items():
            text = text.replace(f"mysql://dba@{name}", server.url)
            text = text.replace(f"-h {name} ", f"--no-defaults -uroot -S {server.socket} ")
        self.blocks = re.findall(r"```sh\n(.*?)```", text, re.S)
        path = f"{Path(rowcast.path).parent}:{Path(program('8.4', 'mysql')).parent}:{os.environ['PATH']}"
        self.errors = folder / "errors.txt"
        self.shell = subprocess.Popen(["bash", "-eo", "pipefail"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      stderr=self.errors.open("w"), text=True, cwd=folder, env={"PATH": path},
                                      start_new_session=True)

    def step(self, count=1):
        output = ""
        for _ in range(count):
            print(self.blocks.pop(0), "echo ended", file=self.shell.stdin, flush=True)
            while (line := self.shell.stdout.readline()) != "ended\n":
                assert line, output + self.errors.read_text()
                output += line
        return output


@pytest.fixture
def guide(rowcast, tmp_path):
    opened = []

    def open_guide(page, **servers):
        opened.append(Guide(page, servers, tmp_path, rowcast))
        return opened[-1]

    yield open_guide
    for page in opened:
        os.killpg(page.shell.pid, signal.SIGKILL)
        page.shell.wait()
        assert page.blocks == []


def order(server, number):
    run(server, [f"INSERT INTO orders VALUES ({number}, {number})"], logged=True)


def test_int_to_bigint(guide, server):
    old, new = server("8.4", own=True), server("8.4", own=True)
    run(old, [ORDERS], logged=True)
    order(old, 1)
    channel = Channel(new, old)
    channel.sql("START REPLICA")
    channel.drain()
    page = guide("int-to-bigint.md", old=old, new=new)
    page.step(2)
    order(old, 3000000000)
    page.step()
    wait_until(lambda: difference(old, new) == "")
    assert "no differences" in page.step()
    order(old, 3000000001)
    page.step()
    order(new, 3000000002)
    page.step(2)
    assert difference(old, new) == "" and old.sql("SELECT COUNT(*) FROM app.orders") == [(4,)]


def test_latin1_to_utf8mb4(guide, server):
    old, new = server("8.4"), server("8.4")
    run(old, ["CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(20) UNIQUE, note TEXT) CHARACTER SET latin1",
              "INSERT INTO customers VALUES (1, 'Müller', '')"], logged=True)
    page = guide("latin1-to-utf8mb4.md", old=old, new=new)
    page.step()
    run(old, ["INSERT INTO customers VALUES (2, 'café', '5 €')"], logged=True)
    assert "would apply 1 transaction" in page.step(2)
    assert "no differences" in page.step()
    assert new.sql("SELECT name, note FROM app.customers ORDER BY id") == [("Müller", ""), ("café", "5 €")]


def test_lagging_replica(guide, server):
    source, replica = server("8.4"), server("8.4", own=True)
    run(source, [ORDERS], logged=True)
    order(source, 1)
    channel = Channel(replica, source)
    channel.fetch()
    replica.sql("SET GLOBAL super_read_only = ON")
    page = guide("lagging-replica.md", source=source, replica=replica)
    assert "2 transactions" in page.step()
    replica.sql("SET GLOBAL super_read_only = OFF")
    run(replica, ["ALTER TABLE orders MODIFY total BIGINT"])
    order(source, 3000000000)
    wait_until(lambda: channel.status()["Last_SQL_Errno"] and channel.status()["Replica_SQL_Running"] == "No")
    assert "not safe for the native applier" in page.step()
    assert "no differences" in page.step(2)
    assert difference(source, replica) == "" and channel.status()["Replica_SQL_Running"] == "Yes"


def test_point_in_time_recovery(guide, server, tmp_path):
    source, restored = server("8.4"), server("8.4")
    run(source, [ORDERS, "CREATE TABLE later (n INT)"], logged=True)
    order(source, 1)
    subprocess.run([program("8.4", "mysqldump"), "--no-defaults", "-uroot", "-S", source.socket, "--source-data=2",
                    "--databases", "app", "--result-file", tmp_path / "backup.sql"], check=True, capture_output=True)
    source.rotate()
    order(source, 2)
    run(source, ["DROP TABLE orders", "INSERT INTO later VALUES (1)"], logged=True)
    (tmp_path / "logs").symlink_to(source.datadir)
    page = guide("point-in-time-recovery.md", restored=restored)
    counts = "SELECT COUNT(*), (SELECT COUNT(*) FROM app.later) FROM app.orders"
    page.step(3)
    assert restored.sql(counts) == [(2, 0)]
    page.step()
    assert restored.sql(counts) == [(2, 1)]


def test_checks_in_ci(rowcast, tmp_path):
    page = (ROOT / "docs/ci.md").read_text()
    shutil.copytree(ROOT / "examples/migrations", tmp_path / "db/migrations")
    (tmp_path / "db/migrations/V7__shorten.sql").write_text("ALTER TABLE orders MODIFY id DATE;")

    def shell(command):
        return subprocess.run(command, shell=True, cwd=tmp_path, stdout=subprocess.PIPE, text=True,
                              env={"PATH": str(Path(rowcast.path).parent)})

    github, gitlab = (shell(textwrap.dedent(job).replace("\n", " "))
                      for job in re.findall(r" >\n(.*\n.*)", page))
    assert (github.returncode, gitlab.returncode) == (1, 1)
    assert "::error file=db/migrations/V7__shorten.sql,line=1" in github.stdout
    assert "<failure" in (tmp_path / "rowcast.xml").read_text()
