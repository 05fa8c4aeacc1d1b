import subprocess
import sys

import bucketlens


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "bucketlens", "solve", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "click" in done.stderr
    assert "numpy" not in done.stderr


def test_every_export_resolves():
    assert all(callable(getattr(bucketlens, name)) for name in bucketlens.__all__)
