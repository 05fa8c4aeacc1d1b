"""Digests of source code, so that neither compiled kernels nor stage files outlive an edit."""

import hashlib
import re
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path
lazy import ast

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^\s*(?:lazy )?from (bucketlens\.[\w.]+) import", re.MULTILINE)


def hash_source(*modules: str) -> str:
    """Return a digest of the bytes of `modules` and of every module that they import."""
    return hash_bytes(b"".join(map(_hash_module, collect_imports(modules))))


def hash_syntax(source: bytes) -> str:
    """Return a digest of the Python code `source` that ignores comments, docstrings and layout."""
    return hash_bytes(ast.dump(ast.parse(source, optimize=2)).encode())


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def collect_imports(modules: Iterable[str], ignored: Container[str] = ()) -> list[str]:
    """Return `modules` and their transitive imports, sorted, without entering `ignored`."""
    reached: set[str] = set()
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in reached and module not in ignored:
            reached.add(module)
            pending += find_imports(read_module(module))
    return sorted(reached)


@cache
def find_imports(source: bytes) -> list[str]:
    """Return the modules that `source` names in `from bucketlens.x.y import name`, lazy or not."""
    return [name.decode() for name in _IMPORT.findall(source)]


@cache
def read_module(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def _hash_module(module: str) -> bytes:
    return hashlib.sha256(read_module(module)).digest()
