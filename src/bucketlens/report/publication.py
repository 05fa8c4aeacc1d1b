"""Copy a finished report into the results directory, and never replace a user's file there.

A ledger holds the digest of each published file, which tells it from one that the user has added,
replaced or edited.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from bucketlens.exceptions import InputError
from bucketlens.report.reserved_names import REPORT_DIRECTORIES, REPORT_NAMES, get_signature
from bucketlens.runtime.files import hash_file, write_atomically

Ledger = dict[str, list[str]]  # by relative path: its digest, and both while it is being replaced

_LEDGER_NAME = ".bucketlens-files.json"
# The first page comes last, so that it never links to a file that is missing.
_REPORT_ROOTS = (*REPORT_DIRECTORIES, "report.pdf", "index.html")
_MANIFEST_SIGNATURE = b'{\n "format_version": '
_VISIBLE_NAME = re.compile(r"(?:.*/)?[^./][^/]*")


def check_ownership(root: Path) -> Ledger:
    """Return the ledger of `root`, or raise `InputError` if a run could replace a user's file."""
    subdirectories = ("figures/summaries", "statistics/buckets")
    for name in ("stages", "logs", *REPORT_DIRECTORIES, *subdirectories):
        if os.path.lexists(root / name) and not (root / name).is_dir():
            _refuse_collision(root / name)
    has_run = (root / "stages/_compiled").is_file()
    if os.path.lexists(manifest := root / "manifest.json"):
        # In a study, a crash may have left it truncated or filled with zeros.
        start = manifest.read_bytes()[: len(_MANIFEST_SIGNATURE)] if manifest.is_file() else b"?"
        is_damaged = has_run and _MANIFEST_SIGNATURE.startswith(start.rstrip(b"\0"))
        if not (has_run := start == _MANIFEST_SIGNATURE or is_damaged):
            _refuse_collision(manifest)
    names = list(_find_names(root, REPORT_NAMES))
    if (ledger := _read_ledger(root)) is None:
        # A version 1 study has no ledger: its report is recognised by names and signatures.
        adopted = (name for name in names if has_run and _has_signature(root, name))
        ledger = {name: [hash_file(root / name) or ""] for name in adopted}
    _check_names(root, {*names, *ledger}, ledger)
    return ledger


def write_ledger(root: Path, ledger: Ledger) -> None:
    if ledger != _read_ledger(root):
        with write_atomically(root / _LEDGER_NAME) as temporary_path:
            temporary_path.write_text(json.dumps(ledger, indent=0))


def publish_report(source: Path, root: Path) -> None:
    """Copy the report in `source` to `root`, and delete what is left of the previous one."""
    old = check_ownership(root)
    names = [name for name in _find_names(source, _VISIBLE_NAME) if (source / name).is_file()]
    new = {name: [hash_file(source / name) or ""] for name in names}
    _check_names(root, new.keys() - old.keys(), old)
    # Both digests first, so that a kill at any point leaves only files that are known as ours.
    write_ledger(root, {name: old.get(name, []) + new.get(name, []) for name in old | new})
    for name in old.keys() - new.keys():
        (root / name).unlink(missing_ok=True)
        with suppress(OSError):  # up to the first that is not empty
            for directory in Path(name).parents[:-1]:
                (root / directory).rmdir()
    for name, digests in new.items():
        if old.get(name) != digests or not (root / name).exists():
            with write_atomically(root / name) as temporary_path:
                shutil.copyfile(source / name, temporary_path)
    write_ledger(root, new)


def _check_names(root: Path, names: Iterable[str], ledger: Ledger) -> None:
    for name in sorted(names):
        path = root / name
        if os.path.lexists(path) and hash_file(path) not in ledger.get(name, []):
            _refuse_collision(path, is_edited=name in ledger)


def _refuse_collision(path: Path, *, is_edited: bool = False) -> NoReturn:
    cause = (
        "it has changed since bucketlens wrote it" if is_edited else "bucketlens did not write it"
    )
    raise InputError(
        f"{path}: {cause}, and a run would replace it: move it, or set another `results`"
    )


def _read_ledger(root: Path) -> Ledger | None:
    """None if it is missing or damaged. A name outside the report is dropped."""
    with suppress(OSError, ValueError, AttributeError):
        entries = json.loads((root / _LEDGER_NAME).read_bytes()).items()
        return {
            name: digests
            for name, digests in entries
            if name.partition("/")[0] in _REPORT_ROOTS and ".." not in Path(name).parts
        }
    return None


def _find_names(root: Path, pattern: re.Pattern[str]) -> Iterator[str]:
    """Yield the relative paths in the report at `root` that match `pattern`."""
    for part in _REPORT_ROOTS:
        if os.path.lexists(root / part):
            nested = (f"{part}/{p.relative_to(root / part)}" for p in (root / part).rglob("*"))
            yield from filter(pattern.fullmatch, [part, *nested])


def _has_signature(root: Path, name: str) -> bool:
    with suppress(OSError):
        return bool(get_signature(name).search((root / name).read_bytes()))
    return False
