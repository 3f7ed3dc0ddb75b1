import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, Phase, settings

from fieldgen.support import workers
from tests import shards
from tests.sharing import SHARING
from tests.support import emit_sets, write_set

gc.set_threshold(500_000)  # as the command does

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
# An example takes seconds, so shrinking one would take minutes, and the failure prints its prime anyway.
settings.register_profile(
    "slow", settings.get_profile("seeded"), phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)


def pytest_addoption(parser):
    parser.addoption("--shard", metavar="NAME", help="run this part of the sweep; `make shards` lists the names")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        os.environ[workers.LIMIT] = "1"  # xdist already uses every core; the tests of parallelism set their own
    if name := config.getoption("shard"):
        if not shards.named(name):
            raise pytest.UsageError(f"the sweep has no shard {name}; `make shards` lists them")
        config.option.markexpr = "sweep"


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if name := config.getoption("shard"):
        by_shard = shards.dealt(item.nodeid for item in items)
        chosen = {case for shard in shards.named(name) for case in by_shard[shard]}
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in chosen])
        items[:] = [item for item in items if item.nodeid in chosen]


def pytest_collection_finish():
    gc.freeze()  # the modules and the cases stay to the end, so no collection needs to look at them


def pytest_terminal_summary(terminalreporter):
    """Unlike the time on the clock, this hardly depends on what else the machine does."""
    own, children = os.times()[:2], os.times()[2:4]
    terminalreporter.write_line(f"{(sum(own) + sum(children)) / 60:.1f} CPU minutes")


@pytest.fixture(scope="session", autouse=True)
def _share_work(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    with SHARING.within((own if worker_id == "master" else own.parent) / "shared"):
        yield


@pytest.fixture(autouse=True)
def _generate_anew_where_patched(request):
    SHARING.is_generator_patched = "monkeypatch" in request.fixturenames
    yield
    SHARING.is_generator_patched = False


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    """Two small fields, one folded and one in Montgomery's form, emitted once for each target asked for."""
    made = {}

    def directory(target):
        if target not in made:
            root = tmp_path_factory.mktemp("pristine")
            sets = write_set(root, "folded", "2^95 - 15"), write_set(root, "dense", "0xb5d3f1a7c9e24681357b9e15")
            made[target] = emit_sets(root / "out", target, *sets)
        return made[target]

    return directory


@pytest.fixture
def emitted(pristine, tmp_path):
    """A copy for msp430x-mpy32 that a test may change."""
    return shutil.copytree(pristine("msp430x-mpy32"), tmp_path / "emitted")
