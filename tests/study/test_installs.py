"""The package as pip installs it, run from an empty directory. Needs the package index."""

import os
import subprocess
import sys
import sysconfig
import venv

import pytest
from study.helpers import ROOT, Workspace, get_snapshot, write_grid


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_run_from_a_read_only_install(tmp_path, origin):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    prefix = tmp_path / "venv"
    venv.create(prefix, symlinks=True)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    install = [*pip, "--python", prefix / "bin/python", "install", "--no-deps", package]
    subprocess.run(install, check=True, env=environment)
    # The dependencies come from this environment, to save installing them again.
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.run(["chmod", "-R", "a-w", prefix], check=True)
    before = get_snapshot(prefix)

    workspace = Workspace(tmp_path / "empty")
    write_grid(workspace.path / "my.uai", side=6)
    output = workspace.call([prefix / "bin/bucketlens", "run", "my.uai"], env=environment)
    assert f"The report is at {workspace.results / 'index.html'}" in output.out
    script = "from bucketlens.study.pipeline import SNAKEFILE; print(SNAKEFILE)"
    assert (
        str(packages) in workspace.call([prefix / "bin/python", "-c", script], env=environment).out
    )
    assert len(workspace.manifest.instances[0].orderings[0].runs) >= 3
    assert get_snapshot(prefix) == before  # permissions alone would not stop root
    subprocess.run(["chmod", "-R", "u+w", prefix], check=True)
