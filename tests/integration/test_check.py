"""`rowcast check` on files and servers."""

import json
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from servers import program

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/migrations"
WIDEN = "--slave-type-conversions=ALL_NON_LOSSY"
LOSSY = "--slave-type-conversions=ALL_LOSSY,ALL_NON_LOSSY"
KEY = "id INT PRIMARY KEY, "


@pytest.fixture
def write(tmp_path):
    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def check(rowcast):
    def run(*arguments, code=0):
        report = json.loads(rowcast("check", "--format=json", *arguments, code=code).stdout)
        assert report["ok"] == (code == 0)
        return report

    return run


@pytest.fixture
def compare(check, write):
    def run(source, replica, *options):
        parent = "CREATE TABLE p (id INT PRIMARY KEY);"
        return check("--source", write("source.sql", f"{parent} CREATE TABLE t ({source})"), "--fail-on=never",
                     "--replica", write("replica.sql", f"{parent} CREATE TABLE t ({replica})"), *options)["findings"]

    return run


def brief(findings):
    return " ".join(f"{finding['rule']}:{finding['outcome']}" for finding in findings)


REFERS = KEY + "a INT, FOREIGN KEY (a) REFERENCES p (id)"


@pytest.mark.parametrize("source, replica, options, expected", [
    (KEY + "a INT", KEY + "A INTEGER(11)", [], ""),
    (KEY + "a INT", KEY + "a BIGINT", [], "type:refuses"),
    (KEY + "a INT", KEY + "a BIGINT", [WIDEN], "type:exact"),
    (KEY + "a INT", KEY + "a TINYINT", [WIDEN], "type:refuses"),
    (KEY + "a INT", KEY + "a TINYINT", [LOSSY], "type:loses"),
    (KEY + "a INT", KEY + "a TINYINT", ["--replica-type-conversions=if_value_fits"], "type:stops"),
    (KEY + "a INT", KEY + "a POINT", [LOSSY], "type:refuses"),
    (KEY + "a INT", KEY + "a INT NOT NULL", [], "null:stops"),
    (KEY + "a INT", KEY + "a INT NOT NULL", [LOSSY], "null:loses"),
    (KEY + "a INT", KEY + "a DATE NOT NULL", ["--for=mysql"], "type:refuses"),
    (KEY + "a INT", KEY + "b INT", [], "unpaired:refuses"),
    (KEY + "a INT", KEY + "b INT", ["--database=d", "--rename-column=d.t.a=b"], "renamed:exact"),
    (KEY + "a INT", KEY + "x INT, a INT", [], "replica-only:exact"),
    (KEY + "a INT", KEY + "x INT, a INT", ["--for=mysql"], "shifted:corrupts replica-only:exact"),
    (KEY + "a INT, b INT", KEY + "a INT", [], "source-only:loses"),
    (KEY + "a INT", KEY + "a INT, b INT NOT NULL", [], "no-default:exact"),
    (KEY + "a INT", KEY + "a INT, b TEXT DEFAULT (UUID())", ["--for=mysql"], "replica-only:exact"),
    (KEY + "a INT", KEY + "a INT, b TEXT DEFAULT 'x'", ["--for=mariadb"], "replica-only:corrupts"),
    (KEY + "a INT", KEY + "a INT AS (id + 1)", [], "generated:loses"),
    (KEY + "a INT AS ((`id` + 1))", KEY + "a INT AS (ID+1)", [], ""),
    ("a INT", "a INT", [], "no-key:exact"),
    (KEY + "a INT", KEY + "a INT UNIQUE", [], "stricter-key:stops"),
    (KEY + "a INT UNIQUE", KEY + "a INT, UNIQUE (a, id)", [], ""),
    (KEY + "a INT", KEY + "a INT, b INT UNIQUE", [], "replica-only:exact"),
    (KEY + "a CHAR(9) UNIQUE", KEY + "a CHAR(9), UNIQUE (a(4))", [], "stricter-key:stops"),
    (KEY + "a CHAR(9) BINARY UNIQUE", KEY + "a CHAR(9) UNIQUE", [], "collation:exact merging-collation:stops"),
    (KEY + "a CHAR(9) UNIQUE", KEY + "a CHAR(9) COLLATE utf8mb4_0900_as_cs UNIQUE", [], "collation:exact"),
    ("a INT PRIMARY KEY", "a TINYINT PRIMARY KEY", [LOSSY], "type:loses merged-keys:stops"),
    (REFERS + " ON DELETE CASCADE", KEY + "a INT", [], "cascade:stops"),
    (REFERS + " ON DELETE CASCADE", KEY + "a INT", ["--for=mysql"], "cascade:corrupts"),
    (REFERS + " ON DELETE CASCADE", KEY + "a INT", ["--server-version=9.6"], ""),
    (REFERS + " ON DELETE CASCADE", REFERS, ["--for=mysql"], "cascade:stops"),
    (REFERS, KEY + "a INT", [], ""),
    (KEY + "a INT", REFERS, [], "foreign-key:stops"),
    (KEY + "a INT", KEY + "a INT CHECK (a > 0)", [], "check:stops"),
    (KEY + "a INT CHECK (a != 0)", KEY + "a INT, CHECK ((`a` <> 0))", [], ""),
])
def test_findings(compare, source, replica, options, expected):
    assert brief(compare(source, replica, *options)) == expected


