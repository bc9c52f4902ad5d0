"""Where credentials and options come from, and where a password never shows."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
from channel import wait_until

PASSWORD = "hunter#2 é"
ENCODED = "hunter%232%20%C3%A9"


@pytest.fixture
def guarded(pair):
    servers = pair("8.4")
    servers.setup("CREATE TABLE t (id INT PRIMARY KEY)", replica=["ALTER TABLE t MODIFY id BIGINT"])
    for each, password in (servers.source, "other"), (servers.replica, PASSWORD):
        each.sql("SET sql_log_bin = 0", "DROP USER IF EXISTS dba", f"CREATE USER dba IDENTIFIED BY '{password}'",
                 "GRANT ALL ON *.* TO dba", "SET sql_log_bin = 1")
    servers.log("INSERT INTO t VALUES (1)")
    return servers


def command(servers):
    return ["apply", "--source", f"mysql://dba@127.0.0.1:{servers.source.port}",
            "--replica", f"mysql://dba@127.0.0.1:{servers.replica.port}", "--slave-type-conversions", "ALL_NON_LOSSY"]


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n")],
                         ids=["clean", "windows"])
def test_option_files(guarded, rowcast, tmp_path, saved):
    (tmp_path / ".my.cnf").write_text(saved(f"[mysql]\npassword=no\n; note\n[Client]\npassword = other # both\n"
                                            f"!include {tmp_path}/more.cnf\n"))
    (tmp_path / "more.cnf").write_text(saved(f'[client_replica]\npassword = "{PASSWORD}"\n'))
    environment = {"HOME": str(tmp_path)}
    assert "Access denied" in rowcast(*command(guarded), "--no-defaults", env=environment, code=2).stderr
    rowcast(*command(guarded), env=environment)
    assert guarded.is_equal()


def test_config_file_and_socket(guarded, rowcast, tmp_path):
    (tmp_path / "job.cnf").write_text(
        f"[rowcast]\nreplica = mysql://dba@\nsource = {guarded.source.url}\nslave_type_conversions = all_non_lossy\n"
        f"[apply]\nchannel = file\n[client_replica]\nsocket = {guarded.replica.socket}\npassword = '{PASSWORD}'\n")
    rowcast("apply", "--config", tmp_path / "job.cnf", "--channel", "given")
    assert "Channel given" in rowcast("status", "--config", tmp_path / "job.cnf").stdout
    (tmp_path / "job.cnf").write_text("\nworkrs = 2")
    message = rowcast("apply", "--config", tmp_path / "job.cnf", code=2).stderr
    assert "job.cnf:2" in message and "--workers" in message


def test_no_password_in_the_process_list(guarded, rowcast):
    arguments = [word.replace("dba@", f"dba:{ENCODED}@") if word.endswith(f":{guarded.replica.port}") else word
                 for word in command(guarded)]
    process = rowcast.start(*arguments, "--follow", env={"ROWCAST_SOURCE_PASSWORD": "other"})
    wait_until(guarded.is_equal)
    shown = b"".join(Path(f"/proc/{process.pid}/{name}").read_bytes() for name in ("cmdline", "environ"))
    assert b"--follow" in shown and b"hunter" not in shown and b"other" not in shown


def test_prompt(guarded, rowcast):
    screen, terminal = pty.openpty()
    with subprocess.Popen([rowcast.path, "status", "--replica", guarded.replica.url.replace("root", "dba"),
                           "--ask-replica-password"], stdin=terminal, stdout=terminal, stderr=terminal,
                          start_new_session=True) as process:
        assert b"Password for dba@" in os.read(screen, 4096)
        os.write(screen, PASSWORD.encode() + b"\n")
    assert process.returncode == 0 and b"hunter" not in os.read(screen, 4096)


def test_tls(pair, rowcast):
    servers = pair("8.4")
    replica = servers.replica
    replica.sql("DROP USER IF EXISTS careful", "CREATE USER careful REQUIRE SSL", "GRANT ALL ON *.* TO careful")

    def status(query, code=0, host="127.0.0.1"):
        return rowcast("status", "--replica", f"mysql://careful@{host}:{replica.port}{query}", code=code).stderr

    assert "ssl-mode" in status("", code=2)
    status("?ssl-mode=required")
    status(f"?ssl-ca={replica.datadir}/ca.pem")
    status(f"?ssl-ca={servers.source.datadir}/server-cert.pem", code=2)
    status(f"?ssl-ca={replica.datadir}/ca.pem&ssl-mode=VERIFY_IDENTITY", code=2)  # the certificate names no host
    # This spelling leads to the same server, but rowcast does not know it for this machine.
    assert "ssl-ca" in status("", code=2, host="127.1")
    status("?ssl-mode=REQUIRED", host="127.1")
