"""Any process may die or stall at any moment: each transaction is applied once, and readers see whole ones."""

import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pymysql
import pytest
from cases import contents, difference, run
from channel import wait_until

pytestmark = pytest.mark.parametrize("flavor", ["8.4", "mariadb"])

SMALL_BATCHES = ("--workers", "4", "--memory", "64M")
ACCOUNTS = 300
XA_ACCOUNTS = (1, 2)  # a prepared transaction keeps its locks, so no other touches these
TABLES = [
    # The filler makes a few thousand transfers fill many batches.
    "CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL, paid INT NOT NULL, filler VARCHAR(2000))",
    "CREATE TABLE ledger (payer INT, amount INT, KEY (payer))",
    "CREATE TABLE gate (id INT PRIMARY KEY, passes INT NOT NULL)",
]
FIRST_ROWS = [
    "INSERT INTO accounts VALUES " + ",".join(f"({n}, 0, 0, REPEAT('x', 2000))" for n in range(1, ACCOUNTS + 1)),
    "INSERT INTO gate VALUES (1, 0)",
]
PASS_GATE = "UPDATE gate SET passes = passes + 1"
AUDIT = "SELECT SUM(balance), SUM(paid) - (SELECT COALESCE(SUM(amount), 0) FROM app.ledger) FROM app.accounts"


def payment(payer, payee, amount):
    return [f"UPDATE accounts SET balance = balance - {amount}, paid = paid + {amount} WHERE id = {payer}",
            f"UPDATE accounts SET balance = balance + {amount} WHERE id = {payee}"]


def transfer(payer, payee, amount):
    return [*payment(payer, payee, amount), f"INSERT INTO ledger (payer, amount) VALUES ({payer}, {amount})"]


def transfers(rng, count):
    """That many transactions. Some take an earlier one back."""
    statements, made = [], []
    for _ in range(count):
        if made and rng.random() < 0.2:
            payer, payee, amount = made.pop(rng.randrange(len(made)))
            body = [*payment(payer, payee, -amount),
                    f"DELETE FROM ledger WHERE payer = {payer} AND amount = {amount} LIMIT 1"]
        else:
            made.append((*rng.sample(range(max(XA_ACCOUNTS) + 1, ACCOUNTS + 1), 2), rng.randint(1, 3)))
            body = transfer(*made[-1])
        statements += ["BEGIN", *body, "COMMIT"]
    return statements


def prepare(name, amount):
    return [f"XA START '{name}'", *transfer(*XA_ACCOUNTS, amount), f"XA END '{name}'", f"XA PREPARE '{name}'"]


def definition_change(rng, number):
    """Statements that fail, or leave other rows, when one is run twice or not at all."""
    return rng.choice([
        [f"ALTER TABLE gate ADD note{number} INT DEFAULT {number}", PASS_GATE],
        [f"ALTER TABLE accounts ADD flag{number} INT DEFAULT 7 AFTER id", f"ALTER TABLE accounts DROP flag{number}"],
        [f"CREATE INDEX amounts{number} ON ledger (amount)", f"DROP INDEX amounts{number} ON ledger"],
        [f"CREATE TABLE draft{number} (id INT PRIMARY KEY, balance INT)",
         f"INSERT INTO draft{number} SELECT id, balance FROM accounts",
         f"RENAME TABLE draft{number} TO report{number}"],
    ])


class Bank:
    """A source, its replica, and the rowcast processes between them."""

    def __init__(self, source, replica, program):
        self.source, self.replica, self.program = source, replica, program
        self.url, self.logs, self.processes = replica.url, [], []
        for server in (source, replica):
            run(server, TABLES + FIRST_ROWS)

    def log(self, statements):
        run(self.source, statements, logged=True)
        self.logs.append(self.source.rotate())

    def start(self, *options, logs=None):
        command = [self.program, "apply", "--replica", self.url, *SMALL_BATCHES, *options,
                   *(logs or self.logs)]
        self.processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return self.processes[-1]

    def catch_up(self):
        expect_exit(self.start(), 0)
        assert difference(self.source, self.replica) == ""

    def checkpoint(self, column):
        with suppress(pymysql.ProgrammingError, pymysql.OperationalError):  # before the first run
            return self.replica.record("SELECT * FROM rowcast.checkpoint").get(column)

    def sessions(self):
        """rowcast's: the test itself connects through the socket file."""
        return [row[0] for row in self.replica.sql("SELECT id FROM information_schema.processlist "
                                                   "WHERE user = 'root' AND host LIKE '%:%'")]

    def kill_sessions(self, sessions):
        for session in sessions:
            with suppress(pymysql.MySQLError):  # it has ended by itself
                self.replica.sql(f"KILL {session}")

    @contextmanager
    def held_at_gate(self, *options):
        """Starts rowcast, and keeps it waiting in the middle of the transaction that passes the gate."""
        with self.replica.connect() as keeper:
            keeper.begin()
            keeper.query("SELECT * FROM app.gate FOR UPDATE")
            process = self.start(*options)
            waits = "SELECT 1 FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'"
            time.sleep(0.11)  # the server refreshes that table only after 0.1 s without a reader
            wait_until(lambda: process.poll() is not None or self.replica.sql(waits), pause=0.11)
            assert process.poll() is None, process.stderr.read()
            yield process

    @contextmanager
    def audited(self):
        """Meanwhile a reader adds up the books, over and over."""
        seen, ended = set(), threading.Event()

        def audit():
            while not ended.wait(0.01):
                # The server may be down, or a table rebuilt since the reader's snapshot.
                with suppress(pymysql.OperationalError), self.replica.connect() as reader:
                    cursor = reader.cursor()
                    while not ended.wait(0.003):
                        cursor.execute(AUDIT)
                        seen.add(cursor.fetchone())

        auditor = threading.Thread(target=audit)
        auditor.start()
        try:
            yield
        finally:
            ended.set()
            auditor.join()
        assert seen == {(0, 0)}


