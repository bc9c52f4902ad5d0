"""What `./dev package` and `cmake --install` make, used from outside the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"


def output(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def tarball():
    return output(ROOT / "packaging/tarball.sh", BUILD).strip()


def test_debian_package(tmp_path, pair):
    output("cpack", "-B", tmp_path, cwd=BUILD)
    (package,) = tmp_path.glob("rowcast_*.deb")
    assert "libmariadb3" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    share = tmp_path / "usr/share"
    assert "slave\\-type\\-conversions" in output("zcat", share / "man/man1/rowcast.1.gz")
    assert (share / "zsh/vendor-completions/_rowcast").exists()
    assert (tmp_path / "usr/lib/systemd/system/rowcast@.service").exists()
    assert output("bash", "-c", f"""source {share}/bash-completion/completions/rowcast; COMP_WORDS=(rowcast apply)
                                    COMP_CWORD=2; _rowcast rowcast --dr apply; echo "${{COMPREPLY[*]}}"
                                    COMP_CWORD=3; _rowcast rowcast s --ddl; echo "${{COMPREPLY[*]}}"
                                 """) == "--dry-run\nskip stop\n"

    servers = pair("mariadb")
    servers.setup("CREATE TABLE t (id INT UNSIGNED PRIMARY KEY)", replica=["ALTER TABLE t MODIFY id BIGINT"])
    servers.log("INSERT INTO t VALUES (4294967295)")
    output(tmp_path / "usr/bin/rowcast", "apply", "--config", share / "doc/rowcast/examples/channel.cnf",
           "--source", servers.source.url.replace("@", ":@"), "--replica", servers.replica.url.replace("@", ":@"))
    assert servers.rows("SELECT id FROM t") == [(4294967295,)]


def test_tarball_needs_only_glibc(tarball, tmp_path):
    output("tar", "-xzf", tarball, "-C", tmp_path, "--strip-components=1")
    loaded = output("ldd", tmp_path / "lib/rowcast/rowcast", env={"LD_LIBRARY_PATH": tmp_path / "lib/rowcast"})
    assert {line.split()[0] for line in loaded.splitlines() if "=> /" in line and str(tmp_path) not in line} \
        <= {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2"}
    assert output(tmp_path / "bin/rowcast", "--version").startswith("rowcast ")


def test_github_action(tarball, tmp_path):
    done = subprocess.run([ROOT / "packaging/action.sh"], cwd=ROOT, capture_output=True, text=True, env={
        "PATH": os.defpath, "RUNNER_TEMP": tmp_path, "TARBALL": Path(tarball).as_uri(), "OPTION_SOURCE": "",
        "OPTION_MIGRATION": "examples/migrations", "OPTION_SINCE": "V11", "OPTION_FOR": "mysql",
        "OPTION_SLAVE_TYPE_CONVERSIONS": "ALL_NON_LOSSY"})
    assert done.returncode == 1, done.stderr
    assert "::error file=examples/migrations/V11__widen_order_ids.sql,line=3" in done.stdout


def test_another_project_uses_the_libraries(tmp_path):
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    output("cmake", "-G", "Ninja", "-S", ROOT / "examples/gtest", "-B", tmp_path / "build",
           f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    output("cmake", "--build", tmp_path / "build")
    assert "1 test." in output(tmp_path / "build/migrations_test")