def test_a_finding_has_example_fix_and_place(compare):
    [finding] = compare(KEY + "a INT", KEY + "\n\n a TINYINT", LOSSY, "--database=shop")
    assert [finding[name] for name in ("table", "column", "source_type", "replica_type", "verdict", "line")] == [
        "shop.t", "a", "int", "tinyint", "lossy", 3]
    assert finding["file"].endswith("replica.sql")
    assert finding["stored"] == str(max(-128, min(127, int(finding["example"])))) != finding["example"]
    assert "int" in finding["fix"]


def test_threshold_and_table_hazards(check, write):
    table = "CREATE TABLE t (id INT PRIMARY KEY)"
    sides = ["--source", write("a.sql", table), "--replica", write("b.sql", table + " ENGINE=MyISAM")]
    assert brief(check(*sides)["findings"]) == "engine:exact"
    check(*sides, "--fail-on=hazard", code=1)
    write("b.sql", "")
    assert brief(check(*sides, code=1)["findings"]) == "missing-table:refuses"
    check(*sides, "--fail-on=corrupts")


def test_example_migration(check):
    steps = check("--migration", EXAMPLE, WIDEN)["steps"]
    assert [Path(step["file"]).name.split("_")[0] for step in steps] == ["V1", "V2", "V3", "V10", "V11"]
    assert steps[1]["replica_first"] == {"safe": True, "mode": "ALL_NON_LOSSY", "needs_ddl_skipped": False}
    assert not steps[1]["source_first"]["safe"]
    assert steps[2]["source_first"]["safe"]
    assert steps[3]["replica_first"] == {"safe": True, "mode": "", "needs_ddl_skipped": True}

    last = ["--migration", EXAMPLE, WIDEN, "--since=V10", "--rollout=replica-first"]
    [failing] = [finding for finding in check(*last, code=1)["findings"] if finding["fails"]]
    assert (failing["rule"], Path(failing["file"]).name, failing["line"]) == (
        "replayed-ddl", "V10__add_currency.sql", 2)
    check(*last, "--ddl=skip")
    native = check(*last, "--ddl=skip", "--for=mysql", code=1)["findings"]
    assert brief(finding for finding in native if finding["fails"]) == "shifted:refuses type:corrupts merged-keys:stops"


def test_the_manual_shows_what_the_program_prints(rowcast):
    manual = (ROOT / "docs/ci.md").read_text()
    [(command, output)] = re.findall(r"```console\n\$ rowcast (.*?)(?<!\\)\n(.*?)```", manual, re.DOTALL)
    assert rowcast(*shlex.split(command.replace("\\\n", "")), cwd=ROOT, code=1).stdout == output


def test_a_comment_accepts_one_finding(check, write):
    source = write("schema.sql", "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)")
    options = ["--source", source, "--rollout=replica-first", "--migration"]
    step = "ALTER TABLE t MODIFY a INT NOT NULL; -- rowcast:accept null t.a never NULL\n"
    check(*options, write("1.sql", step))
    findings = check(*options, write("1.sql", step + "ALTER TABLE t MODIFY b INT NOT NULL"), code=1)["findings"]
    assert [(finding["column"], finding["line"]) for finding in findings if finding["fails"]] == [("b", 2)]


def test_steps_before_since_may_be_in_the_source_already(check, write, tmp_path):
    write("m/1_a.sql", "CREATE TABLE t (id INT PRIMARY KEY)")
    last = write("m/2_b.sql", "ALTER TABLE t MODIFY id BIGINT")
    reports = [check("--source", source, WIDEN, "--migration", *rest)["findings"] for source, *rest in [
        (write("empty.sql", ""), tmp_path / "m", "--since=2"),
        (write("now.sql", "CREATE TABLE t (id INT PRIMARY KEY)"), tmp_path / "m", "--since=2_b.sql"),
        (tmp_path / "m", last)]]
    assert brief(reports[0]) == "type:exact type:refuses"
    assert reports[0] == reports[1] == reports[2]


