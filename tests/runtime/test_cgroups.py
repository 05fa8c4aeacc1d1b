import pytest

from bucketlens.runtime import cgroups
from bucketlens.runtime.memory import get_free_memory, get_total_memory
from bucketlens.runtime.threads import limit_thread_count

MIB = 1 << 20
VERSION_2 = {
    "membership": "0::/slurm/job/step\n",
    "slurm/memory.max": 900 * MIB,
    "slurm/memory.current": 800 * MIB,
    "slurm/memory.stat": f"anon 1\ninactive_file {70 * MIB}\nactive_file {30 * MIB}\n",
    "slurm/job/memory.max": 512 * MIB,
    "slurm/job/memory.current": 12 * MIB,
    "slurm/job/cpu.max": "50000 100000",
    "slurm/job/step/memory.max": "max",
    "slurm/job/step/cpu.max": "max 100000",
    "other/memory.max": MIB,
}
VERSION_1 = {
    "membership": "5:pids:/other\n4:memory:/job/step\n3:cpu,cpuacct:/job\n0::/\n",
    "memory/memory.limit_in_bytes": 2**63 - 4096,
    "memory/job/memory.limit_in_bytes": 512 * MIB,
    "memory/job/memory.usage_in_bytes": 412 * MIB,
    "memory/job/memory.stat": f"inactive_file 0\ntotal_inactive_file {100 * MIB}\n",
    "memory/other/memory.limit_in_bytes": MIB,
    "cpu,cpuacct/cpu.cfs_quota_us": -1,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
    "cpu,cpuacct/job/cpu.cfs_quota_us": 100000,
    "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
}
CONTAINER = {
    "membership": "0::/not/mounted/here\n",
    "memory.max": 512 * MIB,
    "memory.current": 312 * MIB,
    "cpu.max": "100000 100000",
}


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1, CONTAINER])
def test_limits_are_read_from_the_process_group_and_its_ancestors(tmp_path, monkeypatch, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(cgroups, "_MOUNT_POINT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP_FILE", tmp_path / "membership")
    assert (get_total_memory(), get_free_memory()) == (512 * MIB, 200 * MIB)
    assert cgroups.limit_core_count(16) == limit_thread_count(16) == 1


def test_no_control_groups_mean_no_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "_MOUNT_POINT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP_FILE", tmp_path / "absent")
    assert (list(cgroups.iterate_memory_limits()), cgroups.limit_core_count(16)) == ([], 16)
