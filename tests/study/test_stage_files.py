import errno
import fcntl
import math
import mmap
from pathlib import Path

import numpy as np
import pytest

from bucketlens.exceptions import InputError
from bucketlens.model.model import Model
from bucketlens.study.headers import (
    DamagedError,
    Failure,
    Header,
    read_header,
    write_header,
)
from bucketlens.study.locking import lock_results
from bucketlens.study.stage_files import load, save_stage
from bucketlens.study.validation import is_valid_stage_file


@pytest.fixture
def stage_path(tmp_path):
    model = Model.from_costs({"é": 2, "b": ["x", "y"]}, [(["é", "b"], [[1, math.inf], [3, 4]])])
    path = tmp_path / "stages" / "a" / "model.stage"
    save_stage(path, {7: model, "rest": [None, (True, -math.inf), np.empty((0, 3))]}, width=1)
    return path


def test_values_round_trip(stage_path):
    value = load(stage_path)
    assert value[7].variable_names == ("é", "b")
    assert value[7].network.costs.tolist() == [1, math.inf, 3, 4]
    assert value["rest"][:2] == [None, (True, -math.inf)]
    assert value["rest"][2].shape == (0, 3)
    assert read_header(stage_path).facts == {"width": 1}


def test_arrays_are_mapped_aligned_and_private(stage_path):
    costs = load(stage_path)[7].network.costs
    assert isinstance(costs.base.base.obj, mmap.mmap)
    assert costs.ctypes.data % 64 == 0
    costs[0] = 9
    assert load(stage_path)[7].network.costs[0] == 1


def test_every_truncation_is_named(stage_path):
    content = stage_path.read_bytes()
    for size in range(0, len(content), 7):
        stage_path.write_bytes(content[:size])
        with pytest.raises(DamagedError, match=r"model\.stage"):
            load(stage_path)


def test_every_flipped_bit_is_noticed(stage_path):
    content = stage_path.read_bytes()
    for offset in range(len(content)):
        damaged = bytearray(content)
        damaged[offset] ^= 1 << offset % 8
        stage_path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"damaged|version \S+ is unknown"):
            load(stage_path)


def test_a_flipped_bit_in_a_large_array_is_noticed(stage_path):
    save_stage(stage_path, np.zeros(36 << 17))
    with stage_path.open("r+b") as file:
        file.seek(20 << 20)
        file.write(b"\x01")
    with pytest.raises(DamagedError):
        load(stage_path)


def test_an_unknown_version_is_refused_and_left_alone(stage_path):
    stage_path.write_bytes(stage_path.read_bytes().replace(b'version": 2', b'version": 3'))
    for attempt in (lambda: load(stage_path), lambda: is_valid_stage_file(stage_path, 1000)):
        with pytest.raises(InputError, match=r"model\.stage: format version 3 is unknown"):
            attempt()
    assert stage_path.exists()


@pytest.mark.parametrize("value", [Path("x"), np.array([None]), {1, 2}])
def test_nothing_foreign_is_stored_and_the_old_file_stays(stage_path, value):
    with pytest.raises(TypeError):
        save_stage(stage_path, value)
    assert list(stage_path.parent.iterdir()) == [stage_path]
    assert 7 in load(stage_path)


def test_only_damaged_files_and_failures_to_retry_are_invalid(stage_path):
    def is_valid(header):
        write_header(stage_path, header)
        return is_valid_stage_file(stage_path, 1000)

    assert is_valid(Header(failure=Failure("read", "failed", "bad")))
    assert not is_valid(Header(failure=Failure("read", "failed", "", retry=True)))
    assert is_valid(Header(failure=Failure("errors", "skipped", "", required_bytes=1001)))
    assert not is_valid(Header(failure=Failure("errors", "skipped", "", required_bytes=1000)))
    assert not is_valid(Header(size=1))


def test_a_foreign_file_with_a_stage_files_name_is_not_taken_for_damage(stage_path):
    stage_path.write_text("my notes")
    with pytest.raises(InputError, match=r"model\.stage: bucketlens did not write it"):
        is_valid_stage_file(stage_path, 1000)
    stage_path.write_bytes(bytes(100))
    assert not is_valid_stage_file(stage_path, 1000)


def test_a_directory_has_one_run_at_a_time(tmp_path):
    with lock_results(tmp_path), pytest.raises(InputError, match="another run"):
        lock_results(tmp_path)
    lock_results(tmp_path).close()


@pytest.mark.parametrize("missing", [["flock"], ["flock", "lockf"]])
def test_a_file_system_without_locks(tmp_path, monkeypatch, caplog, missing):
    def raise_unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    for name in missing:
        monkeypatch.setattr(fcntl, name, raise_unsupported)
    lock_results(tmp_path).close()
    assert ("has no locks" in caplog.text) == (len(missing) == 2)
