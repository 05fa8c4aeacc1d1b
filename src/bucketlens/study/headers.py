"""The first line of a stage file: its size, checksum, facts and failure."""

import json
import os
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from bucketlens.exceptions import InputError
from bucketlens.runtime.files import write_atomically
lazy from bucketlens.runtime.memory import format_size

VERSION = 2
_READABLE_VERSIONS = (1, VERSION)
ALIGNMENT = 64


class DamagedError(InputError):
    def __init__(self, path: str | Path) -> None:
        super().__init__(f"{path}: the file is cut short or damaged: delete it and run again")


@dataclass(frozen=True)
class Failure:
    """Why a stage has no value. It is stored like a result, so that other jobs continue."""

    stage: str
    status: Literal["failed", "skipped"]
    reason: str
    retry: bool = False  # the cause is unknown, so every run repeats the job
    required_bytes: int = 0  # if the job was skipped for the memory limit

    @classmethod
    def from_memory(cls, facts: dict[str, Any], memory_limit: int | None) -> Self | None:
        """The failure of the job with these `facts`, if it needs more than `memory_limit`."""
        required_bytes = facts.get("required_bytes", 0)
        if memory_limit is None or required_bytes <= memory_limit:
            return None
        reason = f"needs {format_size(required_bytes)}"
        return cls(facts["stage"], "skipped", reason, required_bytes=required_bytes)


@dataclass(frozen=True)
class Header:
    size: int = 0  # in bytes, of all that follows the header
    checksum: int = 0  # of the same bytes
    facts: dict[str, Any] = field(default_factory=dict)
    failure: Failure | None = None
    format_version: int = VERSION

    def encode(self) -> bytes:
        fields = {"format_version": VERSION, **asdict(self)}
        return pad_line(json.dumps(fields | {"header_checksum": _compute_checksum(fields)}))


def _compute_checksum(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields).encode())


def pad_line(line: str) -> bytes:
    return (line + " " * (~len(line) % ALIGNMENT) + "\n").encode()


def has_stage_signature(path: Path) -> bool:
    """Whether `path` starts as a stage file does, as far as it goes. A crash can leave zeros."""
    signature = b'{"format_version": '
    with path.open("rb") as file:
        return signature.startswith(file.read(len(signature)).rstrip(b"\0"))


def write_header(path: str | Path, header: Header) -> None:
    """Write a stage file that has nothing after its header."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(header.encode())


def read_header(path: str | Path) -> Header:
    with Path(path).open("rb") as file:
        line = file.readline()
        body_size = os.fstat(file.fileno()).st_size - len(line)
    fields = parse_versioned(line, path)
    try:
        if fields["format_version"] > 1 and fields.pop("header_checksum") != _compute_checksum(
            fields
        ):
            raise DamagedError(path)
        failure = fields.pop("failure")
        header = Header(**fields, failure=failure and Failure(**failure))
    except KeyError, TypeError:
        raise DamagedError(path) from None
    if header.size != body_size:
        raise DamagedError(path)
    return header


def parse_versioned(text: bytes, path: str | Path) -> dict[str, Any]:
    """The fields of a JSON object whose format version this release reads."""
    try:
        fields: dict[str, Any] = json.loads(text)
        version = fields["format_version"]
    except ValueError, KeyError, TypeError:
        raise DamagedError(path) from None
    if version not in _READABLE_VERSIONS:
        raise InputError(
            f"{path}: format version {version} is unknown to this bucketlens, which reads "
            f"up to version {VERSION}: upgrade, or use another results directory"
        )
    return fields
