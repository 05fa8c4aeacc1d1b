import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from bucketlens.formats.scanner import estimate_max_count
assert estimate_max_count(np.frombuffer(b"1 2 3", np.uint8)) == 3
print("loaded" if estimate_max_count.stats.cache_hits else "compiled")
"""


def run_kernel(cache_directory, temporary_directory):
    """Run a kernel in a new process. Return "loaded" or "compiled", and its stderr."""
    variables = {"BUCKETLENS_CACHE": str(cache_directory), "TMPDIR": str(temporary_directory)}
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT], env=os.environ | variables, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip(), process.stderr


@pytest.mark.parametrize(
    "corrupt_data",
    [lambda data: data[:500], lambda data: b"", lambda data: data.replace(b"ELF", b"ELG")],
)
def test_a_corrupt_entry_is_recompiled(tmp_path, corrupt_data):
    run_kernel(tmp_path, tmp_path)
    [path] = tmp_path.rglob("*.nbc")
    path.write_bytes(corrupt_data(path.read_bytes()))
    assert [run_kernel(tmp_path, tmp_path) for _ in range(2)] == [("compiled", ""), ("loaded", "")]


def test_an_unwritable_cache_falls_back_to_a_private_directory(tmp_path):
    (unwritable_path := tmp_path / "file").touch()  # permissions alone would not stop root
    outcome, stderr = run_kernel(unwritable_path, tmp_path)
    assert outcome == "compiled" and "set BUCKETLENS_CACHE" in stderr
    assert run_kernel(unwritable_path, tmp_path) == ("loaded", "")
    (tmp_path / f"bucketlens-{os.getuid()}").chmod(0o777)
    assert run_kernel(unwritable_path, tmp_path)[0] == "compiled"
