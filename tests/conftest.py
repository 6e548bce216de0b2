import os
import shutil
import stat
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import SCRIPTS, Folder, adopt, new_repository

from okf import trees
from okf.check import summary_cache
from okf.records import store
from okf.util import parallel

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

GIT_CONFIG = """
[user]
    name = Tester
    email = tester@example.com
[init]
    defaultBranch = main
[gc]
    auto = 0
[maintenance]
    auto = false
[core]
    editor = true
    longpaths = true
"""


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's home or Git settings, or a repository that encloses the temporary folder."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT", "XDG_", "OKF_")) and name != "OKF_SAMPLES":
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("OKF_DEBUG", "1")
    monkeypatch.setenv("PATH", f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path.resolve()).below("folder")


@pytest.fixture
def repository(tmp_path):
    return new_repository(tmp_path / "repository")


@pytest.fixture
def project(repository):
    """A committed bundle, with no hooks."""
    return adopt(repository, "--no-hooks")


@pytest.fixture
def hooked(repository):
    return adopt(repository)


@pytest.fixture
def sample(tmp_path):
    """Copies one of the real bundles, which are not part of this repository."""
    if not os.environ.get("OKF_SAMPLES"):
        pytest.skip("OKF_SAMPLES is not set")

    def copy(name, to="sample"):
        target = shutil.copytree(Path(os.environ["OKF_SAMPLES"]) / name, tmp_path / to, dirs_exist_ok=True)
        for path in (target, *target.rglob("*")):
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        return Folder(target.resolve())

    return copy


@pytest.fixture
def eager(monkeypatch):
    """Caches, forks and trusts timestamps at any size and age, as okf otherwise does only in a large bundle."""
    for module, name, value in (
        (summary_cache, "WORTH_CACHING", 1),
        (trees, "TIMESTAMPS_TRUSTED_AFTER_NS", 0),
        (store, "HELD_BACK", 2),
        (parallel, "FORK_FROM", 4),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(parallel, "_processes", lambda: 2)


@pytest.fixture
def connected(hooked):
    hooked.okf("init", "--agent", "claude")
    hooked.commit()
    return hooked
