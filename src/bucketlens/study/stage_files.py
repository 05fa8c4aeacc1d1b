"""One file format for every stage: a JSON header, a JSON structure, then raw arrays.

Arrays are aligned and memory-mapped, so jobs share one copy of the messages. Nothing is pickled.
See docs/stage-files.md.
"""

import json
import mmap
from collections.abc import Buffer, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from zlib_ng.zlib_ng import crc32  # five times as fast as zlib's

from bucketlens.exceptions import InputError
from bucketlens.runtime.files import write_atomically
from bucketlens.study.headers import (
    ALIGNMENT,
    DamagedError,
    Header,
    pad_line,
    read_header,
)
from bucketlens.study.records import decode_record, encode_record

_MAX_CHECKED_BYTES_V1 = 1 << 24  # version 1 has no checksum of a larger array


def save_stage(path: str | Path, value: Any, **facts: Any) -> None:
    """Store `value` at `path`, with `facts` that the workflow can read from the header alone."""
    arrays: list[np.ndarray] = []
    encoded = _encode_value(value, arrays)
    shapes = [[array.dtype.str, array.shape] for array in arrays]
    chunks: list[Any] = [pad_line(json.dumps({"arrays": shapes, "value": encoded}))]
    for array in arrays:
        chunks += [array.reshape(-1).view(np.uint8), bytes(-array.nbytes % ALIGNMENT)]
    header = Header(sum(map(len, chunks)), _compute_checksum(chunks), facts)
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.writelines([header.encode(), *chunks])


def load(path: str | Path) -> Any:
    """Return the value of the stage file at `path`. Writing to its arrays changes no file.

    Raises `InputError` if the file is damaged, or records a failure in place of a value.
    """
    header = read_header(path)
    if header.failure:
        raise InputError(f"{path}: holds no result: {header.failure.reason}")
    with Path(path).open("rb") as file:
        body_offset, structure = len(file.readline()), file.readline()
        offset = file.tell()
        buffer = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    if header.format_version > 1 and crc32(memoryview(buffer)[body_offset:]) != header.checksum:
        raise DamagedError(path)
    try:
        content = json.loads(structure)
        arrays = []
        for dtype, shape in content["arrays"]:
            array = np.frombuffer(buffer, dtype, int(np.prod(shape)), offset).reshape(shape)
            offset += array.nbytes + -array.nbytes % ALIGNMENT
            arrays.append(array)
        if header.format_version == 1:
            checked = (a.data for a in arrays if a.nbytes <= _MAX_CHECKED_BYTES_V1)
            if _compute_checksum([structure, *checked]) != header.checksum:
                raise DamagedError(path)
        return _decode_value(content["value"], arrays)
    except ValueError, TypeError, KeyError, AttributeError:
        raise DamagedError(path) from None


def _compute_checksum(chunks: Iterable[Buffer]) -> int:
    return reduce(lambda checksum, chunk: crc32(chunk, checksum), chunks, 0)


def _encode_value(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(np.ascontiguousarray(value))
        return {"array": len(arrays) - 1}
    if isinstance(value, list):
        return [_encode_value(item, arrays) for item in value]
    if isinstance(value, dict):
        return {
            "dict": [[_encode_value(k, arrays), _encode_value(v, arrays)] for k, v in value.items()]
        }
    if type(value) is tuple:
        return {"tuple": _encode_value(list(value), arrays)}
    tag, fields = encode_record(value)
    return {"record": tag, "fields": {name: _encode_value(v, arrays) for name, v in fields.items()}}


def _decode_value(value: Any, arrays: list[np.ndarray]) -> Any:
    match value:
        case list():
            return [_decode_value(item, arrays) for item in value]
        case {"array": index}:
            return arrays[index]
        case {"dict": items}:
            return dict(_decode_value(items, arrays))
        case {"tuple": items}:
            return tuple(_decode_value(items, arrays))
        case {"record": tag, "fields": fields}:
            return decode_record(
                tag, {name: _decode_value(v, arrays) for name, v in fields.items()}
            )
    return value
