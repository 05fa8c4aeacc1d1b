"""The source files of a plug-in, found without running it, so that an edit reruns its jobs."""

import sysconfig
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
lazy import ast

from bucketlens.exceptions import InputError
from bucketlens.runtime.files import hash_file
from bucketlens.runtime.plugins import BUILT_IN, Kind, add_working_directory, locate_plugin


def hash_plugin(kind: Kind, name: str) -> dict[str, str | None]:
    """The checksum of each file that defines `name`. The built-in ones count as our own code."""
    if name in BUILT_IN[kind]:
        return {}
    module = locate_plugin(kind, name).partition(":")[0]
    return {str(path): hash_file(path) for path in _find_sources(module, Path.cwd())}


@cache
def _find_sources(module: str, directory: Path) -> list[Path]:
    """The package of `module`, and the modules in `directory` that it imports, transitively."""
    packages, files = [module.partition(".")[0]], []
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    for package in packages:
        with add_working_directory():
            if not (spec := find_spec(package)):
                raise InputError(f"there is no module {package!r}, installed or in this directory")
        roots = [*map(Path, spec.submodule_search_locations or ())]
        paths = sorted(path for root in roots for path in root.rglob("*.py"))
        paths = paths or [Path(spec.origin or "")] * spec.has_location
        files += paths
        for path in (path for path in paths if not any(map(path.is_relative_to, libraries))):
            local = (n for n in _list_imports(path) if PathFinder.find_spec(n, [str(directory)]))
            packages += (name for name in local if name not in (*packages, "bucketlens"))
    return files


def _list_imports(path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}") from None
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return sorted({name.partition(".")[0] for name in names})