def test_names_stay_text_in_every_format(rowcast, write):
    name = 'a"<&]]>\n::error::%,\x1b[2J\uffff'
    sides = ["check", "--source", write("a.sql", f"CREATE TABLE t ({KEY}`{name}` INT)"),
             "--replica", write("b,:.sql", f"CREATE TABLE t ({KEY}`{name}` DATE)"), "--format"]
    assert json.loads(rowcast(*sides, "json", code=1).stdout)["findings"][0]["column"] == name
    [case] = ElementTree.fromstring(rowcast(*sides, "junit", code=1).stdout).iter("testcase")
    assert 'a"<&]]>' in case.get("name") and case.find("failure") is not None
    annotation, _ = rowcast(*sides, "github", code=1).stdout.splitlines()
    assert re.match(r"::error file=[^,:]*b%2C%3A.sql,line=1,title=[^,:]*::", annotation)
    assert "\x1b" not in rowcast(*sides, "text", code=1).stdout


def test_a_terminal_gets_colour(rowcast):
    reader, writer = pty.openpty()
    subprocess.run([rowcast.path, "check", "--migration", EXAMPLE, "--since=V10"], stdout=writer, env={})
    assert b"\x1b[1;31mrefuses" in os.read(reader, 4096)
    os.close(reader)
    os.close(writer)


SCHEMA = "create table bücher (\n  id int primary key,\n  größe enum('é','b') not null,\n  n int\n);\n"
STEP = "alter table bücher\n  modify größe enum('b','é') not null,\n  modify n smallint;\n"
VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "case": lambda text: re.sub(r"\b(create|alter|table|int|enum|not|null|modify|key)\b", lambda w: w[0].upper(), text),
    "comments": lambda text: "/* it's; */" + text.replace("\n", " -- l'été; \"\n").replace("(", "/* ) */(") + "# end",
    "no semicolon": lambda text: text.rstrip(";\n"),
    "tabs and blank lines": lambda text: text.replace(" ", "\t") + "\n\n;\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_people_save_them(check, write, variant):
    clean, changed = (check("--source", write("s.sql", change(SCHEMA)), "--migration", write("m.sql", change(STEP)),
                            "--for=mysql", code=1) for change in (str, VARIANTS[variant]))
    assert clean["findings"][0]["example"] == "'é'"
    assert changed == clean


@pytest.mark.parametrize("text, message", [
    (SCHEMA.encode("utf-16"), "s.sql:1:1: the file is in UTF-16"),
    (SCHEMA.encode("latin1"), "s.sql:1:14: this name is not in UTF-8"),
    (SCHEMA + "\nALTER TABLE bücher\n  FROBNICATE x;", "s.sql:8:3: expected a clause of ALTER TABLE, found FROBNICATE"),
    (SCHEMA + "CREATE USER u IDENTIFIED BY 'secret", "s.sql:6:29: this quotation mark is never closed"),
    ("SET NAMES utf8\n" + SCHEMA + "CREATE TABLE u (a INT)", "s.sql:2:1: expected a semicolon"),
    (SCHEMA.replace("id int", "id\xa0int"), "(this line has a no-break space)"),
    ("-- nothing", "the source has no tables"),
])
def test_bad_files_name_cause_and_place(rowcast, write, text, message):
    path = write("s.sql", text)
    errors = rowcast("check", "--source", path, "--replica", path, code=2).stderr
    assert message in errors and "secret" not in errors


@pytest.mark.parametrize("flavor", ["5.7", "8.4", "mariadb"])
def test_a_dump_equals_its_server(check, server, write, flavor):
    live = server(flavor)
    live.sql("USE app", "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(40), j JSON, at TIMESTAMP, CHECK (id != 5))",
             r"INSERT INTO t (id, a) VALUES (1, '\\''; DROP TABLE t; -- /*')", "CREATE VIEW v AS SELECT id FROM t",
             "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.a = ';'; SET @x = 1; END",
             "CREATE PROCEDURE p() BEGIN DROP TABLE t; CREATE TABLE u (a INT); END",
             "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO BEGIN DELETE FROM t; END")
    dump = write("dump.sql", subprocess.check_output(
        [program(flavor, "mysqldump"), "--no-defaults", "-uroot", "-S", live.socket, "--routines", "--events", "app"]))
    assert check("--source", dump, "--replica", live.url, "--fail-on=any")["findings"] == []
    assert check("--source", live.url, "--replica", dump, "--database=app", "--fail-on=any")["findings"] == []


def test_the_mode_defaults_to_the_live_replicas(check, server, write):
    live = server("mariadb", "--slave-type-conversions=ALL_NON_LOSSY", own=True)
    live.sql("CREATE TABLE app.t (id BIGINT PRIMARY KEY)")
    sides = ["--source", write("s.sql", "CREATE TABLE t (id INT PRIMARY KEY)"), "--replica", live.url]
    [finding] = check(*sides)["findings"]
    assert (finding["table"], finding["outcome"]) == ("app.t", "exact")
    check(*sides, "--slave-type-conversions", "", code=1)