def expect_exit(process, code):
    message = process.communicate(timeout=120)[1]
    assert process.returncode == code, message
    return message


@pytest.fixture
def bank(server, rowcast, flavor):
    bank = Bank(server(flavor), server(flavor), rowcast.path)
    yield bank
    for process in bank.processes:
        process.kill()
        process.wait()


def test_faults_at_random_moments(bank, rng, thorough):
    for number in range(80 if thorough else 8):
        with bank.source.connect(database="app") as xa:
            for statement in prepare(f"x{number}", number + 1):
                xa.query(statement)
            run(bank.source, transfers(rng, 450), logged=True)
            xa.query(f"XA {rng.choice(['COMMIT', 'COMMIT', 'ROLLBACK'])} 'x{number}'")
        bank.log(definition_change(rng, number))

    faults = []
    with bank.audited():
        process = bank.start()
        while True:
            # Progress and not the clock paces the faults, so that a fast machine meets as many as a slow one.
            before = bank.checkpoint("sequence")
            if rng.random() < 0.5:
                wait_until(lambda: process.poll() is not None or bank.checkpoint("sequence") != before, pause=0.001)
            time.sleep(rng.uniform(0, 0.03))
            if process.poll() is not None:
                break
            if len(faults) % 25 in (4, 11, 15, 19) and (thorough or len(faults) < 15):
                faults.append("replica")
                wait_until(lambda: process.poll() is not None or bank.checkpoint("lease"))
                bank.replica.kill()
                bank.replica.start()
                if process.poll():  # it had not connected yet
                    assert "connect" in expect_exit(process, 2)
                    process = bank.start()
            elif rng.random() < 0.3 and len(sessions := bank.sessions()) > 1:
                faults.append("sessions")
                bank.kill_sessions(rng.sample(sessions, rng.randint(1, len(sessions))))
            else:
                faults.append("rowcast")
                process.kill()
                message = process.communicate()[1]
                assert process.returncode in (0, -signal.SIGKILL), message
                process = bank.start()
        print({fault: faults.count(fault) for fault in faults})
        expect_exit(process, 0)
    assert set(faults) == {"replica", "sessions", "rowcast"}
    assert difference(bank.source, bank.replica) == ""
    bank.catch_up()


def test_second_process_is_refused(bank, rng):
    bank.log([*transfers(rng, 20), PASS_GATE])
    with bank.held_at_gate() as first:
        assert "another rowcast is applying channel 'default'" in expect_exit(bank.start(), 2)
    expect_exit(first, 0)
    assert difference(bank.source, bank.replica) == ""


@pytest.mark.parametrize("killed", ["every session", "the lock's session"])
def test_paused_process_never_commits_after_a_takeover(bank, rng, tmp_path, killed):
    bank.log(transfers(rng, 20))
    bank.catch_up()
    rows, first_log = contents(bank.replica), shutil.copy(bank.logs[0], tmp_path)
    bank.log([PASS_GATE, *transfers(rng, 300)])
    with bank.held_at_gate() as paused:
        paused.send_signal(signal.SIGSTOP)
        lease = bank.checkpoint("lease")
        bank.kill_sessions(bank.sessions() if killed == "every session"
                           else bank.replica.sql("SELECT IS_USED_LOCK('rowcast:default')")[0])
    # The successor has no new input, so any change to the rows would be the paused process's.
    successor = bank.start("--follow", logs=[first_log])
    wait_until(lambda: bank.checkpoint("lease") != lease)
    paused.send_signal(signal.SIGCONT)
    assert "another rowcast" in expect_exit(paused, 2)
    assert contents(bank.replica) == rows
    successor.terminate()
    expect_exit(successor, 0)
    bank.catch_up()


