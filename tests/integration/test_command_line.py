"""What a newcomer meets first."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NOWHERE = "mysql://u@?socket=/nonexistent"
LEAST_ARGUMENTS = {"apply": ["x", "--replica", NOWHERE], "check": ["--source", "x", "--replica", "x"], "dump": ["x"],
                   "verify": ["--source", NOWHERE, "--replica", NOWHERE], "status": ["--replica", NOWHERE],
                   "catch-up": ["--replica", NOWHERE]}


@pytest.mark.parametrize("command", LEAST_ARGUMENTS)
def test_help_has_an_example(rowcast, command):
    assert command in rowcast("--help").stdout
    assert re.search(rf"Example.*\n +rowcast {command} ", rowcast(command, "--help").stdout)


@pytest.mark.parametrize("command", LEAST_ARGUMENTS)
def test_a_bad_value_for_any_option_is_an_error(rowcast, command, tmp_path):
    options = re.findall(r"^ +(--[\w-]+)\S* \S", rowcast(command, "--help").stdout, re.M)
    assert "--config" in options
    for option in options:
        done = rowcast(command, *LEAST_ARGUMENTS[command], option, "?", code=2, cwd=tmp_path)
        assert done.stderr.startswith("rowcast: error: "), option


@pytest.mark.parametrize("arguments,nearest", [
    (["aply"], "apply"), (["dump", "--formt", "json"], "--format"), (["dump", "x", "--format", "sumary"], "summary"),
    (["apply", "--replica", "mysql://u@127.0.0.1:1", "x", "--slave-type-conversions", "NON_LOSSY"], "ALL_NON_LOSSY")])
def test_a_slip_gets_the_nearest_word(rowcast, arguments, nearest):
    assert re.search(f"did you mean '?{nearest}", rowcast(*arguments, code=2).stderr)


def test_version(rowcast):
    assert re.fullmatch(r"rowcast [\d.]+ \(commit \S+, (MariaDB Connector/C|libmysqlclient) [\d.]+\)\n",
                        rowcast("--version").stdout)


def test_the_options_page_is_up_to_date(rowcast):
    made = subprocess.check_output([Path(rowcast.path).with_name("manual"), "markdown"], text=True)
    assert (ROOT / "docs/options.md").read_text() == made, "run build/manual markdown > docs/options.md"


def test_links_between_pages():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page, target)
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M) if heading else [""]
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], page
