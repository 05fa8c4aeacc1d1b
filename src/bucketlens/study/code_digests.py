"""The code that can change a rule's result: its script, and the modules that the script imports."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from bucketlens.runtime.fingerprint import (
    collect_imports,
    find_imports,
    hash_bytes,
    hash_syntax,
    read_module,
)

# These only display, store, fetch, compile or refuse. Nothing that they import is followed.
_NEUTRAL_MODULES = {
    f"bucketlens.{name}"
    for name in (
        "exceptions",
        "formats.warm_up",
        "runtime.files",
        "runtime.kernel_cache",
        "runtime.memory",
        "runtime.progress",
        "solver.warm_up",
        "study.catalog",
        "study.download",
        "study.jobs",
        "study.traces",
    )
}


class CodeDigest(NamedTuple):
    script: str
    modules: list[str]
    library_syntax: str
    library_bytes: str  # quicker to verify than `library_syntax`

    def is_current(self) -> bool:
        """Whether the code of `modules` is still the code that was hashed."""
        return self.library_bytes == _hash_modules(
            self.modules
        ) or self.library_syntax == _hash_module_syntax(self.modules)


@cache
def hash_script(script: Path) -> CodeDigest:
    source = script.read_bytes()
    modules = collect_imports(find_imports(source), _NEUTRAL_MODULES)
    return CodeDigest(
        hash_syntax(source), modules, _hash_module_syntax(modules), _hash_modules(modules)
    )


def _hash_modules(modules: list[str]) -> str:
    return hash_bytes(b"".join(map(read_module, modules)))


def _hash_module_syntax(modules: list[str]) -> str:
    return hash_bytes("".join(_hash_cached_syntax(read_module(name)) for name in modules).encode())


_hash_cached_syntax = cache(hash_syntax)
