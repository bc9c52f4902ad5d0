"""Three-member clusters as the replica. They take minutes, so they run only under THOROUGH=1."""

import subprocess
import uuid
from contextlib import ExitStack, suppress

import pymysql
import pytest
from cases import QUICK, difference, run
from channel import wait_until
from servers import Server, free_port

pytestmark = pytest.mark.long

TABLES = ["CREATE TABLE t (id INT PRIMARY KEY, body VARCHAR(2000))", "CREATE TABLE tally (id INT PRIMARY KEY, n INT)",
          "INSERT INTO tally VALUES (1, 0)"]
LIMIT = 300000  # bytes in one transaction: a small part of the backlog


def group_replication(stack):
    ports = [f"127.0.0.1:{free_port()}" for _ in range(3)]
    shared = ["--plugin-load-add=group_replication.so", f"--group-replication-group-name={uuid.uuid4()}",
              f"--group-replication-group-seeds={','.join(ports)}", "--group-replication-start-on-boot=OFF",
              "--group-replication-member-expel-timeout=0", "--report-host=127.0.0.1",
              "--group-replication-ip-allowlist=127.0.0.1/32", f"--group-replication-transaction-size-limit={LIMIT}"]
    members = [stack.enter_context(Server("8.4", *QUICK, *shared, f"--group-replication-local-address={port}"))
               for port in ports]
    for member in members:
        member.sql(f"SET GLOBAL group_replication_bootstrap_group = {int(member is members[0])}",
                   "START GROUP_REPLICATION USER = 'root'", "SET GLOBAL group_replication_bootstrap_group = 0")
    wait_until(lambda: members[0].sql("SELECT COUNT(*) FROM performance_schema.replication_group_members "
                                      "WHERE member_state = 'ONLINE'") == [(3,)], pause=0.1)
    return members


def await_synced(node):
    def is_synced():
        with suppress(pymysql.MySQLError):
            node.connection.ping()  # a node that joins closes its sessions
            return node.sql("SHOW STATUS LIKE 'wsrep_local_state_comment'")[0][1] == "Synced"

    wait_until(is_synced, pause=0.1)


def galera(stack):
    ports = [f"127.0.0.1:{free_port()}" for _ in range(3)]

    def member(port, peers="", data=None):
        return stack.enter_context(Server(
            "mariadb", *QUICK, "--wsrep-on=ON", "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
            "--innodb-autoinc-lock-mode=2", f"--wsrep-max-ws-size={LIMIT}", f"--wsrep-node-address={port}",
            f"--wsrep-cluster-address=gcomm://{peers}", "--wsrep-sst-method=mysqldump", "--wsrep-sst-auth=root:",
            f"--wsrep-provider-options=gmcast.listen_addr=tcp://{port};gcache.size=32M;"
            f"ist.recv_addr=127.0.0.1:{free_port()};ist.recv_bind=127.0.0.1", datadir_from=data))

    # The nodes start from one state, so none needs a snapshot.
    seed = member(ports[0])
    await_synced(seed)
    seed.stop()
    members = []
    for port in ports:
        members.append(member(port, ports[0] if members else "", seed.datadir))
        try:
            await_synced(members[-1])
        except TimeoutError:  # a join sometimes hangs
            members[-1].kill()
            subprocess.run(["cp", "-aT", seed.datadir, members[-1].datadir], check=True)
            members[-1].start()
            await_synced(members[-1])
    return members


def tally(member):
    with suppress(pymysql.MySQLError):
        member.connection.ping()
        return member.sql("SELECT n FROM app.tally")[0][0]


@pytest.mark.parametrize("writer", ["events", "sql"])
@pytest.mark.parametrize("cluster", [group_replication, galera])
def test_survivors_equal_the_source(cluster, writer, server, rowcast):
    with ExitStack() as stack:
        members = cluster(stack)
        source = server(members[0].flavor)
        run(source, TABLES)
        members[0].sql("CREATE DATABASE app", "USE app", *TABLES)
        run(source, [statement for n in range(4000) for statement in (
            "BEGIN", f"INSERT INTO t VALUES ({n}, REPEAT('x', 1500))", "UPDATE tally SET n = n + 1", "COMMIT",
            *["ALTER TABLE t COMMENT 'later'"] * (n == 3000))], logged=True)
        url = "mysql://root@" + ",".join(f"127.0.0.1:{member.port}" for member in members)
        process = rowcast.start("apply", "--replica", url, source.rotate(), "--writer", writer,
                                "--max-rows-per-second", 4000)
        wait_until(lambda: process.poll() is not None or (tally(members[0]) or 0) > 1000)
        assert process.poll() is None, process.stderr.read()
        members[0].kill()
        message = process.communicate(timeout=300)[1]
        assert process.returncode == 0 and "waiting for" in message, message
        for member in members[1:]:
            wait_until(lambda: tally(member) == 4000)
            assert difference(source, member) == ""