def test_standby_takes_over_from_a_paused_process(bank, rng):
    bank.log([*transfers(rng, 300), PASS_GATE, *transfers(rng, 300)])
    with bank.audited():
        with bank.held_at_gate() as paused:
            standby = bank.start("--standby")
            paused.send_signal(signal.SIGSTOP)
        assert "as a standby" in expect_exit(standby, 0)
        paused.send_signal(signal.SIGCONT)
        expect_exit(paused, 0)
    assert difference(bank.source, bank.replica) == ""


def test_read_only_replica_is_waited_out(bank, rng):
    bank.log(transfers(rng, 50))
    mariadb = bank.replica.flavor == "mariadb"
    bank.replica.sql("CREATE USER applier@'127.0.0.1'", "GRANT ALL ON app.* TO applier@'127.0.0.1'",
                     "GRANT ALL ON rowcast.* TO applier@'127.0.0.1'",
                     f"GRANT {'BINLOG REPLAY' if mariadb else 'REPLICATION_APPLIER'} ON *.* TO applier@'127.0.0.1'",
                     "SET GLOBAL read_only = ON")
    bank.url = bank.url.replace("root", "applier")
    assert "read-only" in expect_exit(bank.start("--retry-time", "0"), 2)
    process = bank.start()
    assert "waiting for the replica to take writes" in process.stderr.readline()
    bank.replica.sql("SET GLOBAL read_only = OFF")
    expect_exit(process, 0)
    bank.replica.sql("DROP USER applier@'127.0.0.1'")
    assert difference(bank.source, bank.replica) == ""


def test_sigterm_ends_at_a_whole_transaction(bank, rng):
    bank.log(["BEGIN", *transfer(3, 4, 5), PASS_GATE, *transfer(4, 5, 6), "COMMIT", *transfers(rng, 1500)])
    with bank.held_at_gate() as process:
        process.terminate()
    assert "interrupted" in expect_exit(process, 2)
    assert bank.replica.sql(AUDIT) == [(0, 0)]
    assert bank.replica.sql("SELECT passes FROM app.gate") == [(1,)]
    assert difference(bank.source, bank.replica) != ""
    bank.catch_up()


def test_replica_altered_in_mid_run(bank, rng):
    # The types stay as they were, so the server alone would take the old rows into the wrong columns.
    alter = "ALTER TABLE accounts MODIFY paid INT NOT NULL AFTER id"
    bank.log([*transfers(rng, 20), "CREATE TABLE pause (id INT)", PASS_GATE, "DROP TABLE pause", *transfers(rng, 400)])
    with bank.audited():
        with bank.held_at_gate() as process:
            run(bank.replica, [alter])
        message = expect_exit(process, 0)
    assert "`accounts` was altered on the replica" in message
    assert difference(bank.source, bank.replica) == ""


def test_death_while_writing_a_non_transactional_table(bank):
    for server in (bank.source, bank.replica):
        run(server, ["CREATE TABLE notes (id INT) ENGINE = MyISAM"])
    bank.log(["INSERT INTO notes VALUES (1)"])
    bank.catch_up()
    bank.log(["INSERT INTO notes VALUES (2)"])
    # With GTIDs on, one statement cannot write both engines, so it is the position's update that meets the gate.
    bank.replica.sql("CREATE TRIGGER rowcast.delay BEFORE UPDATE ON rowcast.checkpoint FOR EACH ROW "
                     "IF OLD.intent IS NOT NULL THEN UPDATE app.gate SET passes = passes; END IF")
    with bank.held_at_gate() as process:
        process.kill()
    bank.replica.sql("DROP TRIGGER rowcast.delay")
    message = expect_exit(bank.start(), 1)
    assert "non-transactional table `app`.`notes`" in message
    assert bank.replica.sql("SELECT id FROM app.notes") == [(1,), (2,)]
    advice = message[message.index("UPDATE rowcast"):message.index(", and run again")]
    bank.replica.sql("DELETE FROM app.notes WHERE id = 2", advice)
    bank.catch_up()


@pytest.mark.parametrize("outcome", ["COMMIT", "ROLLBACK"])
def test_prepared_transaction_survives_between_runs(bank, rng, outcome):
    with bank.source.connect(database="app") as xa:
        for statement in prepare("slow", 9):
            xa.query(statement)
        bank.log(transfers(rng, 20))
        bank.catch_up()
        xa.query(f"XA {outcome} 'slow'")
    bank.logs.clear()  # only the replica has the prepared rows now
    bank.log(transfers(rng, 20))
    bank.catch_up()
    assert bank.replica.sql("SELECT paid FROM app.accounts WHERE id = 1") == [(9 if outcome == "COMMIT" else 0,)]
    assert bank.replica.sql("SELECT name FROM rowcast.state WHERE kind = 'xa'") == []
