import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import Workshop

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")

# A shell's background job starts with Ctrl-C ignored, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The commands under test are the ones installed beside this Python.
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
os.environ["LC_ALL"] = "C.UTF-8"
for name in [name for name in os.environ if name.startswith(("DEB_", "DPKG_", "NO_COLOR"))]:
    del os.environ[name]


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    return tmp_path_factory.mktemp("compiled")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def shop(tmp_path, compiled, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workshop(tmp_path, compiled, monkeypatch)
