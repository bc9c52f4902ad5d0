"""Fixtures for tests on real servers."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from cases import QUICK, reset
from pair import Pair
from servers import Server, is_available

ROOT = Path(__file__).resolve().parents[2]
ROWCAST = os.environ.get("ROWCAST", str(ROOT / "build/rowcast"))
THOROUGH = os.environ.get("THOROUGH") == "1"
MOST_IDLE_SERVERS = 7


def require(flavor):
    if not is_available(flavor):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"MySQL {flavor} comes from conda-forge, and micromamba is missing")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if THOROUGH or not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def idle_servers():
    idle = []
    yield idle
    for server in idle:
        server.__exit__()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    item.failed = getattr(item, "failed", False) or report.failed


@pytest.fixture
def server(request, idle_servers):
    """server(flavor, *options) lends a running server with an empty database `app` and an empty log.

    Later tests get the same process, unless this one fails or passes own=True: do so to change its settings.
    """
    lent = []

    def lend(flavor, *options, own=False):
        require(flavor)
        wanted = (flavor, (*QUICK, *options))
        found = next((idle for idle in idle_servers if (idle.flavor, idle.options) == wanted), None)
        if found:
            idle_servers.remove(found)
        found = found or Server(flavor, *wanted[1]).__enter__()
        lent.append((found, own))
        reset(found)
        return found

    yield lend
    for used, own in lent:
        if own or request.node.failed:
            used.__exit__()
        else:
            idle_servers.append(used)
    while len(idle_servers) > MOST_IDLE_SERVERS:
        idle_servers.pop(0).__exit__()


@pytest.fixture
def rowcast(server):  # so that the processes end before the servers are lent again
    """rowcast(*arguments, code=0) runs the program and checks its exit code; rowcast.start() does not wait."""
    def run(*arguments, code=0, **options):
        done = subprocess.run([ROWCAST, *map(str, arguments)], capture_output=True, text=True, errors="replace",
                              timeout=600, **options)
        assert done.returncode == code, done.stderr
        return done

    def start(*arguments, **options):
        started.append(subprocess.Popen([ROWCAST, *map(str, arguments)], stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    started = []
    run.path, run.start = ROWCAST, start
    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def rng():
    """Seeded randomness: SEED=n replays a run, and SEED=random explores."""
    seed = os.environ.get("SEED", "1")
    seed = random.randrange(1 << 32) if seed == "random" else int(seed)
    print(f"SEED={seed}")
    return random.Random(seed)


@pytest.fixture
def thorough():
    """Whether to run the whole of a long test (THOROUGH=1) and not a slice."""
    return THOROUGH


@pytest.fixture
def pair(server, rowcast):
    """pair(flavor, *replica_options) gives a source and a replica of that flavor."""
    def make(flavor, *replica_options, own=False):
        return Pair(server(flavor), server(flavor, *replica_options, own=own), rowcast)

    return make
