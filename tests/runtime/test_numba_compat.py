"""Only `numba_compat` may depend on Numba's internal modules."""

import ast
from pathlib import Path

import pytest

import bucketlens

PACKAGE_DIRECTORY = Path(bucketlens.__file__).parent
DOCUMENTED_NAMES = {"njit", "types", "extending", "config", "__version__"}


def find_internal_names(source):
    """Return the undocumented members of `numba` that `source` imports or accesses."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=aliases):
                names.update(alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases):
                names.update(f"{module}.{alias.name}" for alias in aliases)
            case ast.Attribute(value=ast.Name(id="numba"), attr=attribute):
                names.add(f"numba.{attribute}")
    return {name.split(".")[1] for name in names if name.startswith("numba.")} - DOCUMENTED_NAMES


@pytest.mark.parametrize(
    "source",
    [
        "import numba.core.cgutils",
        "from numba import core",
        "from numba.core import cgutils",
        "lazy from numba.core.runtime import rtsys",
        "import numba\nnumba.core.cgutils",
    ],
)
def test_each_import_form_is_detected(source):
    assert find_internal_names(source) == {"core"}


def test_only_numba_compat_imports_numba_core():
    paths = [
        path.relative_to(PACKAGE_DIRECTORY).as_posix()
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if find_internal_names(path.read_bytes())
    ]
    assert paths == ["runtime/numba_compat.py"]
