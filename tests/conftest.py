import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from study.helpers import CONFIG, Workspace, write_grid

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of public instances and reference results, outside the repository."""
    directory = Path(__file__).parents[2] / "shared"
    if not directory.is_dir():
        pytest.skip("needs the public instances in ../shared")
    return directory


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def unstarted(workspace):
    """A small study that has not run."""
    write_grid(workspace.path / "instances/a.uai")
    (workspace.path / "config.yaml").write_text(CONFIG)
    return workspace


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The same study, run to its report. Tests that change it take a `copy`."""
    study = Workspace(tmp_path_factory.mktemp("finished"))
    write_grid(study.path / "instances/a.uai")
    (study.path / "config.yaml").write_text(CONFIG)
    study.output = study.run_snakemake()
    return study


@pytest.fixture
def copy(finished, tmp_path):
    return Workspace(shutil.copytree(finished.path, tmp_path / "copy"))


@pytest.fixture
def released(tmp_path):
    """A study of format version 1: `CONFIG` with `auto` and residuals, run at ba7a3b6."""
    with tarfile.open(Path(__file__).parent / "study/version-1-study.tar.xz") as archive:
        archive.extractall(tmp_path)
    return Workspace(tmp_path)
